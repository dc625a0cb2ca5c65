"""Tests `mlird preview` on a crash reproducer."""

from support.cli import run_mlird

REPRODUCER = r"""
func.func @f(%a: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %a, %zero : i32
  return %sum : i32
}
{-#
  external_resources: {
    mlir_reproducer: {
      disable_threading: false,
      pipeline: "builtin.module(func.func(canonicalize{region-simplify=\22normal\22}), cse)"
    }
  }
#-}
"""


def test_embedded_pipeline_is_the_default():
    result = run_mlird("preview", "-", stdin=REPRODUCER)
    assert result.returncode == 0 and "return %arg0 : i32" in result.stdout


def test_pipeline_option_overrides_embedded_pipeline():
    assert "arith.addi" in run_mlird("preview", "-", "--pipeline", "cse", stdin=REPRODUCER).stdout


def test_other_resource_is_not_a_reproducer():
    assert run_mlird("preview", "-", stdin=REPRODUCER.replace("mlir_reproducer", "other")).returncode == 2
