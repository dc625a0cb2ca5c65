"""Tests that the loop bounds and guards that actions generate do not overflow for operands near the limits of `index`."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from support.actions import apply_all_available_actions
from support.cli import run_mlird
from support.mlir_runner import run_programs_batched

MIN, MAX = -(2**63), 2**63 - 1
OPERAND_VALUES = [MIN, MIN + 1, MIN + 5, -(2**62) - 1, -1, 0, 1, 7, 37, 2**62 + 1, MAX - 40, MAX - 7, MAX - 2, MAX]
MAX_TRIP_COUNT = 256
LOOP_ACTIONS = {"peel-first", "peel-last", "unroll-by", "tile-loops"}
NEST_ACTIONS = LOOP_ACTIONS | {"interchange-loops"}


@dataclass(frozen=True)
class Loop:
    """A loop over the operands %a and %b and the outer index %i, with a model of its bounds."""

    range_text: str
    # Returns the lower bounds and the upper bounds for (a, b, i).
    compute_bounds: Callable[[int, int, int], tuple[list[int], list[int]]]
    step: int = 1
    prologue: str = ""


@dataclass(frozen=True)
class Kernel:
    loops: list[Loop]
    expected_actions: set[str]
    dialect: str = "affine"


def is_well_defined(loops, a, b, outer_index=0):
    """Returns whether no bound or increment of the nest `loops` overflows, and each loop is short."""
    if not loops:
        return True
    lowers, uppers = loops[0].compute_bounds(a, b, outer_index)
    step = loops[0].step
    if not all(MIN <= bound <= MAX for bound in lowers + uppers) or min(uppers) - max(lowers) > MAX_TRIP_COUNT * step:
        return False
    indices = range(max(lowers), min(uppers), step)
    return all(index + step <= MAX and is_well_defined(loops[1:], a, b, index) for index in indices)


def make_kernel(kernel):
    """Returns a function that sums a hash of each point of the iteration space."""
    depth = len(kernel.loops)
    text = f"""%scaled = arith.muli %i, %c31 : index
      %point = arith.addi %scaled, {"%j" if depth == 2 else "%c1"} : index
      %square = arith.muli %point, %point : index
      %hash = arith.ori %square, %c1 : index
      %r{depth} = arith.addi %sum{depth}, %hash : index"""
    for level, loop in reversed(list(enumerate(kernel.loops))):
        step = f"%c{loop.step}" if kernel.dialect == "scf" else loop.step
        text = f"""{loop.prologue}
    %r{level} = {kernel.dialect}.for %{"ij"[level]} = {loop.range_text} step {step} iter_args(%sum{level + 1} = %sum{level}) -> index {{
      {text}
      {kernel.dialect}.yield %r{level + 1} : index
    }}"""
    return f"""func.func @kernel(%a: index, %b: index, %sum0: index) -> index {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c31 = arith.constant 31 : index
  {text}
  return %r0 : index
}}
"""


def make_main(operands):
    """Returns a `@main` that hashes the results of `@kernel` for each pair in `operands`."""
    table_type = f"memref<{len(operands)}x2xindex>"
    return f"""memref.global "private" constant @operands : {table_type} = dense<{operands}>
