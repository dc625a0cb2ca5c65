"""Tests hover on valid IR, invalid IR and unregistered dialects."""

import pytest

from support.paths import CASES


def get_hover_text(server, marked):
    document = server.open(marked)
    document.wait_for_diagnostics()
    response = document.request_at_cursor("textDocument/hover")
    if document.ranges:
        assert response["range"] == document.ranges[0]
    document.close()
    assert not response or response["contents"]["kind"] == "markdown"
    return response and response["contents"]["value"]


FUNCTION = """\
#tile = affine_map<(d0) -> (d0 * 4)>
!row = memref<4x8xf32>
// Doubles *each* cell.
// CHECK-LABEL: @scale
func.func private @scale(%m: !row, %n: index) -> (i32, f32)
func.func @main(%m: !row, %n: index) {
  %two = arith.constant 2.0 : f32
  %c0 = arith.constant 0 : index
  %r:2 = call @scale(%m, %n) : (!row, index) -> (i32, f32)
  affine.for %i = 0 to 4 {
    %j = affine.apply #tile(%i)
    %cell = memref.load %m[%i, %c0] : !row
    %sum = arith.addf %cell, %two : f32
    %less = arith.cmpf olt, %sum, %r#1 : f32
  }
  cf.br ^exit
^exit:
  return
}
"""


@pytest.mark.parametrize(
    "marked, expected",
    [
        ("%cell, «%t¦wo»", ["%two : f32", "2.000000e+00 : f32", "%two = arith.constant 2.0 : f32", "line 7"]),
        ("addf «%¦cell»", ["%cell : f32", "Result of `memref.load`"]),
        ("«o¦lt»", ["`predicate`", "`oeq`, `ogt`"]),
        ("«%le¦ss» =", ["%less : i1"]),
        ("%sum, «%r#¦1»", ["%r#1 : f32", "Result 1 of `func.call`"]),
        ("«%¦r»:2", ["%r#0 : i32\n%r#1 : f32"]),
        ("%m[«%¦i»", ["%i : index", "Index of `affine.for`", "affine.for %i = 0 to 4\n"]),
        ("load «%¦m»", ["%m : memref<4x8xf32>", "32 elements, 128 bytes", "Argument 0 of `func.func`"]),
        ("«arith.ad¦df»", ["Floating point addition", "arith.addf %lhs, %rhs", "operand `lhs`", '"arith.addf"(%cell, %two)']),
        ("«ret¦urn»", ["`func.return`", "Function return operation"]),
        ("«affine.¦for»", ["affine.for %i = lowerBound to upperBound"]),
        ("call «@sc¦ale»", ["func.func private @scale(%m: !row, %n: index) -> (i32, f32)\n", "Doubles \\*each\\* cell."]),
        ("br «^ex¦it»", ["^exit:", "the entry block, line 16"]),
        ("apply «#ti¦le»", ["#tile = affine_map<(d0) -> (d0 * 4)>"]),
        ("%c0] : «!r¦ow»", ["!row = memref<4x8xf32>", "128 bytes"]),
        ("= «mem¦ref»<4x8", ["Shaped reference to a region of memory", "32 elements"]),
        ("4x8x«f¦32»", ["32-bit floating-point type"]),
        ("«affine_¦map»", ["AffineMap"]),
    ],
)
def test_hover_describes_token_at_cursor(shared_server, marked, expected):
    unmarked = marked.translate(str.maketrans("", "", "¦«»"))
    text = get_hover_text(shared_server, FUNCTION.replace(unmarked, marked, 1))
    for substring in expected:
        assert substring in text
    assert "CHECK" not in text


@pytest.mark.parametrize("marked", ["¦", "// %¦x", "func.func @f() {\n ¦ \n}", "func.func @f() { return %¦none : i32 }"])
def test_hover_is_null_without_resolvable_token(shared_server, marked):
    assert get_hover_text(shared_server, marked) is None


def test_hover_documents_dialect_types_and_attributes(shared_server):
    assert "LLVM pointer type" in get_hover_text(shared_server, "func.func private @f(!llvm.p¦tr)")
    assert "FIFO" in get_hover_text(shared_server, "func.func private @f(!emithls.str¦eam<i8>)")
    assert "#gpu.dim" in get_hover_text(shared_server, '"a.b"() {d = #g¦pu<dim x>} : () -> ()')
    assert "attribute of `memref.alloc`" in get_hover_text(shared_server, "%m = memref.alloc() {align¦ment = 8} : memref<f32>")


@pytest.mark.parametrize(
    "elements", ['"0x' + "0100000002000000" * 5000 + '"', "[" + ", ".join(map(str, range(10000))) + "]"], ids=["hex", "list"]
)
def test_hover_elides_large_constants(shared_server, elements):
    for op_prefix in ("%¦w = arith.constant", "%w = arith.con¦stant"):
        text = get_hover_text(shared_server, f"{op_prefix} dense<{elements}> : tensor<10000xi32>")
        assert "dense<…> : tensor<10000xi32>" in text
        assert len(text) < 3000


def test_hover_elides_oversized_type(shared_server):
    aliases = "!t0 = i1\n" + "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(40))
    assert "%x : builtin.tuple<…>" in get_hover_text(shared_server, aliases + "func.func @f(%¦x: !t40) { return }")


def test_hover_handles_syntax_errors_and_unknown_dialects(shared_server):
    text = get_hover_text(shared_server, "func.func @f(%x: i32) {\n  %y = arith.addi %¦x,\n")
    assert "%x : i32" in text
    text = get_hover_text(shared_server, "toy.func @f(%x: !toy.t<3>) {\n  %y = toy.neg %¦x\n}")
    assert "%x : !toy.t<3>" in text
    assert "is not verified" in get_hover_text(shared_server, "toy.func @f() {\n  toy.n¦eg\n}")


def test_hover_handles_every_offset_in_last_result_group(shared_server):
    document = shared_server.open_file(CASES / "crashes" / "hover_last_result_group.mlir")
    responses = [document.request("textDocument/hover", position=document.get_position(i)) for i in range(len(document.text))]
    assert any(response and "#1 : " in response["contents"]["value"] for response in responses)
