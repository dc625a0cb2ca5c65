"""Tests that the conversions and the loop-carried value actions preserve results, comments and names."""

import re

import pytest

from support.cli import run_mlird
from support.differential.reference import run_reference

GRID = "memref<6x6xi32>"
TENSOR = "tensor<6x6xi32>"


def make_program(body):
    """Returns a program that runs `body` for several values of `%n`, and returns a hash of `%a` and `%b`."""
    body = body.replace("$G", GRID).replace("$T", TENSOR)
    lines = [f"{line} // line {number}" for number, line in enumerate(body.strip("\n").split("\n"))]
    kernel = "\n".join(lines)
    return f"""func.func @kernel(%a: {GRID} {{llvm.noalias}}, %b: {GRID} {{llvm.noalias}}, %n: index, %x: i32) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
{kernel}
  return
}}
func.func @main() -> i32 {{
  %k = arith.constant 31 : i32
  %a = memref.get_global @a : {GRID}
  %b = memref.get_global @b : {GRID}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  call @kernel(%a, %b, %c0, %k) : ({GRID}, {GRID}, index, i32) -> ()
  call @kernel(%a, %b, %c1, %k) : ({GRID}, {GRID}, index, i32) -> ()
  call @kernel(%a, %b, %c5, %k) : ({GRID}, {GRID}, index, i32) -> ()
  %hash = affine.for %i = 0 to 36 iter_args(%h = %k) -> i32 {{
    %x = affine.load %a[%i floordiv 6, %i mod 6] : {GRID}
    %y = affine.load %b[%i floordiv 6, %i mod 6] : {GRID}
    %p = arith.muli %h, %k : i32
    %q = arith.addi %p, %x : i32
    %r = arith.muli %q, %k : i32
    %s = arith.addi %r, %y : i32
    affine.yield %s : i32
  }}
  return %hash : i32
}}
memref.global "private" @a : {GRID} = dense<{[[(7 * i + 3 * j) % 11 for j in range(6)] for i in range(6)]}>
memref.global "private" @b : {GRID} = dense<{[[(5 * i + j) % 13 - 4 for j in range(6)] for i in range(6)]}>
"""


SCF_SUM = """
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %x) -> i32 {
    %v = memref.load %a[%i, %i] : $G
    %next = arith.OP %partial, %v : i32
    scf.yield %next : i32
  }
  memref.store %sum, %b[%c0, %c1] : $G"""
FLOAT_SUM = """
  %init = arith.sitofp %x : i32 to f32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %init) -> f32 {
    %next = arith.addf %partial, %init FLAGS : f32
    scf.yield %next : f32
  }
  %result = arith.fptosi %sum : f32 to i32
  memref.store %result, %b[%c0, %c1] : $G"""
ROW_SUM = """
  affine.for %k = 0 to %n {
    %v = affine.load SOURCE[%k, 1] : $G
    %total = affine.load %a[symbol(%n) - 1, 1] : $G
    %next = arith.addi %total, %v : i32
    affine.store %next, %a[symbol(%n) - 1, 1] : $G
  }"""
TWO_STATEMENTS = """
  affine.for %i = 1 to 5 {
    %v = affine.load %b[0, %i OFFSET] : $G
    affine.store %v, %a[0, %i] : $G
    %w = arith.index_cast %i : index to i32
    affine.store %w, %b[0, %i] : $G
  }"""
IMPERFECT_NEST = """
  affine.for %j = 0 to %n {
    %gain = affine.load %b[5, %j] : $G
    affine.store %gain, %a[0, %j] : $G
    affine.for %k = 0 to 5 {
      %v = affine.load %b[%k, %j] : $G
      %scaled = arith.muli %v, %gain : i32
      %total = affine.load %a[0, %j] : $G
      %next = arith.addi %total, %scaled : i32
      affine.store %next, %a[0, %j] : $G
    }
  }"""
TENSOR_MATMUL = """
  %t = bufferization.to_tensor %a restrict : $G to $T
  %init = tensor.splat %x : $T
  %product = linalg.matmul ins(%t, %t : $T, $T) outs(%init : $T) -> $T
  %element = tensor.extract %product[%n, %c1] : $T
  memref.store %element, %b[%n, %c0] : $G"""

