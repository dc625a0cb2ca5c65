"""Times the remaining requests, actions and previews on a 200-line function, alone and inside 100,000 lines."""

from bench import workloads
from bench.client import Json, expect
from bench.editing import run_scenarios
from bench.report import Options, Results, Samples, format_target_status, print_table
from bench.scenarios import (
    Check,
    Editor,
    Params,
    Scenario,
    get_empty_params,
    get_position_params,
    get_viewport_params,
    is_list,
    is_nonempty,
    is_probe_and_use,
)

# Maps each target to a substring expected in its output.
TARGETS = {
    "hls": "void kernel(",
    "emithls": "emithls.func",
    "spirv": "spirv.module",
    "spirv-asm": "OpEntryPoint",
    "spirv-binary": "AwIjB",
    "glsl": "#version",
    "llvm-ir": "define ",
}
# Maps each action to the header of the op near `%site` that it is applied to.
ACTIONS = {
    "hoist-if": "scf.if",
    "hoist-invariants": "affine.for %j",
    "unroll-by": "affine.for %j",
    "peel-first": "affine.for %j",
    "peel-last": "affine.for %j",
    "collapse-loops": "affine.for %i",
    "interchange-loops": "affine.for %i",
    "tile-loops": "affine.for %i",
}
LATENCY_TARGETS_MS = {"list actions": 5, "resolve": 20, "preview hls": 20, "preview spirv": 30}
PIPELINE = "lower-affine,canonicalize,cse"
INDENTATION = {"options": {"tabSize": 2, "insertSpaces": True}}
WITH_DEFINITION = {"includeDeclaration": True}


def request_after_edit(editor: Editor, method: str, params: Json) -> tuple[float, Json]:
    """Edits the document to invalidate caches, then sends `method`. Returns the latency and the result."""
    editor.edit_site()
    editor.expect_no_errors()
    return editor.document.request(method, **params)


def create_request_scenario(row: str, method: str, params: Params, is_expected: Check) -> Scenario:
    def run(editor: Editor) -> Samples:
        seconds, result = request_after_edit(editor, method, params(editor))
        expect(is_expected(editor, result), f"unexpected result: {str(result)[:300]}")
        yield row, seconds

    return Scenario((row,), run)


def list_actions(editor: Editor, header: str) -> tuple[float, Json]:
    site = editor.workload.site_line
    line = next(line for line in range(site - 8, site + 8) if header in editor.workload.lines[line])
    position = editor.document.find_position(line, header)
    return request_after_edit(
        editor,
        "textDocument/codeAction",
        {"range": {"start": position, "end": position}, "context": {"diagnostics": []}},
    )


def measure_list_actions(editor: Editor) -> Samples:
    seconds, actions = list_actions(editor, "affine.for %i")
    expect(any("disabled" not in action for action in actions), "expected an enabled action")
    yield "list actions", seconds


def create_resolve_scenario(name: str, header: str) -> Scenario:
    def run(editor: Editor) -> Samples:
        _, actions = list_actions(editor, header)
        matching_actions = [action for action in actions if action["kind"] == f"refactor.rewrite.{name}"]
        expect(
            matching_actions and "disabled" not in matching_actions[0],
            f"action {name} is not enabled: {matching_actions}",
        )
        expect("edit" not in matching_actions[0], "expected no edit before codeAction/resolve")
        seconds, action = editor.document.client.call("codeAction/resolve", matching_actions[0])
        expect(action.get("edit"), "the resolved action has no edit")
        yield f"resolve {name}", seconds

    return Scenario((f"resolve {name}",), run)


def create_preview_scenario(row: str, view: Json, expected_text: str) -> Scenario:
    return create_request_scenario(
        row,
        "mlird/preview",
        lambda editor: get_position_params(editor) | view,
        lambda _, result: expected_text in result["text"],
    )


def measure_pipeline_steps(editor: Editor) -> Samples:
    seconds, result = request_after_edit(editor, "mlird/steps", get_position_params(editor) | {"pipeline": PIPELINE})
    expect(result["status"] == "ok" and len(result["steps"]) == 4, "expected status ok and 4 steps")
    yield "step through three stages", seconds
    seconds, step = editor.document.client.call("mlird/step", {"run": result["run"], "index": 1})
    expect("scf.for" in step["text"], "the loops are not lowered")
    yield "fetch one step", seconds


