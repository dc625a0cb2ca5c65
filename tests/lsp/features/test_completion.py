"""Tests completion and signature help."""

import re

import pytest

from support.lsp import Client

PRELUDE = """\
#map = affine_map<(d0) -> (d0)>
!buffer = memref<4xf32>
module @lib {
  func.func private @inner()
}
func.func private @scale(%factor: f32, %into: memref<4x4xf32>) -> f32
func.func @other(%hidden: i8) {
  return
}
"""


def open_function_with_line(server, line):
    return server.open(
        PRELUDE + "func.func @main(%n: index, %x: f32) {\n"
        "  %sum = arith.addf %x, %x : f32\n"
        "  %pair:2 = arith.addui_extended %n, %n : index, i1\n"
        f"  {line}\n"
        "  %later = arith.constant 1 : i32\n"
        "  cf.br ^exit\n^exit:\n  return\n}\n"
    )


def get_completions(document):
    document.wait_for_diagnostics()
    return {item["label"]: item for item in document.request_at_cursor("textDocument/completion")["items"]}


@pytest.mark.parametrize(
    "line, expected_labels, excluded_labels",
    [
        ("%y = arith.¦", ["arith.addi", "arith.xori"], ["scf.for"]),
        ("%y = ¦", ["arith", "arith.constant", "emithls"], ["%x"]),
        ("¦", ["scf.for", "return", "call", "linalg"], ["%x"]),
        ("memref.st¦", ["memref.store"], []),
        ("%y = mulf¦", ["arith.mulf"], []),
        ('%y = "math.¦', ["math.sqrt"], []),
        ("llvm.¦", ["llvm.store"], []),
        ("emithls.pragma.¦", ["emithls.pragma.pipeline"], []),
        ("%y = arith.addf %¦", ["%x", "%sum", "%pair#0", "%pair#1"], ["%later", "%hidden", "%y"]),
        ("%y = arith.addf %x, ¦", ["%sum"], ["arith.addi", "%y"]),
        ("%y = arith.addi %pair#¦", ["%pair#0"], ["#map"]),
        ("%¦", [], ["%x"]),
        ("call @¦", ["@scale", "@other", "@lib"], ["@inner"]),
        ("call @lib::@¦", ["@inner"], ["@scale"]),
        ("cf.br ^¦", ["^exit"], []),
        ("%y = affine.apply #¦", ["#map", "#gpu"], ["!buffer"]),
        ("%y = memref.alloc() : !¦", ["!buffer", "!llvm"], ["#map"]),
        ("%y = memref.alloc() : !emithls.¦", ["!emithls.stream"], ["!buffer"]),
        ("%y = memref.alloc() : ¦", ["memref", "f32", "!buffer"], ["%x", "dense"]),
        ("%y = memref.alloc() : memref<4x¦", ["f32"], []),
        ("%y = memref.alloc() : memref<?xf¦", ["f32"], []),
        ("%y = arith.index_cast %n : index to ¦", ["i32"], ["%x"]),
        ("func.func private @g(%a: tensor<¦", ["f32"], []),
        ("%y = affine.apply aff¦", ["affine_map"], []),
        ("vector.mask %n { vector.red¦", ["vector.reduction"], []),
        ("pdl.pattern : benefit(1) { %t = ty¦ }", ["type"], ["call"]),
        ("%y = arith.constant ¦", ["dense", "true"], []),
        ("%y = arith.cmpi ¦", ["eq", "slt", "uge"], []),
        ("%y = arith.addf %x, %x fastmath<nnan, ¦", ["fast", "ninf"], ["fastmath", "%x"]),
        ("%y = arith.addi %n, %n overflow<¦", ["nsw", "nuw"], ["overflow"]),
        ("%y = vector.reduction <m¦", ["mul", "maxsi"], ["into", "memref"]),
        ("%y = gpu.thread_id ¦", ["x", "y", "z"], ["%x"]),
        ('%y = llvm.icmp "¦', ["slt"], []),
        ('linalg.generic {iterator_types = ["parallel", "¦', ["reduction"], []),
        ("a.b {kind = #vector.kind<¦", ["add"], ["f32"]),
        ("%y = arith.addf ¦", ["%x"], ["fast"]),
        ("%y = vector.transfer_read %m[%n], %x {¦", ["in_bounds"], ["scf.for"]),
        ("scf.for %i = %n ¦", ["to"], ["step", "%x"]),
        ("scf.for %i = %n to %n st¦", ["step"], ["to"]),
        ("// arith.¦", [], ["arith.addi"]),
    ],
)
def test_completion_items_match_context(shared_server, line, expected_labels, excluded_labels):
    document = open_function_with_line(shared_server, line)
    items = get_completions(document)
    assert [label for label in expected_labels if label not in items] == []
    assert [label for label in excluded_labels if label in items] == []
    document.close()


