"""Tests `mlird update-checks`."""

import pytest

from support.cli import run_mlird
from support.paths import get_llvm_tool
from support.processes import run_process

RUN_LINE = "// RUN: mlir-opt %s -canonicalize | FileCheck %s\n"
FUNCTION = """\
func.func @f(%lhs: i32, %rhs: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %lhs, %zero : i32
  %product = arith.muli %same, %rhs : i32
  return %product : i32
}
"""
CHECKS = """\
// CHECK-LABEL: func.func @f(
// CHECK-SAME:      %[[LHS:[^:]+]]: i32,
// CHECK-SAME:      %[[RHS:[^:]+]]: i32) -> i32 {
// CHECK-NEXT:    %[[PRODUCT:.*]] = arith.muli %[[LHS]], %[[RHS]] : i32
// CHECK-NEXT:    return %[[PRODUCT]] : i32
// CHECK-NEXT:  }
"""


def run_update(tmp_path, text, *flags):
    (tmp_path / "a test.mlir").write_bytes(text.encode())
    return run_mlird("update-checks", "--trust", tmp_path / "a test.mlir", *flags)


def passes_filecheck(tmp_path, text, *opt_flags):
    path = tmp_path / "updated.mlir"
    path.write_text(text)
    output = run_process([get_llvm_tool("mlir-opt"), path, *opt_flags], capture_output=True, check=True).stdout
    return run_process([get_llvm_tool("FileCheck"), "-enable-var-scope", path], input=output, capture_output=True).returncode == 0


@pytest.mark.parametrize("terminator", ["\n", "\r\n"])
def test_stale_checks_are_replaced_and_comments_stay(tmp_path, terminator):
    stale = RUN_LINE + "// Folds.\n// CHECK-LABEL: @f\n" + FUNCTION.replace("%rhs : i32\n", "%rhs : i32  // CHECK: addi\n")
    result = run_update(tmp_path, stale.replace("\n", terminator), "--write")
    expected = (RUN_LINE + "// Folds.\n" + CHECKS + FUNCTION).replace("\n", terminator)
    assert result.returncode == 0 and (tmp_path / "a test.mlir").read_bytes().decode() == expected
    assert run_update(tmp_path, expected).stdout == expected


def test_split_file_with_aliases_and_erased_symbol(tmp_path):
    second = """\
func.func @f(%i: index) -> (index, tensor<1x2xi32>) {
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
  %dry_run = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  cf.br ^exit
^exit:
  return %next, %dry_run : index, tensor<1x2xi32>
}
func.func private @unused()
"""
    text = run_update(tmp_path, "// RUN: mlir-opt %s -split-input-file -symbol-dce | FileCheck %s\n" + FUNCTION + "// -----\n" + second).stdout
    assert "// -----\n// CHECK:       #[[$MAP:.*]] = affine_map" in text and "RUN:" not in text.split("\n", 1)[1]
    assert passes_filecheck(tmp_path, text, "-split-input-file", "-symbol-dce")
    assert not passes_filecheck(tmp_path, text, "-split-input-file")


def test_shared_prefix_is_used_where_outputs_agree(tmp_path):
    run_lines = (
        "// RUN: mlir-opt %s -canonicalize | FileCheck %s --check-prefixes=BOTH,FOLDED\n"
        "// RUN: mlir-opt %s -o %t\n"
        "// RUN: FileCheck %s --input-file=%t --check-prefixes=BOTH,PLAIN\n"
    )
    text = run_update(tmp_path, run_lines + FUNCTION + "func.func private @g()\n").stdout
    labels = [line.split("(")[0] for line in text.splitlines() if "-LABEL" in line]
    assert labels == ["// FOLDED-LABEL: func.func @f", "// PLAIN-LABEL: func.func @f", "// BOTH-LABEL: func.func private @g"]


@pytest.mark.parametrize(
    "run_lines, message",
    [
        ("// RUN: mlir-opt %s\n", "no RUN line that runs 'FileCheck %s'"),
        ("// RUN: mlir-opt %s -no-such-pass | FileCheck %s\n", "no-such-pass"),
        (RUN_LINE + "// RUN: mlir-opt %s | FileCheck %s\n", "add a distinct prefix"),
    ],
)
def test_failure_preserves_file(tmp_path, run_lines, message):
    result = run_update(tmp_path, run_lines + FUNCTION, "--write")
    assert result.returncode == 1 and message in result.stderr
    assert (tmp_path / "a test.mlir").read_text() == run_lines + FUNCTION


def test_run_lines_require_trust(tmp_path):
    (tmp_path / "a.mlir").write_text(f"// RUN: touch {tmp_path}/marker | FileCheck %s\n")
    result = run_mlird("update-checks", tmp_path / "a.mlir")
    assert result.returncode == 1 and "--trust" in result.stderr and not (tmp_path / "marker").exists()