func.func @main() -> i32 {{
  %table = memref.get_global @operands : {table_type}
  %c33 = arith.constant 33 : index
  %hash = affine.for %row = 0 to {len(operands)} iter_args(%previous = %c33) -> index {{
    %a = affine.load %table[%row, 0] : {table_type}
    %b = affine.load %table[%row, 1] : {table_type}
    %seed = arith.muli %previous, %c33 : index
    %next = func.call @kernel(%a, %b, %seed) : (index, index, index) -> index
    affine.yield %next : index
  }}
  %result = arith.index_cast %hash : index to i32
  return %result : i32
}}
"""


def make_map(results):
    return f"affine_map<()[a, b] -> ({results})>()[%a, %b]"


def make_inner_map(results):
    return f"affine_map<(i)[b] -> ({results})>(%i)[%b]"


ZERO_TO_A = Loop("0 to %a", lambda a, b, i: ([0], [a]))
A_TO_B = Loop("%a to %b", lambda a, b, i: ([a], [b]))
ZERO_TO_THREE = Loop("0 to 3", lambda a, b, i: ([0], [3]))
SCF_ZERO_TO_A = Loop("%c0 to %a", lambda a, b, i: ([0], [a]))
KERNELS = {
    "zero_based": Kernel([ZERO_TO_A], LOOP_ACTIONS),
    "zero_based_strided": Kernel([Loop("0 to %a", ZERO_TO_A.compute_bounds, 3)], LOOP_ACTIONS),
    "symbolic": Kernel([A_TO_B], LOOP_ACTIONS),
    "symbolic_strided": Kernel([Loop("%a to %b", A_TO_B.compute_bounds, 3)], LOOP_ACTIONS),
    "large_step": Kernel([Loop("%a to %b", A_TO_B.compute_bounds, 2**56)], {"peel-first", "peel-last", "unroll-by"}),
    "min_bound": Kernel([Loop(f"0 to min {make_map('a, b')}", lambda a, b, i: ([0], [a, b]))], LOOP_ACTIONS),
    "max_bound": Kernel([Loop(f"max {make_map('a, -2')} to %b", lambda a, b, i: ([a, -2], [b]), 2)], LOOP_ACTIONS),
    "bounded_count": Kernel([Loop(f"%a to min {make_map('a + 3, b')}", lambda a, b, i: ([a], [a + 3, b]))], {"unroll-fully"}),
    "symbolic_inner": Kernel([ZERO_TO_THREE, A_TO_B], NEST_ACTIONS | {"collapse-loops"}),
    "symbolic_outer": Kernel([A_TO_B, ZERO_TO_THREE], NEST_ACTIONS | {"collapse-loops"}),
    "strided_inner": Kernel([ZERO_TO_THREE, Loop("0 to %a", ZERO_TO_A.compute_bounds, 3)], {"collapse-loops"}),
    "triangular": Kernel([ZERO_TO_A, Loop(f"0 to {make_inner_map('i')}", lambda a, b, i: ([0], [i]))], NEST_ACTIONS),
    "triangular_symbolic": Kernel([A_TO_B, Loop(f"{make_inner_map('i + 1')} to %b", lambda a, b, i: ([i + 1], [b]))], NEST_ACTIONS),
    "sliding_window": Kernel(
        [ZERO_TO_A, Loop(f"{make_inner_map('i')} to {make_inner_map('i + b')}", lambda a, b, i: ([i], [i + b]))], NEST_ACTIONS
    ),
    "scf_backward_window": Kernel(
        [SCF_ZERO_TO_A, Loop("%first to %a", lambda a, b, i: ([i - b, 0], [a]), 1,
                             "%back = arith.subi %i, %b : index\n%first = arith.maxsi %back, %c0 : index")],
        NEST_ACTIONS, "scf",
    ),
    "scf_forward_window": Kernel(
        [SCF_ZERO_TO_A, Loop("%c0 to %end", lambda a, b, i: ([0], [i + b, a]), 1,
                             "%reach = arith.addi %i, %b : index\n%end = arith.minsi %reach, %a : index")],
        NEST_ACTIONS, "scf",
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_action_preserves_result_near_limits(name):
    kernel = KERNELS[name]
    operands = [[a, b] for a, b in itertools.product(OPERAND_VALUES, repeat=2) if is_well_defined(kernel.loops, a, b)]
    source, main = make_kernel(kernel), make_main(operands)
    [applications] = apply_all_available_actions([source])
    assert not [f"{application}: {application.error}" for application in applications if application.error]
    assert kernel.expected_actions <= {application.action for application in applications}
    expected, *results = run_programs_batched([source + main, *(application.text + main for application in applications)], timeout=60)
    assert [str(application) for application, result in zip(applications, results, strict=True) if result != expected] == []


def make_fill_function(range_text, prologue=""):
    return f"""func.func @fill(%data: memref<?xf32>, %a: index, %b: index, %narrow: i32, %x: f32) {{
  {prologue}
  affine.for %i = {range_text} {{
    affine.store %x, %data[%i] : memref<?xf32>
  }}
  return
}}
"""


@pytest.mark.parametrize("action", sorted(LOOP_ACTIONS))
@pytest.mark.parametrize(
    "prologue",
    ["%n = arith.index_cast %narrow : i32 to index", "%c0 = arith.constant 0 : index\n  %n = memref.dim %data, %c0 : memref<?xf32>"],
)
def test_bounded_operand_needs_no_protection(action, prologue):
    source = make_fill_function("0 to %n", prologue)
    result = run_mlird("fix", "-", "--action", action, stdin=source).stdout
    assert result.count("affine.") > source.count("affine.")
    assert "scf.if" not in result


@pytest.mark.parametrize("action", sorted(LOOP_ACTIONS))
@pytest.mark.parametrize("range_text", ["0 to %b", "%a to %b step 2"])
def test_loop_over_buffer_is_not_versioned(action, range_text):
    source = make_fill_function(range_text)
    result = run_mlird("fix", "-", "--action", action, stdin=source).stdout
    assert result.count("affine.") > source.count("affine.")
    assert "else" not in result


def test_unprovable_bound_is_rejected_with_reason():
    source = make_fill_function(f"affine_map<()[a] -> (a + {MAX})>()[%a] to %b")
    result = run_mlird("fix", "-", "--action", "peel-first", "--at", "3", stdin=source)
    assert "a new loop bound may overflow `index`" in result.stderr
