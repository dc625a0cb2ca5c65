"""Tests definitions, references, highlights and call hierarchies on valid and invalid text."""

import os
import random
import re
import signal

import pytest

from support.markers import convert_position_to_index
from support.paths import CASES, find_corpus_files

DEFINITIONS = {
    "argument on an unfinished line": "func.func @twice(«%x»: i32) -> i32 {\n  %sum = arith.addi %¦x,\n}",
    "result group": "«%r»:2 = a.pair\nb.use %r#¦1",
    "second of two results": "%a, «%b» = a.pair\nb.use %b¦",
    "results on two lines": "%a,\n  «%b» = a.pair\nb.use ¦%b",
    "iter_args": "scf.for %i = %a to %b step %c iter_args(«%s» = %a) -> i32 {\n  scf.yield %¦s : i32\n}",
    "sibling regions": "scf.if %c {\n  %v = a.b\n} else {\n  «%v» = a.b\n  a.c %¦v\n}",
    "result named like an inner value": "«%v» = scf.if %c -> i32 {\n  %v = a.b\n  scf.yield %v : i32\n}\na.c %¦v",
    "graph region": "hw.module @m() {\n  %a = comb.add %¦b, %b : i1\n  «%b» = seq.reg %a : i1\n}",
    "port": "hw.module @m(in «%clk» : i1, out o : i1) {\n  hw.output %¦clk : i1\n}",
    "later block": "func.func @f() {\n  cf.br ^¦next\n«^next»:\n  return\n}",
    "value of a later block": "func.func @f() {\n  cf.br ^b\n^a:\n  a.c %¦v\n^b:\n  «%v» = a.b\n  cf.br ^a\n}",
    "while": "%r = scf.while (%a = %x) : (i32) -> i32 {\n  a.b\n} do {\n^bb0(«%a»: i32):\n  scf.yield %¦a : i32\n}",
    "stablehlo.while": "%r = stablehlo.while(«%i» = %x) : tensor<i32>\n cond {\n  a.b %i\n} do {\n  a.b %¦i\n}",
    "stablehlo.reduce": "%0 = stablehlo.reduce(%x init: %z) across dimensions = [0] : (t, t) -> t\n"
    " reducer(%a: tensor<f32>, «%b»: tensor<f32>) {\n  stablehlo.return %¦b : tensor<f32>\n}",
    "arguments in square brackets": "pcf.loop count(%n)\n  execute[«%i»: index] {\n  a.b %¦i\n}",
    "bound by syntax that only the dialect knows": "arc.sim.instantiate @m as «%model» {\n  a.b %¦model\n}",
    "table of branches": "vm.func @f() {\n  vm.br_table %i {\n    default: ^¦a\n  }\n«^a»:\n  vm.return\n}",
    "ins is no binding": "«%x» = a.b\na.generic ins(%x: f32) {\n  a.yield %¦x\n}",
    "one line": "func.func @f() { «%a» = a.b : i32 %c = a.c %a : i32 return %¦a : i32 }",
    "callee below": "func.func @f() {\n  call @¦g() : () -> ()\n}\nfunc.func private «@g»()",
    "nested symbol": "gpu.module @a {\n  gpu.func @k() {}\n}\ngpu.module @b {\n  gpu.func «@k»() {}\n}\na.launch @b::@¦k",
    "outer part of a nested symbol": "gpu.module «@b» {\n  gpu.func @k() {}\n}\na.launch @¦b::@k",
    "nearest symbol table": "func.func private @g()\nmodule {\n  func.func private «@g»()\n  func.call @¦g() : () -> ()\n}",
    "generic symbol": '"func.func"() <{sym_name = «"g"»}> ({}) : () -> ()\n"func.call"() <{callee = @¦g}> : () -> ()',
    "quoted symbol": 'func.func private «@"a b"»()\nfunc.call @"a¦ b"() : () -> ()',
    "attribute alias": "«#m» = affine_map<(d) -> (d)>\na.b {m = [#¦m]}",
    "type alias in a dialect's type": "«!t» = i32\na.b : !llvm.array<4 x !¦t>",
    "location alias": 'a.b loc(#¦l)\n«#l» = loc("f.py":1:2)',
    "own chunk": "%a = a.b\n// -----\n«%a» = a.b\na.c %¦a",
    "callee in an earlier dump": "// -----// IR Dump After A //----- //\nfunc.func private «@g»()\n"
    "// -----// IR Dump After A //----- //\nfunc.func @f() {\n  call @¦g() : () -> ()\n}",
    "region that looks like attributes": 'func.func @f(«%x»: i32) {\n  a.r { k = 5\n  "a.end"() : () -> ()\n  }\n  a.c %¦x\n}',
    "after a missing brace": "func.func @f(%x: i32) {\n  scf.if %c {\n    a.b\n}\nfunc.func @g(«%x»: i32) {\n  a.c %¦x\n}",
    "after a brace too many": "func.func @f(«%x»: i32) {\n  a.b }\n  a.c %¦x\n}",
    "after an open bracket": "func.func @f() {\n  %a = a.b [1, (\n  «%b» = a.b\n  a.c %¦b\n}",
    "after an open string": 'func.func @f() {\n  %a = a.b "x {\n  «%b» = a.b\n  a.c %¦b\n}',
    "after a half-typed result": "func.func @f() {\n  %a =\n  «%b» = a.b\n  a.c %¦b\n}",
    "cut off": "module {\n  func.func @f(«%x»: i32) {\n    %a = arith.addi %¦x",
    "wide characters": '%s = a.b "é😀" : i32 «%t» = a.b "😀" : i32 a.c "😀" %¦t',
}


