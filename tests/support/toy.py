"""Paths and inputs of the example dialect plugin and opt tool."""

import json
from pathlib import Path

from support.paths import BUILD

TOY_BUILD_DIRECTORY = BUILD / "tests/lsp/projects"
PLUGIN = str(TOY_BUILD_DIRECTORY / "libToyPlugin.so")
TOY_OPT = str(TOY_BUILD_DIRECTORY / "toy-opt")

TOY = """\
func.func @twice(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %y = toy.double %x : i32
  return %y : i32
}
"""


def write_project(directory: Path, text: str = TOY, **settings: object) -> Path:
    """Writes `settings` to mlird.json and `text` to test/input.mlir in `directory`. Returns the path of the latter."""
    (directory / "mlird.json").write_text(json.dumps(settings, indent=2))
    file = directory / "test" / "input.mlir"
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return file