# Maps a name to the action, the kernel body, and a substring of the output. The action is applied at the first loop or
# linalg op.
APPLIED_CASES = {
    "affine_nest": ("to-scf", """
  affine.for %i = 0 to %n {
    %j0 = affine.apply affine_map<(d0) -> ((d0 - 3) mod 4)>(%i)
    affine.for %j = max affine_map<(d0) -> (d0 - 1, 1)>(%j0) to min affine_map<(d0) -> (d0 + 4, 6)>(%i) step 2 {
      affine.if affine_set<(d0, d1) : (d0 - d1 + 2 >= 0, (d0 + d1) mod 2 == 0)>(%i, %j) {
        %v = affine.load %a[(%i - 3) floordiv 2 + 2, %j] : $G
        affine.store %v, %b[%j ceildiv 2, 5 - %i] : $G
      } else {
        affine.store %x, %a[%j, %i] : $G
      }
    }
    affine.parallel (%p, %q) = (0, %i) to (2, 6) {
      affine.store %x, %b[%p + 4, %q] : $G
    }
  }""", "%v = memref.load %a["),
    "scf_nest": ("to-affine", """
  scf.for %i = %c0 to %n step %c1 {
    %after = arith.addi %i, %c1 : index
    %limit = arith.minsi %after, %n : index
    %row = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%i]
    scf.for %j = %c0 to %limit step %c1 {
      %v = memref.load %a[%row, %j] : $G
      %masked = arith.andi %i, %j : index
      memref.store %v, %b[%masked, %j] : $G
    }
  }""", "%v = affine.load %a[%i + 1, %j]"),
    "iter_args": ("to-affine", SCF_SUM.replace("OP", "subi"), "affine.yield %next"),
    "independent": ("to-parallel", IMPERFECT_NEST, "affine.parallel (%j)"),
    "integer_reduction": ("to-parallel", SCF_SUM.replace("OP", "addi"), "scf.reduce(%v : i32)"),
    "reassociable_reduction": ("to-parallel", FLOAT_SUM.replace("FLAGS", "fastmath<reassoc>"), "scf.reduce(%init : f32)"),
    "dynamic_generic": ("to-loops", """
  %from = memref.subview %a[0, 0] [%n, 6] [1, 1] : $G to memref<?x6xi32, strided<[6, 1]>>
  linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>, affine_map<(d0, d1) -> (5 - d1, 2)>], iterator_types = ["reduction", "parallel"]} ins(%from, %x : memref<?x6xi32, strided<[6, 1]>>, i32) outs(%b : $G) {
  ^bb0(%in: i32, %gain: i32, %out: i32):
    %row = linalg.index 0 : index
    %offset = arith.index_cast %row : index to i32
    %scaled = arith.muli %out, %gain : i32
    %shifted = arith.subi %in, %offset : i32
    %sum = arith.addi %scaled, %shifted : i32
    linalg.yield %sum : i32
  }""", "%in = memref.load %from[%row, %j]"),
    "tensors": ("to-loops", TENSOR_MATMUL, "%product = scf.for"),
    "matmul": ("generalize", TENSOR_MATMUL, "%product = linalg.generic"),
    "map": ("generalize", "  linalg.map { arith.subi } ins(%a, %b : $G, $G) outs(%b : $G)", "arith.subi"),
    "first_iter_arg": ("add-iter-arg", IMPERFECT_NEST, "affine.yield %carried : i32"),
    "second_iter_arg": ("add-iter-arg", SCF_SUM.replace("OP", "addi"), "%sum, %carried_final = scf.for"),
    "shared_load": ("distribute-loop", IMPERFECT_NEST, "%v = affine.load %b[%k, %j]"),
    "forward_dependence": ("distribute-loop", TWO_STATEMENTS.replace("OFFSET", "+ 1"), "affine.store %w, %b[0, %i]"),
    "possibly_empty_loop": ("promote-accumulator", ROW_SUM.replace("SOURCE", "%b"), "iter_args(%total = %total_init)"),
    **{
        op: ("split-reduction", SCF_SUM.replace("OP", op), "scf.yield %partial_1, %partial_2, %partial_3, %next")
        for op in ("addi", "subi", "muli", "xori", "andi", "maxsi")
    },
    "whole_arrays": ("copy-to-local", IMPERFECT_NEST, "%total = affine.load %a_local[%j] : memref<6xi32>"),
    "unproved_subscript": ("copy-to-local", ROW_SUM.replace("SOURCE", "%b"), "%a_local[symbol(%n) - 1]"),
    "memref_accesses": ("copy-to-local", """
  scf.for %i = %c0 to %n step %c1 {
    %v = memref.load %a[%c1, %i] : $G
    memref.store %v, %b[%i, %c0] : $G
  }""", "memref.store %v, %b_local[%i] : memref<6xi32>"),
    "floats": ("split-reduction", FLOAT_SUM.replace("FLAGS", "fastmath<reassoc>"), "-0.0"),
}