def measure_call_hierarchy(editor: Editor) -> Samples:
    position = editor.document.find_position(2, "@f0")
    seconds, items = request_after_edit(editor, "textDocument/prepareCallHierarchy", {"position": position})
    expect(items, "expected a call hierarchy item for @f0")
    extra, calls = editor.document.client.call("callHierarchy/incomingCalls", {"item": items[0]})
    expect(len(calls) == 1, "expected 1 incoming call")
    yield "call hierarchy", seconds + extra


def measure_bytecode_conversion(editor: Editor) -> Samples:
    seconds, result = request_after_edit(editor, "mlir/convertToBytecode", {"uri": editor.document.uri})
    expect(result["output"].startswith("TUzvU"), "expected the bytecode magic number")
    yield "convert to bytecode", seconds


def get_op_params(editor: Editor, offset: int) -> Json:
    return {"position": editor.document.find_position(editor.workload.site_line, "arith.addi", offset)}


def bind_position_params(**extra: Json) -> Params:
    return lambda editor: get_position_params(editor) | extra


def create_substring_check(word: str) -> Check:
    return lambda _, result: word in str(result)


SCENARIOS = [
    create_request_scenario(
        "hover on an op",
        "textDocument/hover",
        lambda editor: get_op_params(editor, 1),
        create_substring_check("addition"),
    ),
    create_request_scenario(
        "complete an op",
        "textDocument/completion",
        lambda editor: get_op_params(editor, 6),
        create_substring_check("addi"),
    ),
    create_request_scenario(
        "signature help", "textDocument/signatureHelp", get_position_params, create_substring_check("addi")
    ),
    create_request_scenario("definition", "textDocument/definition", get_position_params, is_nonempty),
    create_request_scenario(
        "references", "textDocument/references", bind_position_params(context=WITH_DEFINITION), is_probe_and_use
    ),
    create_request_scenario("prepare rename", "textDocument/prepareRename", get_position_params, is_nonempty),
    create_request_scenario(
        "rename", "textDocument/rename", bind_position_params(newName="%renamed"), create_substring_check("renamed")
    ),
    create_request_scenario(
        "selection ranges",
        "textDocument/selectionRange",
        lambda editor: {"positions": [editor.get_use_position()]},
        is_nonempty,
    ),
    create_request_scenario(
        "workspace symbols", "workspace/symbol", lambda _: {"query": "kernel"}, create_substring_check("kernel")
    ),
    Scenario(("call hierarchy",), measure_call_hierarchy),
    create_request_scenario(
        "format a range",
        "textDocument/rangeFormatting",
        lambda editor: get_viewport_params(editor) | INDENTATION,
        is_list,
    ),
    create_request_scenario("format the file", "textDocument/formatting", lambda _: INDENTATION, is_list),
    Scenario(("list actions",), measure_list_actions),
    *(create_resolve_scenario(name, header) for name, header in ACTIONS.items()),
    *(
        create_preview_scenario(f"preview {name}", {"target": name}, expected_text)
        for name, expected_text in TARGETS.items()
    ),
    create_preview_scenario("preview three stages", {"pipeline": PIPELINE}, "scf.for"),
    Scenario(("step through three stages", "fetch one step"), measure_pipeline_steps),
    create_request_scenario("list stages", "mlird/stages", get_empty_params, create_substring_check("canonicalize")),
    Scenario(("convert to bytecode",), measure_bytecode_conversion),
]


def format_target(row: str, seconds: float | None) -> str:
    limits = [limit for start, limit in LATENCY_TARGETS_MS.items() if row.startswith(start)]
    return format_target_status(f"under {limits[0]} ms", seconds * 1000 < limits[0]) if limits and seconds else ""


def run_benchmarks(options: Options) -> None:
    files = [workloads.generate_kernel(2), workloads.generate_kernel(workloads.scale_count(5000, options.scale))]
    small, large = results = [Results(options, f"{len(workload.lines):,} lines") for workload in files]
    for workload, result in zip(files, results):
        run_scenarios(result, options.server, workload, SCENARIOS, is_stock=False)
    rows = [row for scenario in SCENARIOS for row in scenario.rows if large.has_row(row)]
    print_table(
        "Requests on a 200-line function",
        ["Request", *(f"In {len(workload.lines):,} lines" for workload in files), "Target"],
        [
            [row, small.format_cell(row), large.format_cell(row), format_target(row, large.get_median(row))]
            for row in rows
        ],
    )