def get_definition_ranges(document):
    return [location["range"] for location in document.request_at_cursor("textDocument/definition")]


@pytest.mark.parametrize("text", DEFINITIONS.values(), ids=DEFINITIONS)
def test_definition_is_independent_of_line_endings_tabs_and_bom(shared_server, text):
    for variant in text, text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.replace("  ", "\t"), "\ufeff" + text:
        document = shared_server.open(variant)
        assert get_definition_ranges(document) == document.ranges
        document.close()


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(%x: i32) {}\nfunc.func @g() {\n  a.b %¦x\n}",
        "scf.if %c {\n  %v = a.b\n}\na.c %¦v",
        "%a = a.b\n// -----\na.c %¦a",
        "%a = a.b\n// %¦a",
        "#gpu = 1\na.b {d = #¦gpu<dim x>}",
        "¦",
    ],
)
def test_definition_is_empty_for_unresolved_name(shared_server, text):
    assert get_definition_ranges(shared_server.open(text)) == []


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(«%x»: i32) {\n  a.b «%¦x», «%x», %xs // %x\n}\nfunc.func @g(%x: i32) {\n  a.b %x\n}",
        "«%r»:2 = a.pair\na.b %r#0, «%¦r#1», %r, «%r#1»",
        "«%¦r»:2 = a.pair\na.b «%r#0», «%r#1»",
        "func.func @f() {\n  cf.cond_br %c, «^a», «^a»\n«^¦a»:\n  a.b {\n  ^a:\n    cf.br ^a\n  }\n}",
        "module @m {\n  func.func private «@¦k»()\n  a.b «@k»\n}\nfunc.func private @k()\na.b @m::«@k», @k",
        "%a = a.b\n«%a» = a.b %a\na.c «%¦a»",
        "«!¦t» = i32\n!u = tuple<«!t»>\nfunc.func private @f(«!t»)",
        "func.func @f() {\n  a.b «%¦lost», «%lost»\n}\nfunc.func @g() {\n  a.b %lost\n}",
    ],
)
def test_references_and_highlights_match_markers(shared_server, text):
    document = shared_server.open(text)
    references = document.request_at_cursor("textDocument/references", context={"includeDeclaration": True})
    assert [location["range"] for location in references] == document.ranges
    assert [item["range"] for item in document.request_at_cursor("textDocument/documentHighlight")] == document.ranges


def test_references_distinguish_definition_from_uses(shared_server):
    document = shared_server.open("%¦a = a.b\na.c «%a»")
    references = document.request_at_cursor("textDocument/references", context={"includeDeclaration": False})
    assert references == [{"uri": document.uri, "range": document.ranges[0]}]
    assert [item["kind"] for item in document.request_at_cursor("textDocument/documentHighlight")] == [3, 2]


def test_navigation_falls_back_to_mlir_for_custom_syntax(server):
    document = server.open(
        "pdl_interp.func @f(%ops: !pdl.range<operation>) {\n"
        "  pdl_interp.foreach «%op» : !pdl.operation\n      in %ops {\n"
        "    pdl_interp.erase «%¦op»\n    pdl_interp.continue\n  } -> ^end\n"
        "^end:\n  pdl_interp.finalize\n}"
    )
    assert document.get_errors() == []
    assert [item["kind"] for item in document.request_at_cursor("textDocument/documentHighlight")] == [2, 2]
    assert get_definition_ranges(document) == document.ranges[:1]
    expected = document.text.replace("%op ", "%item ").replace("%op\n", "%item\n")
    assert document.apply(document.request_at_cursor("textDocument/rename", newName="item")) == expected


