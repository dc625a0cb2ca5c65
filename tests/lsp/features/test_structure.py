"""Tests document symbols, workspace symbols, folding ranges, selection ranges and semantic tokens."""

import random

import pytest

from support.lsp import Client
from support.paths import CASES


def build_name_tree(symbols):
    return [(item["name"], build_name_tree(item["children"])) if "children" in item else item["name"] for item in symbols]


def get_outline(document):
    return build_name_tree(document.request("textDocument/documentSymbol"))


def test_outline_handles_syntax_errors_and_unknown_dialects(shared_server):
    document = shared_server.open(
        "#map = affine_map<(d) -> (d)>\n!t = i32\n#loc1 = loc(unknown)\n"
        "module {\n"
        "  memref.global @g : memref<4xf32>\n"
        "  tt.func @broken(%a: i32) {\n    scf.if %a {\n      %b = tt.load %a,\n  }\n"
        "  gpu.module @kernels {\n    «gpu.func «@k»(%x: f32) kernel {\n    }»\n  }\n"
        "}"
    )
    assert get_outline(document) == ["#map", "!t", ("module", ["g", "broken", ("kernels", ["k"])])]
    kernel = document.request("textDocument/documentSymbol")[2]["children"][2]["children"][0]
    span, name = document.ranges
    assert kernel == {"name": "k", "detail": "(%x: f32) kernel", "kind": 12, "range": span, "selectionRange": name}


def test_outline_lists_ops_without_functions(shared_server):
    assert get_outline(shared_server.open('%a = "test.op"() : () -> i32\ntest.use %a')) == ["%a", "test.use"]


def test_outline_lists_passes_of_dump(shared_server):
    assert get_outline(shared_server.open_file(CASES / "editing" / "dump.mlir"))[:3] == [
        ("CSE (cse)", ["g"]),
        ("LowerAffinePass (lower-affine)", ["g"]),
        ("CSE (cse)", ["f"]),
    ]


def test_outline_is_flat_without_hierarchy_support():
    with Client(capabilities={}) as client:
        symbols = client.open("module @m {\n  func.func private @f()\n}").request("textDocument/documentSymbol")
    assert [(item["name"], item.get("containerName")) for item in symbols] == [("m", None), ("f", "m")]


def test_workspace_symbols_track_open_and_saved_files(tmp_path):
    (tmp_path / "sub dir").mkdir()
    (tmp_path / ".hidden").mkdir()
    (tmp_path / ".hidden" / "c.mlir").write_text("func.func private @matmul_hidden()")
    (tmp_path / "a.mlir").write_text("func.func private @matmul_saved()")
    unopened_file = tmp_path / "sub dir" / "b.mlir"
    unopened_file.write_text("func.func private @make_a_tmul()\nfunc.func private @other()")
    with Client(root=tmp_path) as client:

        def search_symbols():
            symbols = client.request("workspace/symbol", {"query": "@MatMul"})
            return [(item["name"], item["location"]["uri"]) for item in symbols]

        document = client.open("func.func private @matmul()", tmp_path / "a.mlir")
        assert search_symbols() == [("matmul", document.uri), ("make_a_tmul", unopened_file.as_uri())]
        unopened_file.write_text("func.func private @my_matmul()")
        document.close()
        assert search_symbols() == [("matmul_saved", document.uri), ("my_matmul", unopened_file.as_uri())]
        unopened_file.unlink()
        assert search_symbols() == [("matmul_saved", document.uri)]


def test_folding_ranges_respect_line_folding_only():
    text = """// RUN: one
// RUN: two
func.func @f() {
  scf.if %c {
    a.b
  } else {
    %k = arith.constant dense<[
      1, 2
    ]> : tensor<2xi32>
  }
}
// -----
func.func @unclosed() {
  a.b
"""
    with Client(capabilities={"textDocument": {"foldingRange": {"lineFoldingOnly": True}}}) as client:
        folds = client.open(text).request("textDocument/foldingRange")
    assert {(fold["startLine"], fold["endLine"], fold.get("kind")) for fold in folds} == {
        (0, 1, "comment"),
        (0, 10, "region"),
        (2, 9, None),
        (3, 4, None),
        (5, 8, None),
        (6, 8, None),
        (11, 14, "region"),
        (12, 13, None),
    }


def test_large_constant_folds_within_its_line(shared_server):
    document = shared_server.open(f'a.b\n%w = arith.constant dense<«"0x{"AB" * 2000}"»> : tensor<2000xi8>\na.b')
    [fold] = document.request("textDocument/foldingRange")
    actual_range = {end: {"line": fold[f"{end}Line"], "character": fold[f"{end}Character"]} for end in ("start", "end")}
    assert actual_range == document.ranges[0]


