"""Runs many programs in one process, and bisects a batch that fails."""

import subprocess
from collections.abc import Callable, Sequence

from support.mlir_runner import RunError

# A program's result, or the message of the error that prevented it.
Outcome = int | str


def get_batch_timeout(program_count: int) -> float:
    """Returns the timeout in seconds of one process that compiles and runs `program_count` programs."""
    return 30 + 2 * program_count


def run_bisecting(run_batch: Callable[[Sequence[str]], Sequence[Outcome]], programs: Sequence[str]) -> list[Outcome]:
    """Returns the outcome of each program. If `run_batch` raises, only the programs that cause it get the error."""
    if not programs:
        return []
    try:
        outcomes = list(run_batch(programs))
        if len(outcomes) != len(programs):
            raise RunError(f"expected {len(programs)} results, got {len(outcomes)}")
        return outcomes
    except (RunError, RuntimeError, subprocess.SubprocessError) as error:
        if len(programs) == 1:
            return [str(error)]
    middle = len(programs) // 2
    return run_bisecting(run_batch, programs[:middle]) + run_bisecting(run_batch, programs[middle:])
