"""Tests code actions under different client capabilities."""

import pytest

from support.lsp import Client, LspError

KERNEL = """\
// 𝕦𝕥𝕗
func.func @scale(%in: memref<16xf32>, %out: memref<16xf32>, %a: f32, %c: i1) {
  ¦affine.for %i = 0 to 16 {
    %k = arith.mulf %a, %a : f32 // 𝕜
    %v = affine.load %in[%i] : memref<16xf32>
    %r = arith.mulf %v, %k : f32
    affine.store %r, %out[%i] : memref<16xf32>
  }
  ¦scf.if %c {
    affine.store %a, %out[0] : memref<16xf32>
  }
  return
}
"""
HOISTED = "  %k = arith.mulf %a, %a : f32 // 𝕜\n  affine.for"


def get_code_actions(document, span, only=None):
    if "start" not in span:
        span = {"start": span, "end": span}
    context = {"diagnostics": []} | ({"only": only} if only else {})
    return document.request("textDocument/codeAction", range=span, context=context)


def find_action(actions, kind):
    return next(action for action in actions if action["kind"] == kind)


def resolve_edit(document, action):
    return document.client.request("codeAction/resolve", action)["edit"]


def test_code_action_resolves_to_minimal_edit(shared_server):
    document = shared_server.open(KERNEL)
    action = find_action(get_code_actions(document, document.cursors[0]), "refactor.rewrite.hoist-invariants")
    assert "edit" not in action
    edit = resolve_edit(document, action)
    [change] = edit["documentChanges"]
    assert change["textDocument"] == {"uri": document.uri, "version": 1}
    assert {line for e in change["edits"] for line in range(e["range"]["start"]["line"], e["range"]["end"]["line"])} <= {2, 3}
    assert HOISTED in document.apply(edit)
    assert document.wait_for_diagnostics() == []


def test_unroll_by_lists_one_action_per_factor(shared_server):
    document = shared_server.open(KERNEL)
    actions = get_code_actions(document, document.cursors[0], ["refactor.rewrite.unroll-by"])
    assert [action["data"]["factor"] for action in actions] == [2, 4, 8]
    assert "step 8" in document.apply(resolve_edit(document, actions[2]))


def test_illegal_action_is_disabled_with_reason(shared_server):
    document = shared_server.open(KERNEL)
    action = find_action(get_code_actions(document, document.cursors[1]), "refactor.rewrite.hoist-if")
    assert action["disabled"] == {"reason": "affine.store writes %out only under the condition"}


def test_resolve_fails_after_document_edit(shared_server):
    document = shared_server.open(KERNEL)
    action = find_action(get_code_actions(document, document.cursors[0]), "refactor.rewrite.peel-first")
    document.edit(0, 0, "\n")
    with pytest.raises(LspError) as error_info:
        resolve_edit(document, action)
    assert error_info.value.code == -32801


def test_resolve_fails_after_document_is_reopened(shared_server):
    document = shared_server.open(KERNEL, "untitled:reopened.mlir")
    action = find_action(get_code_actions(document, document.cursors[0]), "refactor.rewrite.peel-first")
    document.close()
    with pytest.raises(LspError) as error_info:
        resolve_edit(shared_server.open(KERNEL + "// other text\n", document.uri), action)
    assert error_info.value.code == -32801


@pytest.mark.parametrize(
    "only, kinds",
    [
        (["quickfix"], {"quickfix"}),
        (["source"], {"source.fixAll"}),
        (["refactor.rewrite.peel-first"], {"refactor.rewrite.peel-first"}),
        (["refactor.rewrite.peel"], set()),
        (["refactor.extract"], set()),
    ],
)
def test_code_actions_are_filtered_by_kind(shared_server, only, kinds):
    document = shared_server.open(KERNEL)
    span = document.get_range(document.text.index("affine.for"), document.text.index("%v ="))
    assert {action["kind"] for action in get_code_actions(document, span, only)} == kinds


