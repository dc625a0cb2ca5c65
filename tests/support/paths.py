"""Paths of the built executables, the LLVM tools and the test inputs."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MLIRD_BUILD", ROOT / "build"))
MLIRD = BUILD / "bin" / "mlird"
MLIRD_OPT = BUILD / "bin" / "mlird-opt"
CASES = ROOT / "tests/Inputs/regression"
# The directory of third-party .mlir files. The corpus tests are skipped if it is unset.
CORPUS = Path(os.environ["MLIRD_CORPUS"]) if "MLIRD_CORPUS" in os.environ else None


def get_llvm_tool(name: str) -> Path:
    """Returns the path of the tool `name` in the LLVM installation that mlird was built against."""
    cache = (BUILD / "CMakeCache.txt").read_text()
    return Path(re.findall(r"^LLVM_DIR:\w+=(.*)$", cache, re.M)[0]).parents[2] / "bin" / name


def find_corpus_files(pattern: str = "**/*.mlir") -> list[Path]:
    return sorted(CORPUS.glob(pattern)) if CORPUS else []
