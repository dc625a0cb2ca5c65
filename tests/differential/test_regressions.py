"""Reduced inputs of the wrong results that generated programs have found."""

import pytest

from support.cli import run_mlird
from support.differential.targets import TARGETS

CLAMP = """
func.func @main() -> i32 {
  %x = arith.constant VALUE.0 : f32
  %lower = arith.constant -4.0 : f32
  %upper = arith.constant 4.0 : f32
  %clamped = math.clampf %x to [%lower, %upper] : f32
  %result = arith.fptosi %clamped : f32 to i32
  return %result : i32
}
"""


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_clampf_respects_both_bounds(server, target):
    assert target.run_programs(server, [CLAMP.replace("VALUE", value) for value in ("-9", "3", "9")]) == [-4, 3, 4]


ACCUMULATOR = """emithls.func @accumulate(%x: i32) {
  %sums = memref.alloc() : memref<2xi32>
  emithls.for %i = 0 to 2 step 1 {
    emithls.helper.accumulate %sums at [%i] add %x : memref<2xi32>
  }
}
func.func @caller(%x: i32) {
  emithls.call @accumulate(%x) : (i32) -> ()
  return
}
"""


def test_helper_is_not_inlined_where_it_cannot_be_resolved():
    done = run_mlird("fix", "-", "--action", "inline-call", "--at", "8", stdin=ACCUMULATOR)
    assert "can be resolved only in an emithls.func" in done.stderr