def test_minimal_client_receives_inline_edits_and_no_disabled_actions():
    with Client(capabilities={"textDocument": {"codeAction": {"codeActionLiteralSupport": {}}}}) as client:
        document = client.open(KERNEL)
        assert [action["kind"] for action in get_code_actions(document, document.cursors[1])] == [
            "refactor.rewrite.extract-function",
        ]
        actions = get_code_actions(document, document.cursors[0])
        assert all(action["edit"]["changes"][document.uri] for action in actions)
        assert HOISTED in document.apply(find_action(actions, "refactor.rewrite.hoist-invariants")["edit"])


def test_extract_function_outlines_selection(shared_server):
    document = shared_server.open(KERNEL.replace("%v = aff", "%v = «aff").replace("%k : f32\n", "%k : f32\n»"))
    action = find_action(get_code_actions(document, document.ranges[0]), "refactor.rewrite.extract-function")
    assert "%r = func.call @scale_part(%in, %i, %k)" in document.apply(resolve_edit(document, action))
    assert document.get_errors() == []


def test_code_action_ignores_unrelated_invalid_function(shared_server):
    document = shared_server.open("func.func @typing(%a: i32) {\n  %x = arith.addi %a,\n}\n" + KERNEL)
    action = find_action(get_code_actions(document, document.cursors[0]), "refactor.rewrite.hoist-invariants")
    assert HOISTED in document.apply(resolve_edit(document, action))


HINTS = """\
func.func private @tick()
func.func @f(%a: i32, %m: memref<i32>) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %a, %a : i32
    memref.store %square, %m[] : memref<i32>
  }
  affine.for %once = 0 to 1 { func.call @tick() : () -> () }
  affine.for %never = 4 to 2 { func.call @tick() : () -> () }
  affine.for %row = 0 to 2 {
    affine.for %column = 0 to 3 { func.call @tick() : () -> () }
  }
  %unused = arith.addi %a, %a : i32
  return
}
"""


def get_loop_hints(document):
    return [diagnostic for diagnostic in document.wait_for_diagnostics() if diagnostic["code"] in ("loop-invariant", "trivial-loop", "collapsible-nest")]


def test_loop_lints_report_hints(shared_server):
    assert [(hint["range"]["start"]["line"], hint["severity"], hint["message"]) for hint in get_loop_hints(shared_server.open(HINTS))] == [
        (3, 4, "%square is the same in every iteration"),
        (6, 4, "this loop runs exactly once"),
        (7, 4, "this loop never runs"),
        (8, 4, "these two loops can be one, since neither %row nor %column is used"),
    ]


@pytest.mark.parametrize("index", range(4))
def test_quick_fix_clears_its_hint(shared_server, index):
    document = shared_server.open(HINTS)
    initial_hints = get_loop_hints(document)
    [fix] = get_code_actions(document, initial_hints[index]["range"], ["quickfix"])
    assert fix["diagnostics"] == [initial_hints[index]] and fix["isPreferred"]
    document.apply(resolve_edit(document, fix))
    assert [hint["message"] for hint in get_loop_hints(document)] == [hint["message"] for hint in initial_hints if hint != initial_hints[index]]


def test_fix_all_clears_hints_and_preserves_unused_code(shared_server):
    document = shared_server.open(HINTS)
    [action] = get_code_actions(document, document.get_range(), ["source.fixAll"])
    assert "%unused" in document.apply(resolve_edit(document, action))
    assert get_loop_hints(document) == [] and document.get_errors() == []
    assert get_code_actions(document, document.get_range(), ["source.fixAll"]) == []


def test_guarded_division_has_no_loop_invariant_hint(shared_server):
    assert "loop-invariant" not in [hint["code"] for hint in get_loop_hints(shared_server.open(HINTS.replace("muli", "remsi")))]


def test_error_has_quick_fixes_and_expectation_fix(shared_server):
    document = shared_server.open("// RUN: mlird-opt %s -verify-diagnostics\nemithls.func @f() {\n  ¦emithls.for %i = 0 to 8 step 0 {\n    emithls.pragma.unroll\n  }\n}\n")
    *fixes, expectation_fix = get_code_actions(document, document.cursors[0], ["quickfix"])
    assert not fixes[0]["isPreferred"] and "expected-error" in str(expectation_fix["edit"]) and "isPreferred" not in expectation_fix
    assert "step 1" in document.apply(fixes[0]["edit"])
    assert document.get_errors() == []