def test_navigation_does_not_block_on_stopped_worker(server):
    document = server.open("func.func @f(«%x»: i32) -> i32 {\n  return %¦x : i32\n}")
    document.wait_for_diagnostics()
    for worker in server.get_worker_pids():
        os.kill(worker, signal.SIGSTOP)
    try:
        document.edit(len(document.text), len(document.text), "\n")
        assert get_definition_ranges(document) == document.ranges
        assert document.request_at_cursor("textDocument/rename", newName="y")
        assert server.published_diagnostics[document.uri]["version"] == 1
    finally:
        for worker in server.get_worker_pids():
            os.kill(worker, signal.SIGCONT)


def test_definition_of_location_returns_source_file(shared_server, tmp_path):
    (tmp_path / "my modèl.py").touch()
    text = (
        'a.b loc("my mod\\C3\\A8l¦.py":12:4)\n'
        "a.c l¦oc(#both)\n"
        '#both = loc(fused[#one, "/src/b¦.cc":3:1, #both])\n'
        '#one = loc("relu"("my modèl.py":7:2 to :9))\n'
        'a.d loc("na¦me")'
    )
    document = shared_server.open(text, tmp_path / "out" / "model.mlir")
    model_uri, other_uri = (tmp_path / "my modèl.py").as_uri(), "file:///src/b.cc"
    actual = [
        [(item["uri"], *map(item["range"]["start"].get, ("line", "character"))) for item in locations]
        for locations in (document.request("textDocument/definition", position=cursor) for cursor in document.cursors)
    ]
    assert actual == [[(model_uri, 11, 3)], [(model_uri, 6, 1), (other_uri, 2, 0)], [(other_uri, 2, 0)], []]


def test_call_hierarchy_lists_callers_and_callees(shared_server):
    document = shared_server.open(
        "func.func @main() {\n  call «@mid»() : () -> ()\n  scf.if %c {\n    func.call «@mid»(\n  }\n}\n"
        "func.func @mid() {\n  gpu.la¦unch_func @kernels::«@leaf»\n}\n"
        "gpu.module @kernels {\n  gpu.func @leaf() {}\n}"
    )
    [item] = document.request_at_cursor("textDocument/prepareCallHierarchy")
    assert item["name"] == "mid"
    callers = shared_server.request("callHierarchy/incomingCalls", {"item": item})
    assert [(call["from"]["name"], call["fromRanges"]) for call in callers] == [("main", document.ranges[:2])]
    callees = shared_server.request("callHierarchy/outgoingCalls", {"item": item})
    assert [(call["to"]["name"], call["fromRanges"]) for call in callees] == [("leaf", document.ranges[2:])]


def find_terminator_operands(text):
    """Returns the index in `text` of the first operand of each return or yield op."""
    return [match.start(1) for match in re.finditer(r"^ *[\w.]*(?:return|yield) (%[\w$.-]+)", text, re.M)]


@pytest.mark.parametrize("project", ["cases", "stablehlo", "xdsl", "scalehls"])
def test_definition_is_stable_under_file_truncation(server, project):
    """Checks that a terminator operand resolves to the same definition when the file is truncated after it."""
    files = sorted(CASES.glob("loops/*.mlir")) if project == "cases" else find_corpus_files(f"{project}/**/*.mlir")
    if not files:
        pytest.skip("MLIRD_CORPUS is not set")
    rng = random.Random(1)
    checked_count, failures = 0, []
    for path in files:
        text = path.read_text(errors="replace")
        if not (uses := find_terminator_operands(text)) or len(text) > 100_000:
            continue
        use = rng.choice(uses)
        name = re.match(r"%[\w$.-]+", text[use:])[0]
        document = server.open_file(path)
        position = document.get_position(use)
        full_result = document.request("textDocument/definition", position=position)
        document.edit(use + len(name), len(text), "")
        truncated_result = document.request("textDocument/definition", position=position)
        checked_count += 1
        if not (full_result and full_result == truncated_result and document.get_range_text(full_result[0]["range"]) == name):
            failures.append((str(path), position["line"] + 1))
        else:
            assert convert_position_to_index(text, full_result[0]["range"]["start"]) < use
        assert document.request("textDocument/documentSymbol"), path
        document.close()
    assert checked_count > 10 and failures == []
