"""Times mlird against mlir-lsp-server and mlir-opt, as real processes, and prints medians as Markdown.

Every timed response is validated; unexpected responses are listed at the end and set the exit status to 1.
MLIRD_CORPUS may specify a directory of additional .mlir inputs.
"""

import argparse
import re
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])

from bench import commands, editing, features, limits, workloads
from bench.report import Options
from support.paths import MLIRD

PARTS = {
    "editing": editing.run_benchmarks,
    "features": features.run_benchmarks,
    "commands": commands.run_benchmarks,
    "limits": limits.run_benchmarks,
}
WORKLOAD_NAMES = [*workloads.GENERATORS, "corpus"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, help="run only these parts")
    parser.add_argument(
        "--shape", nargs="+", choices=WORKLOAD_NAMES, help="run only the editing part, on these workloads"
    )
    parser.add_argument("--row", default="", metavar="REGEX", help="run only the rows that match")
    parser.add_argument("--scale", default=1, type=float, help="multiply the size of the large inputs")
    parser.add_argument(
        "--thorough", action="store_true", help="more samples, all rows on all workloads, the entire corpus"
    )
    parser.add_argument(
        "--no-stock", action="store_true", help="skip mlir-lsp-server and the mlir-opt directory baseline"
    )
    parser.add_argument("--server", default=MLIRD, type=Path, help="the mlird to time")
    arguments = parser.parse_args()

    rows = re.compile(arguments.row)
    options = Options(
        arguments.server,
        arguments.scale,
        rows,
        arguments.shape or WORKLOAD_NAMES,
        arguments.thorough,
        not arguments.no_stock,
    )
    for part in arguments.part or (["editing"] if arguments.shape else PARTS):
        PARTS[part](options)
    for reason in options.errors:
        print(f"unexpected response: {reason}", file=sys.stderr)
    return 1 if options.errors else 0


if __name__ == "__main__":
    sys.exit(main())