def test_value_completion_has_type_and_replaces_sigil(shared_server):
    document = open_function_with_line(shared_server, "%y = arith.addf «%s¦»")
    items = get_completions(document)
    assert {name: items[name]["detail"] for name in ("%sum", "%n", "%pair#1")} == {
        "%sum": "f32",
        "%n": "index",
        "%pair#1": "i1",
    }
    assert items["%sum"]["textEdit"] == {"range": document.ranges[0], "newText": "%sum"}


def test_op_completion_has_documentation_and_snippet(shared_server):
    item = get_completions(open_function_with_line(shared_server, "%y = arith.ad¦"))["arith.addi"]
    assert item["detail"] == "integer addition operation"
    assert item["textEdit"]["newText"] == "arith.addi ${1:%lhs}, ${2:%rhs} : ${3:result type}"
    assert "two's complement" in shared_server.request("completionItem/resolve", item)["documentation"]["value"]
    # The snippet is omitted if the op already has operands.
    assert get_completions(open_function_with_line(shared_server, "%y = arith.ad¦ %x"))["arith.addf"]["textEdit"]["newText"] == "arith.addf"


@pytest.mark.parametrize(
    "op, placeholder_values",
    [
        ("scf.for", ["%i", "%n", "%n", "%n", ""]),
        ("affine.for", ["%i", "0", "4", ""]),
        ("scf.if", ["%pair#1", ""]),
        ("arith.cmpf", ["olt", "%x", "%x", "f32"]),
        ("memref.alloc", ["%n", "memref<?xf32>"]),
        ("math.sqrt", ["%x", "f32"]),
    ],
)
def test_expanded_snippet_is_valid(shared_server, op, placeholder_values):
    snippet = get_completions(open_function_with_line(shared_server, op + "¦"))[op]["textEdit"]["newText"]
    expanded = re.sub(r"\$\{(\d+):[^}]*\}|\$(\d+)", lambda tab_stop: placeholder_values[int(tab_stop[1] or tab_stop[2]) - 1], snippet)
    assert open_function_with_line(shared_server, expanded).get_errors() == []


def test_completion_omits_snippet_without_client_support():
    with Client(capabilities={}) as server:
        item = get_completions(open_function_with_line(server, "scf.¦"))["scf.for"]
        assert item["textEdit"]["newText"] == "scf.for" and "insertTextFormat" not in item


def test_completion_collects_unknown_dialect_ops_from_document(shared_server):
    document = shared_server.open("toy.func @f() {\n  %a = toy.constant 1\n  %b = toy.¦\n}")
    assert set(get_completions(document)) == {"toy.func", "toy.constant"}


def test_completion_list_is_truncated_in_large_function(shared_server):
    body = "".join(f"  %v{i} = arith.addi %first, %first : i32\n" for i in range(3000))
    document = shared_server.open(f"func.func @f(%first: i32) {{\n{body}  %r = arith.addi %¦, %v17¦ : i32\n  return\n}}")
    document.wait_for_diagnostics()
    nearest, matching = (document.request("textDocument/completion", position=position) for position in document.cursors)
    labels = [item["label"] for item in nearest["items"]]
    assert nearest["isIncomplete"] and len(labels) < 200 and labels[0] == "%v2999" and "%first" in labels
    labels = [item["label"] for item in matching["items"]]
    assert all(label.startswith("%v17") for label in labels) and labels[0] == "%v17"


@pytest.mark.parametrize(
    "line, label, active_parameter",
    [
        ("%y = call @scale(¦", "@scale(%factor: f32, %into: memref<4x4xf32>) -> f32", "%factor: f32"),
        ("%y = func.call @scale(%x, ¦) : ()", "@scale(", "%into: memref<4x4xf32>"),
        ("%y = arith.addi ¦", "arith.addi %lhs, %rhs ⟨overflow<overflowFlags>⟩ : result type", "%lhs"),
        ("%y = arith.addi %n, ¦", "arith.addi", "%rhs"),
        ("%y = arith.addi %n, %n : ¦", "arith.addi", "result type"),
        ('%y = "arith.addi"(%n, ¦', '"arith.addi"(%lhs, %rhs)', "%rhs"),
        ("memref.store %x, %m[%n, ¦", "memref.store %value, %memref[%indices...]", "%indices..."),
        ("memref.store %x, %m[%n] : memref<4x¦", "memref.store", "memref type"),
        ("scf.for %i = %n to ¦", "scf.for %i = %lowerBound to", "%upperBound"),
        ("linalg.generic #trait ins(¦", "linalg.generic", "%inputs..."),
        ("scf.for %i = %n to %n step %n iter_args(%a = %x, ¦", "scf.for", "%initArgs..."),
    ],
)
def test_signature_help_marks_active_parameter(shared_server, line, label, active_parameter):
    response = open_function_with_line(shared_server, line).request_at_cursor("textDocument/signatureHelp")
    signature = response["signatures"][0]
    assert signature["label"].startswith(label)
    assert signature["label"][slice(*signature["parameters"][response["activeParameter"]]["label"])] == active_parameter


def test_signature_help_is_null_outside_op(shared_server):
    assert open_function_with_line(shared_server, "¦").request_at_cursor("textDocument/signatureHelp") is None