# Maps a name to the action, the kernel body, and a substring of the reason.
REJECTED_CASES = {
    "vector_access": ("to-scf", """
  affine.for %i = 0 to 6 {
    %v = affine.vector_load %a[%i, 0] : $G, vector<2xi32>
  }""", "affine.vector_load cannot be converted"),
    "dynamic_step": ("to-affine", "  scf.for %i = %c0 to %n step %n {\n  }", "the step %n is not a positive constant"),
    "carried_dependence": ("to-parallel", TWO_STATEMENTS.replace("OFFSET", "+ 1"), "may be used again at a later %i"),
    "memory_reduction": ("to-parallel", ROW_SUM.replace("SOURCE", "%b"), "may be used again at a later %k"),
    "ordered_float_sum": ("to-parallel", FLOAT_SUM.replace("FLAGS", ""), "%partial depends on the order"),
    "backward_dependence": ("distribute-loop", TWO_STATEMENTS.replace("OFFSET", "- 1"), "earlier statement at a later %i"),
    "overwritten_load": ("distribute-loop", """
  affine.for %i = 0 to 6 {
    %v = affine.load %a[0, %i] : $G
    affine.store %x, %a[0, %i] : $G
    affine.store %v, %b[0, %i] : $G
  }""", "%v, which cannot be recomputed"),
    "other_access": ("promote-accumulator", ROW_SUM.replace("SOURCE", "%a"), "accessed by affine.load"),
    "missing_reassoc": ("split-reduction", FLOAT_SUM.replace("FLAGS", ""), "expected fastmath<reassoc> on arith.addf"),
    "access_through_view": ("copy-to-local", """
  %row = memref.subview %a[0, 0] [1, 6] [1, 1] : $G to memref<6xi32, strided<[1]>>
  affine.for %i = 0 to 6 {
    %v = affine.load %a[0, %i] : $G
    affine.store %v, %row[5 - %i] : memref<6xi32, strided<[1]>>
  }""", "%row"),
    "imperfect_nest": ("interchange-loops", IMPERFECT_NEST, "apply distribute-loop first"),
}


def apply_at_first_loop(action, text):
    line = text[: re.search(r"\.for |linalg\.", text).start()].count("\n") + 1
    return run_mlird("fix", "-", "--action", action, "--at", str(line), stdin=text)


def test_actions_preserve_results_and_comments():
    sources, outputs = {}, {}
    for name, (action, body, expected) in APPLIED_CASES.items():
        sources[name] = make_program(body)
        result = apply_at_first_loop(action, sources[name])
        assert expected in result.stdout, f"{name}: {result.stderr}{result.stdout}"
        assert set(re.findall("//.*", result.stdout)) == set(re.findall("//.*", sources[name])), name
        outputs[name] = result.stdout
    expected_values = dict(zip(sources, run_reference(list(sources.values()))))
    assert all(isinstance(value, int) for value in expected_values.values()), expected_values
    assert dict(zip(outputs, run_reference(list(outputs.values())))) == expected_values


@pytest.mark.parametrize("name", REJECTED_CASES)
def test_illegal_action_is_rejected_with_reason(name):
    action, body, reason = REJECTED_CASES[name]
    result = apply_at_first_loop(action, make_program(body))
    assert result.returncode == 1 and reason in result.stderr, result.stderr


def test_distribution_enables_interchange():
    distributed = apply_at_first_loop("distribute-loop", make_program(IMPERFECT_NEST)).stdout
    interchanged = run_mlird("fix", "-", "--action", "interchange-loops", stdin=distributed).stdout
    assert re.search(r"affine\.for %k.*\n +affine\.for %j", interchanged), interchanged


def test_add_iter_arg_carries_selected_value():
    text = make_program(TWO_STATEMENTS.replace("OFFSET", ""))
    output = run_mlird("fix", "-", "--action", "add-iter-arg", "--at", "5-5", stdin=text).stdout
    assert "iter_args(%v_previous = %v_init)" in output and "affine.yield %v : i32" in output


def test_to_scf_rejects_parallel_loop_with_missing_bound_operand():
    text = """func.func @f(%n: index) {
  "affine.parallel"(%n) <{lowerBoundsMap = affine_map<(i) -> (i)>, lowerBoundsGroups = dense<1> : vector<1xi32>,
      upperBoundsMap = affine_map<()[s] -> (s)>, upperBoundsGroups = dense<1> : vector<1xi32>, steps = [1], reductions = []}> ({
  ^bb0(%i: index):
    affine.yield
  }) : (index) -> ()
  return
}
"""
    result = run_mlird("fix", "-", "--action", "to-scf", "--at", "2", stdin=text)
    assert "with one operand for each input of its bounds" in result.stderr