def test_selection_ranges_expand_outward(shared_server):
    op = "%a = a.b ins(%x : tuple<i32, f32>)"
    document = shared_server.open(f"func.func @f() {{\n  {op.replace('f32', 'f¦32')}\n  return\n}}\n")
    [selection] = document.request("textDocument/selectionRange", positions=document.cursors)
    texts = []
    while selection:
        texts.append(document.get_range_text(selection["range"]))
        selection = selection.get("parent")
    assert texts == [
        *("f32", "i32, f32", "<i32, f32>", "tuple<i32, f32>"),
        *("%x : tuple<i32, f32>", "(%x : tuple<i32, f32>)", "ins(%x : tuple<i32, f32>)"),
        *(op, f"{op}\n  return", f"{{\n  {op}\n  return\n}}", document.text.strip(), document.text),
    ]


def decode_semantic_tokens(document, data):
    legend = document.client.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    tokens, line, column = [], 0, 0
    for line_delta, column_delta, length, kind, modifiers in zip(*[iter(data)] * 5):
        line, column = line + line_delta, column_delta if line_delta else column + column_delta
        span = {"start": {"line": line, "character": column}, "end": {"line": line, "character": column + length}}
        tokens.append(f"{document.get_range_text(span)} {legend[kind]}{'*' * modifiers}")
    return tokens


def test_semantic_tokens_classify_identifiers(shared_server):
    document = shared_server.open('!t = i32\nfunc.func @f(%x: !t) {\n«  %y = a.b "😀" %x, @f, #m\n»^next:\n} loc(#l)')
    body = ["%y variable*", "a.b keyword", "%x variable", "@f function", "#m macro"]
    assert decode_semantic_tokens(document, document.request("textDocument/semanticTokens/full")["data"]) == [
        *("!t type*", "func.func keyword", "@f function*", "%x variable*", "!t type"),
        *(*body, "^next label*", "#l macro"),
    ]
    assert decode_semantic_tokens(document, document.request("textDocument/semanticTokens/range", range=document.ranges[0])["data"]) == body


def test_semantic_token_deltas_reproduce_full_result(server):
    rng = random.Random(1)
    document = server.open_file(CASES / "editing" / "dump.mlir")
    result = document.request("textDocument/semanticTokens/full")
    data = result["data"]
    for _ in range(150):
        for _ in range(rng.randrange(3)):
            offset = rng.randrange(len(document.text))
            document.edit(offset, min(offset + rng.randrange(6), len(document.text)), rng.choice(["%v = a.b", *'\n{}"😀 ']))
        result = document.request("textDocument/semanticTokens/full/delta", previousResultId=result["resultId"])
        for edit in result["edits"]:
            data[edit["start"] : edit["start"] + edit["deleteCount"]] = edit["data"]
        assert data == document.request("textDocument/semanticTokens/range", range=document.get_range())["data"]
    assert document.request("textDocument/semanticTokens/full/delta", previousResultId="stale")["data"] == data


def test_semantic_token_delta_is_proportional_to_edit(server):
    document = server.open("func.func @f(%x: i32) {\n" + "".join(f"  %v{i} = a.b %x\n" for i in range(2000)) + "}")
    result = document.request("textDocument/semanticTokens/full")
    for old, new in ("%v1000 =", "%w ="), ("%x: i32", "%x: i64, %y: i32"):
        document.replace(old, new)
        result = document.request("textDocument/semanticTokens/full/delta", previousResultId=result["resultId"])
        assert 0 < len(result["edits"][0]["data"]) <= 50


DEPTH = 30_000


@pytest.mark.parametrize(
    "nested_text",
    [
        "a.r {\n" * DEPTH + "a.c %¦x\n" + "}\n" * DEPTH,
        "module {" * DEPTH + "a.c %¦x" + "}" * DEPTH,
        "a.r {\n" * DEPTH + "a.c %¦x\n",
        "a.c " + "[(<" * DEPTH + "%¦x" + ">)]" * DEPTH,
        "a.c " + "-" * DEPTH + " %¦x",
    ],
    ids=["regions", "regions on one line", "unclosed regions", "brackets", "minus signs"],
)
def test_syntax_requests_handle_deep_nesting(server, nested_text):
    document = server.open(f"«%x» = a.b\n{nested_text}")
    for _ in range(2):
        assert [item["range"] for item in document.request_at_cursor("textDocument/definition")] == document.ranges
        assert len(document.request_at_cursor("textDocument/documentHighlight")) == 2
        assert len(document.request_at_cursor("textDocument/rename", newName="y")["documentChanges"][0]["edits"]) == 2
        assert get_outline(document)[0] == "%x"
        assert document.request("textDocument/selectionRange", positions=document.cursors)
        assert document.request("textDocument/semanticTokens/full")["data"]
        assert document.request("textDocument/foldingRange") is not None
        options = {"tabSize": 2, "insertSpaces": True}
        assert document.request("textDocument/formatting", options=options) is not None
        document.edit(len(document.text), len(document.text), " }")
    document.close()
    assert get_outline(server.open("func.func private @alive()")) == ["alive"]
