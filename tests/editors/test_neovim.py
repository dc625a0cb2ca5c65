"""Tests mlird with Neovim's built-in LSP client, using the configuration in the manual."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.paths import MLIRD, ROOT
from support.processes import run_process

TEST_DIRECTORY = Path(__file__).parent


@pytest.mark.skipif(not shutil.which("nvim") and "CI" not in os.environ, reason="NO NEOVIM: run tests/editors/install")
def test_neovim_receives_diagnostic_and_applies_fix(tmp_path):
    text = (ROOT / "docs/examples/bad-loop.mlir").read_text()
    file = tmp_path / "bad loop é.mlir"
    file.write_text(text)
    init_script = tmp_path / "init.lua"
    init_script.write_text(re.findall(r"```lua\n(.*?)```", (ROOT / "docs/editors.md").read_text(), re.S)[0])
    result = run_process(
        ["nvim", "--headless", "-u", init_script, "-i", "NONE", "-n", file, "-c", "luafile neovim.lua", "-c", "cquit"],
        cwd=TEST_DIRECTORY,
        env={"PATH": f"{MLIRD.parent}:{os.environ['PATH']}", "HOME": str(tmp_path)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("5: ") and "step" in result.stdout
    assert file.read_text() == text.replace("step -1", "step 1")
