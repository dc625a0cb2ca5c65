"""Tests the legality decisions that derive from the op models.

A file in Inputs/regression/legality specifies the `options` of `mlird fix`, and either a substring of the failure
reason (`refused`), or the `order` of substrings in the output.
"""

import re

import pytest

from support.case_headers import get_header_value
from support.cli import run_mlird
from support.paths import CASES

TEXTS = {path.stem: path.read_text() for path in sorted((CASES / "legality").glob("*.mlir"))}
REJECTED_CASES = [name for name, text in TEXTS.items() if "// refused:" in text]
APPLIED_CASES = [name for name in TEXTS if name not in REJECTED_CASES]


def run_fix(text):
    """Runs `mlird fix` on `text` with the options in its header, and returns the completed process."""
    return run_mlird("fix", "-", *get_header_value(text, "options").split(), stdin=text)


@pytest.mark.parametrize("name", REJECTED_CASES)
def test_illegal_action_is_rejected_with_reason(name):
    result = run_fix(TEXTS[name])
    assert result.returncode != 0
    assert get_header_value(TEXTS[name], "refused") in result.stderr


@pytest.mark.parametrize("name", APPLIED_CASES)
def test_legal_action_produces_expected_op_order(name):
    result = run_fix(TEXTS[name])
    assert result.returncode == 0, result.stderr
    assert result.stdout != TEXTS[name]
    pattern = ".*".join(map(re.escape, get_header_value(TEXTS[name], "order").split(" < ")))
    assert re.search(pattern, re.sub(r"(?m)^//.*", "", result.stdout), re.S), result.stdout


PROGRAM = """func.func @f(%a: i32, %c: i1, %m: memref<2xi32>) {{
  %sinkable = {op}
  scf.if %c {{
    affine.store %sinkable, %m[0] : memref<2xi32>
  }}
  affine.for %i = 0 to 2 {{
    %invariant = {op}
    affine.store %invariant, %m[%i] : memref<2xi32>
  }}
  %selected = scf.if %c -> i32 {{
    %guarded = {op}
    scf.yield %guarded : i32
  }} else {{
    scf.yield %a : i32
  }}
  %unused = {op}
  affine.store %selected, %m[1] : memref<2xi32>
  return
}}
"""


@pytest.mark.parametrize(
    ("action", "line"),
    [
        ("sink", 3),
        ("hoist-invariants", 6),
        ("unroll-fully", 6),
        ("peel-first", 6),
        ("extract-function", 6),
        ("hoist-if", 10),
        ("if-to-select", 10),
        ("remove-dead-code", 16),
    ],
)
def test_pure_op_is_transformed_only_if_modeled(action, line):
    arguments = ["fix", "-", "--action", action, "--at", str(line)]
    modeled = run_mlird(*arguments, stdin=PROGRAM.format(op="math.ctpop %a : i32"))
    assert modeled.returncode == 0, modeled.stderr
    unmodeled = run_mlird(*arguments, stdin=PROGRAM.format(op="spirv.BitCount %a : i32"))
    assert unmodeled.returncode != 0
    assert "spirv.BitCount" in unmodeled.stderr.split("refused: ")[1]


def test_fix_all_does_not_move_unmodeled_op():
    text = PROGRAM.format(op="spirv.BitCount %a : i32")
    assert run_mlird("fix", "-", stdin=text).stdout == text
