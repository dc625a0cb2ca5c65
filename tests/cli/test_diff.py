"""Tests `mlird diff`."""

import pytest

from support.cli import run_mlird
from support.paths import get_llvm_tool
from support.processes import run_process

SOURCE = """\
#shift = affine_map<(i) -> (i + 1)>
!element = f32
func.func @f(%buffer: memref<4x!element>, %flag: i1) -> f32 {
  %one = arith.constant 1.0 : f32  // A comment.
  %lower = arith.constant 0 : index
  %upper = affine.apply #shift(%lower)
  %left, %right = scf.for %i = %lower to %upper step %upper iter_args(%a = %one, %b = %one) -> (f32, f32) {
    %x = memref.load %buffer[%i] {second = 2 : i32, first} : memref<4xf32>
    %sum = arith.subf %a, %x : f32
    scf.yield %sum, %b : f32, f32
  }
  cf.cond_br %flag, ^first, ^second
^first:
  func.return %left : f32
^second:
  return %right : f32
}
"""


def run_diff(tmp_path, text, other_text):
    (tmp_path / "a.mlir").write_bytes(text.encode())
    (tmp_path / "b.mlir").write_bytes(other_text.encode())
    return run_mlird("diff", "a.mlir", "b.mlir", cwd=tmp_path)


def test_printed_form_equals_source(tmp_path):
    printed = run_process([get_llvm_tool("mlir-opt"), "--mlir-print-debuginfo"], input=SOURCE.encode(), capture_output=True, check=True)
    result = run_diff(tmp_path, "\ufeff" + SOURCE.replace("\n", "\r\n"), printed.stdout.decode())
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    "old, new",
    [
        ("subf %a, %x", "subf %x, %a"),
        ("arith.subf", "arith.addf"),
        ("^first, ^second", "^second, ^first"),
        ("return %right", "return %left"),
        ("1.0", "1.5"),
        ("second = 2", "second = 3"),
    ],
)
def test_one_change_is_one_hunk(tmp_path, old, new):
    result = run_diff(tmp_path, SOURCE, SOURCE.replace(old, new))
    _, _, header, removed, added = result.stdout.splitlines()
    assert result.returncode == 1 and header.endswith("@@ @f") and old in removed and new in added


def test_changed_alias_is_shown(tmp_path):
    assert "+#shift = affine_map<(i) -> (i + 2)>\n" in run_diff(tmp_path, SOURCE, SOURCE.replace("i + 1", "i + 2")).stdout


def test_renumbering_in_unknown_dialect_is_not_shown(tmp_path):
    def create_chain(steps):
        ops = "".join(f"  %{index + 1} = acme.{step} %{index} : !acme.t\n" for index, step in enumerate(steps))
        return f"acme.func @f(%0: !acme.t) {{\n{ops}}}\n"

    result = run_diff(tmp_path, create_chain(["step"] * 600), create_chain(["step"] * 300 + ["new"] + ["step"] * 300))
    assert result.stdout.splitlines()[2:] == [
        "@@ -302 +302 @@ @f",
        "-  %301 = acme.step %300 : !acme.t",
        "+  %301 = acme.new %300 : !acme.t",
        "+  %302 = acme.step %301 : !acme.t",
    ]


def test_unreadable_file_is_not_a_difference(tmp_path):
    assert run_mlird("diff", "-", tmp_path / "missing.mlir").returncode == 2
