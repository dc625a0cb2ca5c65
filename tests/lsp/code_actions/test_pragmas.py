"""Tests the Vitis lints, the lower bound on the initiation interval, and the actions that insert pragmas."""

import re

import pytest

from support.cli import run_mlird
from support.paths import ROOT, find_corpus_files

ARRAY = "!emithls.array<64xi32>"
STREAM = "!emithls.stream<i32>"


def make_read(index, name):
    return f"%{name} = emithls.array.read %a[{index}] : {ARRAY} -> i32"


def make_write(index):
    return f"emithls.array.write %x, %a[{index}] : i32 -> {ARRAY}"


def make_tap_loop(count, body=make_read("%at", "v"), operation="add %i, %k"):
    return f"emithls.for %k = 0 to {count} step 1 {{\n %at = emithls.arith.{operation} : index\n {body}\n }}"


def make_partition_pragma(options):
    return f"emithls.pragma.array_partition variable=%a({ARRAY}) {options}"


def make_storage_pragma(kind):
    return f"emithls.pragma.bind_storage variable=%a({ARRAY}) type={kind} impl=bram"


def make_pipelined_function(body, pragmas="", interval=1):
    return f"""emithls.func @f(%a: {ARRAY}, %s: {STREAM}, %x: i32, %n: index, %c: i1) {{
  {pragmas}
  %two = emithls.variable as const index = 2
  emithls.for %i = 0 to 8 step 1 {{
    emithls.pragma.pipeline II={interval}
    {body}
  }}
}}
"""


def get_hls_warnings(document):
    assert document.get_errors() == []
    return [diagnostic for diagnostic in document.wait_for_diagnostics() if diagnostic["code"].startswith("hls-")]


def get_interval_bounds(document):
    labels = [hint["label"] for hint in document.request("textDocument/inlayHint", range=document.get_range())]
    return [int(re.search(r"\d+", label)[0]) for label in labels if "lower bound" in label]


INTERVALS = {
    "two reads share the ports": (make_pipelined_function(make_tap_loop(2)), 1),
    "eight reads": (make_pipelined_function(make_tap_loop(8)), 4),
    "one element is read once": (make_pipelined_function(make_tap_loop(8, make_read("%i", "v"))), 1),
    "a read of what was written is forwarded": (make_pipelined_function(make_tap_loop(2, make_write("%at") + "\n" + make_read("%at", "v"))), 1),
    "read, then write": (make_pipelined_function(make_tap_loop(2, make_read("%at", "v") + "\n" + make_write("%at"))), 2),
    "one port": (make_pipelined_function(make_tap_loop(3), make_storage_pragma("ram_1p")), 3),
    "one port writes": (make_pipelined_function(make_tap_loop(2, make_write("%at")), make_storage_pragma("ram_2p")), 2),
    "cyclic banks": (make_pipelined_function(make_tap_loop(8), make_partition_pragma("type=cyclic factor=2 dim=1")), 2),
    "a stride that stays in one bank": (
        make_pipelined_function(make_tap_loop(8, operation="mul %k, %two"), make_partition_pragma("type=cyclic factor=2 dim=1")),
        4,
    ),
    "a block holds neighbours": (make_pipelined_function(make_tap_loop(8, make_read("%k", "v")), make_partition_pragma("type=block factor=4 dim=1")), 4),
    "registers": (make_pipelined_function(make_tap_loop(8), make_partition_pragma("type=complete")), 1),
    "an unroll factor": (make_pipelined_function("emithls.pragma.unroll factor=8\n" + make_read("%i", "v")), 4),
    "branches exclude each other": (
        make_pipelined_function(f"emithls.if %c {{\n {make_tap_loop(2)}\n }} else {{\n {make_tap_loop(2, make_read('%k', 'v'))}\n }}"),
        1,
    ),
    "a branch that unrolling decides": (
        make_pipelined_function(make_tap_loop(8, f"%in = emithls.arith.cmp lt, %k, %two : index\n emithls.if %in {{\n {make_read('%at', 'v')}\n }}")),
        1,
    ),
    "a stream gives one value a cycle": (make_pipelined_function(make_tap_loop(3, f"%v = emithls.stream.read %s : {STREAM} -> i32")), 3),
}


@pytest.mark.parametrize("name", INTERVALS)
def test_inlay_hint_reports_minimum_initiation_interval(shared_server, name):
    text, interval = INTERVALS[name]
    document = shared_server.open(text)
    assert get_interval_bounds(document) == [interval]
    assert [diagnostic["code"] for diagnostic in get_hls_warnings(document)] == ["hls-memory-ports"] * (interval > 1)


@pytest.mark.parametrize("name", [name for name, (_, interval) in INTERVALS.items() if interval > 1 and "stream" not in name])
def test_partition_fix_achieves_requested_interval(shared_server, name):
    document = shared_server.open(INTERVALS[name][0])
    [warning] = get_hls_warnings(document)
    assert "%a" in warning["message"]
    context = {"diagnostics": [warning], "only": ["quickfix"]}
    [fix] = document.request("textDocument/codeAction", range=warning["range"], context=context)
    assert document.apply(shared_server.request("codeAction/resolve", fix)["edit"]).count("array_partition") == 1
    assert get_interval_bounds(document) == [1] and get_hls_warnings(document) == []


def test_achievable_interval_has_no_warning(shared_server):
    assert get_hls_warnings(shared_server.open(make_pipelined_function(make_tap_loop(8), interval=4))) == []


