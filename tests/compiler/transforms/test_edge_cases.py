"""Tests that actions preserve the results of edge-case loops that the random generator does not produce."""

from support.actions import apply_all_available_actions
from support.mlir_runner import run_programs_batched

HASH_UPDATE = """
      %x = arith.{cast} %j : {kind} to i32
      %m = arith.muli %b, %k : i32
      %h = arith.addi %m, %x : i32"""


def make_nest(type_name, cast, sign, lower, upper, step):
    """Returns a program that runs a loop nest with constant bounds, then with the same bounds as arguments."""
    loops = f"""
  %r = scf.for {sign} %i = %lo to %hi step %by iter_args(%a = %k) -> i32 : {type_name} {{
    %s = scf.for {sign} %j = %lo to %hi step %by iter_args(%b = %a) -> i32 : {type_name} {{{HASH_UPDATE.format(cast=cast, kind=type_name)}
      scf.yield %h : i32
    }}
    scf.yield %s : i32
  }}"""
    return f"""
func.func @kernel(%lo: {type_name}, %hi: {type_name}, %by: {type_name}, %k: i32) -> i32 {{{loops}
  return %r : i32
}}
func.func @main() -> i32 {{
  %k = arith.constant 31 : i32
  %lo = arith.constant {lower} : {type_name}
  %hi = arith.constant {upper} : {type_name}
  %by = arith.constant {step} : {type_name}{loops}
  %t = call @kernel(%lo, %hi, %by, %r) : ({type_name}, {type_name}, {type_name}, i32) -> i32
  return %t : i32
}}
"""


NESTED_PARALLEL = """
memref.global "private" @grid : memref<4x6xindex> = dense<1>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %g = memref.get_global @grid : memref<4x6xindex>
  scf.parallel (%i) = (%c1) to (%c4) step (%c1) {
    %row = arith.muli %i, %c6 : index
    scf.parallel (%j) = (%c0) to (%c6) step (%c1) {
      %x = arith.addi %row, %j : index
      memref.store %x, %g[%i, %j] : memref<4x6xindex>
    }
  }
  %sum = affine.for %k = 0 to 24 iter_args(%a = %c0) -> index {
    %x = affine.load %g[%k floordiv 6, %k mod 6] : memref<4x6xindex>
    %y = arith.muli %x, %k : index
    %z = arith.addi %a, %y : index
    affine.yield %z : index
  }
  %r = arith.index_cast %sum : index to i32
  return %r : i32
}
"""

PROGRAMS = {
    "i1": make_nest("i1", "extui", "unsigned", 0, 1, 1),
    "i2": make_nest("i2", "extsi", "", -2, 1, 1),
    "i3": make_nest("i3", "extui", "unsigned", 0, 7, 1),
    "a step with its top bit set": make_nest("i8", "extui", "unsigned", 3, 150, 200),
    "all of i8": make_nest("i8", "extsi", "", -128, 127, 1),
    "all of i64": make_nest("i64", "trunci", "", -(2**63), 2**63 - 1, (2**64 - 1) // 5),
    "i128": make_nest("i128", "trunci", "", -(2**100), 2**100, 2**98 + 1),
    "empty, with no step": make_nest("i32", "bitcast", "", 5, 0, 0),
    "nested parallel": NESTED_PARALLEL,
}


def test_legal_actions_preserve_results_of_edge_case_loops():
    values = dict(zip(PROGRAMS, run_programs_batched(list(PROGRAMS.values()))))
    texts, expected = {}, {}
    for name, applications in zip(PROGRAMS, apply_all_available_actions(list(PROGRAMS.values()))):
        assert [f"{application}: {application.error}" for application in applications if application.error] == [], name
        for application in applications:
            texts[f"{name}: {application}"], expected[f"{name}: {application}"] = application.text, values[name]
    assert dict(zip(texts, run_programs_batched(list(texts.values())))) == expected
    assert {"nested parallel: collapse-loops at line 9", "nested parallel: interchange-loops at line 9"} <= texts.keys()
