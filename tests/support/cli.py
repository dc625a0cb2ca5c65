"""Runs the `mlird` executable as a subprocess."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from support.paths import MLIRD
from support.processes import run_process


def run_mlird(
    *arguments: str | Path, stdin: str | bytes = "", cwd: Path | None = None, env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs `mlird` with `arguments`. Preserves line endings in the output, and decodes invalid UTF-8 as surrogates."""
    result = run_process(
        [MLIRD, *arguments],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        cwd=cwd,
        env={**os.environ, **(env or {})},
    )
    stdout, stderr = (output.decode(errors="surrogateescape") for output in (result.stdout, result.stderr))
    return subprocess.CompletedProcess(result.args, result.returncode, stdout, stderr)
