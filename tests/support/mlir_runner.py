"""Runs MLIR programs with mlir-runner, the reference for differential tests."""

import re
import subprocess
from collections.abc import Sequence

from support.paths import get_llvm_tool

_LOWERING_PASSES = [
    "--lower-affine",
    "--convert-scf-to-cf",
    "--expand-strided-metadata",
    "--lower-affine",
    "--arith-expand",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
# Optimization can hide a division by zero that a transform has hoisted. The limit turns it off in the code
# generator too, which also halves the time.
_RUNNER_FLAGS = ["-e", "main", "--entry-point-result=void", "-O0", "--opt-bisect-limit=0", "--opt-bisect-verbose=false"]


class RunError(Exception):
    """The program failed to compile, crashed, or timed out."""


def _run_command(command: list[str], text: bytes, timeout: float) -> bytes:
    try:
        result = subprocess.run(command, input=text, capture_output=True, timeout=timeout, check=False)
    except subprocess.TimeoutExpired as error:
        raise RunError(f"{command[0]} timed out after {timeout} s") from error
    if result.returncode != 0:
        raise RunError(f"{command[0]} exited with {result.returncode}: {result.stderr.decode()[:2000]}")
    return result.stdout


def run_and_capture_output(text: str, timeout: float = 300, passes: Sequence[str] = _LOWERING_PASSES) -> list[str]:
    """Runs the void `@main` of `text`, and returns the lines that it prints with `vector.print`."""
    runner = get_llvm_tool("mlir-runner")
    library = runner.parents[1] / "lib" / "libmlir_c_runner_utils.so"
    lowered = _run_command([str(get_llvm_tool("mlir-opt")), "--mlir-disable-threading", *passes], text.encode(), timeout)
    return _run_command([str(runner), *_RUNNER_FLAGS, f"--shared-libs={library}"], lowered, timeout).decode().splitlines()


def merge_programs(programs: Sequence[str]) -> str:
    """Returns one module whose `@main` prints the result of each program's `@main() -> i32` on its own line."""
    parts, calls = [], []
    for number, text in enumerate(programs):
        aliases = "|".join(map(re.escape, re.findall(r"^[#!]([\w.$]+)\s*=", text, re.M)))
        if aliases:
            text = re.sub(rf"([#!])({aliases})(?![\w.$])", rf"\1p{number}_\2", text)
        text = re.sub(r"^module \{\n(.*)^\}\s*\Z", r"\1", text, flags=re.M | re.S)
        parts.append(re.sub(r"@(?=\w)", f"@p{number}_", text))
        calls.append(f"%r{number} = func.call @p{number}_main() : () -> i32\nvector.print %r{number} : i32")
    main = ["func.func @main() {", *calls, "return", "}"]
    return "\n".join(parts + main)


def run_programs_batched(programs: Sequence[str], timeout: float = 300) -> list[int]:
    """Returns the result of `@main() -> i32` for each of `programs`, which run in one process."""
    return [int(line) for line in run_and_capture_output(merge_programs(programs), timeout)]


def run_program(program: str) -> int:
    """Returns the result of `@main() -> i32` in `program`."""
    return run_programs_batched([program])[0]


def run_programs_isolating_errors(programs: Sequence[str], timeout: float = 300) -> list[int | RunError]:
    """Returns the result or the `RunError` of each of `programs`. Bisects the batch to isolate failures."""
    try:
        return list(run_programs_batched(programs, timeout))
    except RunError as error:
        if len(programs) == 1:
            return [error]
    half = len(programs) // 2
    return run_programs_isolating_errors(programs[:half], timeout) + run_programs_isolating_errors(programs[half:], timeout)
