"""Runs child processes with a timeout, so that a hung process fails its test."""

import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# The timeout in seconds. It is below the per-test timeout in pytest.ini, so that the failure names the command.
PROCESS_TIMEOUT = 300


def run_process(
    command: Sequence[str | Path], *, timeout: float = PROCESS_TIMEOUT, **options: Any
) -> subprocess.CompletedProcess[Any]:
    """Calls `subprocess.run` with `options`. Kills the process and raises `TimeoutExpired` after `timeout` seconds."""
    return subprocess.run(command, timeout=timeout, **options)
