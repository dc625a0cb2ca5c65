"""Tests `isPreferred` on quick fixes, and the quick fix that creates a constant."""

import pytest

LOOP = """\
func.func @f(%m: memref<8xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  // The outer loop.
  scf.for %i = %c0 to %c8 step %c8 {
    scf.for %j = %c0 to %c8 step %c1 {
      memref.store %v, %m[%j] : memref<8xf32>
    }
  }
  memref.store %v, %m[%c1] : memref<8xf32>
  return
}
"""


def get_fixes(document):
    """Returns the quick fixes of the first error or warning, without the one that adds an `expected-error`."""
    diagnostic = next(item for item in document.wait_for_diagnostics() if item["severity"] <= 2)
    context = {"diagnostics": [diagnostic], "only": ["quickfix"]}
    actions = document.request("textDocument/codeAction", range=diagnostic["range"], context=context)
    return [action for action in actions if "isPreferred" in action]


def get_preferred_titles(document):
    fixes = get_fixes(document)
    assert fixes
    return [fix["title"] for fix in fixes if fix["isPreferred"]]


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_created_constant_dominates_all_uses(shared_server, line_ending):
    definition = "%c1 = arith.constant 1 : index"
    document = shared_server.open(LOOP.replace(f"  {definition}\n", "").replace("\n", line_ending))
    assert get_preferred_titles(document) == [f"Create {definition}"]
    assert document.apply(get_fixes(document)[0]["edit"]) == LOOP.replace("\n", line_ending)


@pytest.mark.parametrize(
    ("op_name", "name", "type_name", "expected"),
    [
        ("arith.addi", "%c-3", "i8", "arith.constant -3 : i8"),
        ("arith.addi", "%c255_i8", "i8", "arith.constant 255 : i8"),
        ("arith.andi", "%true", "i1", "arith.constant true"),
        ("arith.addf", "%c2", "f32", "arith.constant 2.0 : f32"),
        ("llvm.add", "%c7", "i64", "llvm.mlir.constant(7 : i64) : i64"),
        ("spirv.IAdd", "%c7", "i32", "spirv.Constant 7 : i32"),
        ("arith.addi", "%c256", "i8", None),
        ("arith.addi", "%c1_i64", "i32", None),
        ("arith.addi", "%count", "i32", None),
        ("arith.addf", "%c2049", "f16", None),
    ],
)
def test_created_constant_has_operand_type(shared_server, op_name, name, type_name, expected):
    body = f"%r = {op_name} %argument, {name} : {type_name}  return"
    document = shared_server.open(f"func.func @f(%argument: {type_name}) {{ {body} }}")
    fixes = get_fixes(document)
    assert [fix["title"] for fix in fixes] == ([f"Create {name} = {expected}"] if expected else [])
    if expected:
        document.apply(fixes[0]["edit"])
        assert document.get_errors() == []


def test_created_constant_does_not_conflict_with_nested_definition(shared_server):
    document = shared_server.open("""\
func.func @f(%b: i1, %x: i32) {
  scf.if %b {
    %c1 = arith.constant 1 : i32
  }
  %y = arith.addi %x, %c1 : i32
  return
}""")
    document.apply(get_fixes(document)[0]["edit"])
    assert document.get_errors() == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = arith.addi %totl, %total : i32  return", []),
        ("%c16 = arith.constant 16 : i32  %r = arith.addi %total, %c1 : i32  return", []),
        ("func.call @helpre(%total) : (i32) -> ()  return", []),
        ("cf.br ^dnoe\n^done:\n  return", []),
        ("%r = arith.adi %total, %total : i32\n  return", []),
        ("%r = arth.addi %total, %total : i32\n  return", ["Change to 'arith.addi'"]),
    ],
)
def test_heuristic_fix_is_not_preferred(shared_server, body, expected):
    assert get_preferred_titles(shared_server.open(f"func.func @helper(%total: i32) {{\n  {body}\n}}")) == expected
