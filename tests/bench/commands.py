"""Times the subcommands as processes, and compares `mlird check` on a directory with mlir-opt on each file."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench import workloads
from bench.client import expect
from bench.features import PIPELINE, TARGETS
from bench.report import Options, Results, Samples, format_ratio, format_target_status, print_table
from support.paths import find_corpus_files, get_llvm_tool

REFERENCE = "mlir-opt, for comparison"
DIRECTORY_ROW = "check a directory"
KERNEL = ["--function", "kernel"]
# Maps each row to the command's arguments and a substring expected in its output.
COMMANDS = {
    "check": (["check"], ""),
    "check --format sarif": (["check", "--format", "sarif"], '"runs"'),
    "format": (["format"], "@kernel"),
    "fix --list": (["fix", "--list"], "hoist-if"),
    "fix --action hoist-if": (["fix", "--action", "hoist-if"], "@kernel"),
    **{
        f"preview --target {name} --function": (["preview", "--target", name, *KERNEL], TARGETS[name])
        for name in ("hls", "spirv-asm", "llvm-ir")
    },
    "preview --pipeline": (["preview", "--pipeline", PIPELINE], "scf.for"),
    "preview --pipeline --steps --function": (["preview", "--pipeline", PIPELINE, "--steps", *KERNEL], "scf.for"),
}


def time_command(row: str, command: Sequence[str | Path], expected_text: str, max_status: int = 0) -> Samples:
    start = time.perf_counter()
    process = subprocess.run(command, capture_output=True)
    seconds = time.perf_counter() - start
    expect(0 <= process.returncode <= max_status, f"status {process.returncode}: {process.stderr[:200]!r}")
    expect(expected_text.encode() in process.stdout, f"the output does not contain {expected_text}")
    yield row, seconds


def benchmark_subcommands(options: Options, directory: Path) -> None:
    files = [workloads.generate_kernel(2), workloads.generate_kernel(workloads.scale_count(5000, options.scale))]
    results = [Results(options, f"{len(workload.lines):,} lines") for workload in files]
    file = directory / "kernel.mlir"
    for workload, result in zip(files, results):
        file.write_text("\n".join(workload.lines))
        result.measure([REFERENCE], partial(time_command, REFERENCE, [get_llvm_tool("mlir-opt"), file], "@kernel"))
        for row, (arguments, expected_text) in COMMANDS.items():
            result.measure(
                [row], partial(time_command, row, [options.server, arguments[0], file, *arguments[1:]], expected_text)
            )
    print_table(
        "Subcommands",
        ["Command", *(f"{len(workload.lines):,} lines" for workload in files)],
        [
            [row, *(result.format_cell(row) for result in results)]
            for row in [REFERENCE, *COMMANDS]
            if results[0].has_row(row)
        ],
    )


def time_mlir_opt(files: list[Path]) -> Samples:
    command = [str(get_llvm_tool("mlir-opt")), "--split-input-file", "--allow-unregistered-dialect", "-o", os.devnull]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda file: subprocess.run([*command, file], stderr=subprocess.DEVNULL), files))
    yield DIRECTORY_ROW, time.perf_counter() - start


def benchmark_directory(options: Options, directory: Path) -> None:
    if not options.selects_any(DIRECTORY_ROW):
        return
    directory.mkdir()
    corpus = find_corpus_files()[:: 1 if options.thorough else 8]
    for number, file in enumerate(corpus):
        shutil.copy(file, directory / f"{number}.mlir")
    for number in range(0 if corpus else 250):
        (directory / f"{number}.mlir").write_text("\n".join(workloads.generate_kernel(number % 20).lines))
    files = sorted(directory.iterdir())

    mlird, stock = Results(options, "mlird"), Results(options, "mlir-opt")
    mlird.measure(
        [DIRECTORY_ROW],
        partial(time_command, DIRECTORY_ROW, [options.server, "check", directory], "", 1 if corpus else 0),
        1,
    )
    if options.stock:
        stock.measure([DIRECTORY_ROW], partial(time_mlir_opt, files), 1)
    fast, slow = mlird.get_median(DIRECTORY_ROW), stock.get_median(DIRECTORY_ROW)
    target = format_target_status("2x", slow > 2 * fast) if fast and slow else ""
    print_table(
        f"A directory of {len(files):,} {'corpus' if corpus else 'generated'} files, on all cores",
        ["mlir-opt on each", "mlird check", "Ratio", "Target"],
        [[stock.format_cell(DIRECTORY_ROW), mlird.format_cell(DIRECTORY_ROW), format_ratio(slow, fast), target]],
    )


def run_benchmarks(options: Options) -> None:
    with tempfile.TemporaryDirectory() as directory:
        benchmark_subcommands(options, Path(directory))
        benchmark_directory(options, Path(directory) / "project")