DYNAMIC_LOOP = "emithls.dynamic_for %j = %two to %n step %two : index {\n BODY\n }"
TASKS = "\n".join(
    f"emithls.func @{name}(%p: {kind}, %x: i32, %i: index) {{\n  {body}\n}}"
    for name, kind, body in [
        ("put", STREAM, f"emithls.stream.write %x to %p : i32 -> {STREAM}"),
        ("get", STREAM, f"%v = emithls.stream.read %p : {STREAM} -> i32"),
        ("fill", ARRAY, f"emithls.array.write %x, %p[%i] : i32 -> {ARRAY}"),
        ("scan", ARRAY, f"%v = emithls.array.read %p[%i] : {ARRAY} -> i32"),
    ]
)


def make_dataflow_function(*statements):
    def format_statement(statement):
        if " " in statement:
            return statement
        value, kind = ("%s", STREAM) if statement in ("put", "get") else ("%a", ARRAY)
        return f"emithls.call @{statement}({value}, %x, %i) : ({kind}, i32, index) -> ()"

    body = "\n".join(map(format_statement, statements))
    return f"""{TASKS}
emithls.func @top(%x: i32, %i: index, %c: i1) {{
  %s = emithls.variable as {STREAM}
  %a = emithls.variable as {ARRAY}
  emithls.pragma.dataflow {{\n{body}\n  }}
}}
"""


RULES = {
    "a pipeline over run-time bounds": (make_pipelined_function(DYNAMIC_LOOP.replace("BODY", make_write("%j"))), "the loop over %j has no constant"),
    "a full unroll of run-time bounds": (
        make_pipelined_function(DYNAMIC_LOOP.replace("BODY", "emithls.pragma.unroll")).replace("emithls.pragma.pipeline II=1", ""),
        "can't be unrolled fully",
    ),
    "a partitioned port": (make_pipelined_function("", "emithls.top_interface\n" + make_partition_pragma("type=complete")), "%a is a top-level m_axi"),
    "storage for a port": (make_pipelined_function("", "emithls.top_interface\n" + make_storage_pragma("ram_1p")), "INTERFACE"),
    "recursion": ("emithls.func @f() {\n  emithls.call @f() : () -> ()\n}", "recursion"),
    "dynamic allocation": (make_pipelined_function("%m = memref.alloc(%n) : memref<?xi32>"), "the size of %m"),
    "two writers": (make_dataflow_function("put", "put", "get"), "@put writes %s after @put did"),
    "two readers": (make_dataflow_function("fill", "scan", "scan"), "@scan reads %a after @scan did"),
    "the reader first": (make_dataflow_function("scan", "fill"), "the writer comes first"),
    "a branch in dataflow": (make_dataflow_function("emithls.if %c {}"), "only variables and calls"),
    "valid dataflow": (make_dataflow_function("put", "fill", "get", "scan"), None),
    "feedback through a stream": (make_dataflow_function("get", "put"), None),
}


@pytest.mark.parametrize("name", RULES)
def test_vitis_lint_reports_violation(shared_server, name):
    text, message = RULES[name]
    actual = get_hls_warnings(shared_server.open(text))
    assert len(actual) == bool(message)
    assert all(message in warning["message"] and warning["severity"] == 2 for warning in actual)


def test_dataflow_lint_reruns_after_task_edit(shared_server):
    document = shared_server.open(make_dataflow_function("put", "get"))
    assert get_hls_warnings(document) == []
    document.replace(f"%v = emithls.stream.read %p : {STREAM} -> i32", f"emithls.stream.write %x to %p : i32 -> {STREAM}")
    assert [warning["code"] for warning in get_hls_warnings(document)] == ["hls-dataflow"]


@pytest.mark.parametrize(
    "arguments, line",
    [
        ("add-pipeline --at 4", "    emithls.pragma.pipeline II=1 style=flp"),
        ("add-unroll --at 4", "    emithls.pragma.unroll"),
        ("add-unroll-by --factor 3 --at 4", "    emithls.pragma.unroll factor=3"),
        ("add-partition --factor 8 --at 6", "  " + make_partition_pragma("type=cyclic factor=8 dim=1")),
        ("add-partition --factor 64 --at 6", "  " + make_partition_pragma("type=complete dim=1")),
    ],
)
def test_pragma_action_inserts_one_line(arguments, line):
    text = make_pipelined_function(make_read("%i", "v")).replace("emithls.pragma.pipeline II=1", "// Read it.")
    lines = run_mlird("fix", "-", "--action", *arguments.split(), stdin=text).stdout.splitlines()
    lines.remove(line)
    assert lines == text.splitlines()


def test_partition_rejects_top_level_port():
    result = run_mlird("fix", "-", "--action", "partition-for-pipeline", stdin=make_pipelined_function(make_tap_loop(8), "emithls.top_interface"))
    assert result.returncode == 1 and "%a is a top-level m_axi port" in result.stderr
    report = run_mlird("check", "-", stdin=make_pipelined_function(make_tap_loop(8), "emithls.top_interface")).stdout
    assert "hls-memory-ports" in report and "partition-for-pipeline" not in report


@pytest.mark.parametrize("path", find_corpus_files("laksa/*.mlir"), ids=str)
def test_corpus_designs_have_no_hls_warnings(shared_server, path):
    assert [diagnostic for diagnostic in get_hls_warnings(shared_server.open_file(path)) if diagnostic["severity"] == 2] == []


def test_documented_example_matches_fix_output():
    example, added_pragma = re.findall(r"```mlir\n(.*?)```", (ROOT / "docs" / "pragmas.md").read_text(), re.S)
    first_line, _, remaining_lines = example.partition("\n")
    assert run_mlird("fix", "-", "--action", "partition-for-pipeline", stdin=example).stdout == f"{first_line}\n{added_pragma}{remaining_lines}"
