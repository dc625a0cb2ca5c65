"""Defines the editing scenarios. Every response is validated.

Each repetition leaves the document valid. Each timed edit produces unique text, so that no cached result applies.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from bench.client import Json, expect
from bench.document import Document, make_range
from bench.report import Samples
from bench.workloads import Workload


@dataclass
class Editor:
    document: Document
    workload: Workload
    is_stock: bool = False

    def edit_site(self, old: str = "", new: str = "") -> None:
        """Resets the `%site` line, with a unique attribute value and with `old` replaced by `new`."""
        line = self.workload.lines[self.workload.site_line].replace(
            " : i32", f" {{tag = {next(self.document.serial)}}} : i32"
        )
        self.document.set_line(self.workload.site_line, line.replace(old, new))

    def expect_no_errors(self) -> float:
        seconds, errors = self.document.check()
        expect(not errors, f"errors on lines {errors[:5]} of a valid text")
        return seconds

    def expect_error(self, line: int | None = None) -> float:
        seconds, errors = self.document.check()
        expect(
            errors if line is None else line in errors,
            f"the expected error is missing; errors are on lines {errors[:5]}",
        )
        return seconds

    def get_use_position(self, offset: int = 3) -> Json:
        return self.document.find_position(self.workload.site_line, ", %probe", offset)

    def get_viewport(self) -> Json:
        return make_range(
            max(0, self.workload.site_line - 30), 0, min(self.workload.site_line + 30, len(self.document.lines) - 1), 0
        )


Params = Callable[[Editor], Json]
Check = Callable[[Editor, Json], object]


@dataclass
class Scenario:
    rows: tuple[str, ...]
    run: Callable[[Editor], Samples]
    # The server capability that the scenario requires.
    required_capability: str = "textDocumentSync"
    repetitions: int = 0


def measure_error_and_fix(editor: Editor) -> Samples:
    editor.edit_site(", %probe", ", %missing")
    yield "edit that makes an error", editor.expect_error(editor.workload.site_line)
    editor.edit_site()
    yield "edit that fixes it", editor.expect_no_errors()


def measure_type_error(editor: Editor) -> Samples:
    editor.edit_site(": i32", ": i64")
    yield "edit that makes a type error", editor.expect_error(editor.workload.site_line)
    editor.edit_site()
    editor.expect_no_errors()


def measure_completion(editor: Editor) -> Samples:
    seconds, result = editor.document.request("textDocument/completion", position=editor.get_use_position())
    items = result["items"] if isinstance(result, dict) else result or []
    expect(any(item["label"].lstrip("%") == "probe" for item in items), "expected %probe among the completion items")
    yield "completion", seconds


def measure_insert_and_delete(
    editor: Editor, text: str, check_insertion: Callable[[], float], rows: tuple[str, str]
) -> Samples:
    line = editor.workload.site_line + 1
    editor.document.insert_line(line, f"    {text} // {next(editor.document.serial)}")
    yield rows[0], check_insertion()
    editor.edit_site()
    editor.document.check()
    editor.document.delete_line(line)
    yield rows[1], editor.expect_no_errors()


LINES = ("insert a line", "delete a line")
BRACE = ("open a brace", "delete the brace")


def measure_typing(editor: Editor) -> Samples:
    line, text = editor.workload.site_line + 1, "    %typed = arith.muli %site, %probe : i32"
    editor.document.insert_line(line, text[:4])
    editor.document.check()
    # Sample every eighth character for mlir-lsp-server: its latency is constant, and a full run takes minutes.
    for length in range(5, len(text), 8 if editor.is_stock else 1):
        editor.document.set_line(line, text[:length])
        yield "type a new op, each character", editor.expect_error()
    editor.document.set_line(line, text)
    yield "type a new op, each character", editor.expect_no_errors()
    editor.document.delete_line(line)
    editor.expect_no_errors()


def measure_signature_change(editor: Editor) -> Samples:
    line = editor.workload.signature_line
    old = editor.workload.lines[line]
    callee = re.findall(r"@[\w$.]+\(", old)[0]
    callers = [index for index, text in enumerate(editor.workload.lines) if f"call {callee}" in text[:100]]
    separator = "" if callee + ")" in old else ", "
    editor.document.set_line(line, old.replace(callee, f"{callee}%extra{next(editor.document.serial)}: i8{separator}"))
    yield "change a signature", editor.expect_error(callers[0]) if callers else editor.expect_no_errors()
    editor.document.set_line(line, old)
    editor.expect_no_errors()


def measure_alias_change(editor: Editor) -> Samples:
    for line in [index for index, text in enumerate(editor.workload.lines) if text.startswith("#note = ")]:
        editor.document.set_line(line, f"#note = {next(editor.document.serial)} : i32")
        yield "change an alias", editor.expect_no_errors()


def measure_token_delta(editor: Editor) -> Samples:
    _, before = editor.document.request("textDocument/semanticTokens/full")
    editor.edit_site()
    method = "textDocument/semanticTokens/full/delta"
    seconds, result = editor.document.request(method, previousResultId=before["resultId"])
    editor.expect_no_errors()
    expect(result.get("edits"), "the token delta has no edits")
    yield "edit, then changed tokens", seconds


def create_edit_scenario(row: str, method: str, params: Params, is_expected: Check) -> Scenario:
    """Returns a scenario that sends an edit immediately followed by the request `method`."""

    def run(editor: Editor) -> Samples:
        editor.edit_site()
        seconds, result = editor.document.request(f"textDocument/{method}", **params(editor))
        editor.expect_no_errors()
        expect(is_expected(editor, result), f"unexpected result: {str(result)[:200]}")
        yield row, seconds

    return Scenario((row,), run, method.split("/")[0] + "Provider")


def get_position_params(editor: Editor) -> Json:
    return {"position": editor.get_use_position()}


def get_viewport_params(editor: Editor) -> Json:
    return {"range": editor.get_viewport()}


def get_empty_params(editor: Editor) -> Json:
    return {}


def get_code_action_params(editor: Editor) -> Json:
    return {
        "range": {"start": editor.get_use_position(), "end": editor.get_use_position()},
        "context": {"diagnostics": []},
    }


def get_start_lines(result: Json) -> set[int]:
    return {entry["range"]["start"]["line"] for entry in (result if isinstance(result, list) else [result]) if entry}


def is_probe_and_use(editor: Editor, result: Json) -> bool:
    return get_start_lines(result) == {editor.workload.site_line - 1, editor.workload.site_line}


def has_tokens(editor: Editor, result: Json) -> bool:
    return bool(result and result["data"])


def is_list(editor: Editor, result: Json) -> bool:
    return isinstance(result, list)


def is_nonempty(editor: Editor, result: Json) -> bool:
    return bool(result)


MAIN_SCENARIOS = [
    Scenario(("edit that makes an error", "edit that fixes it"), measure_error_and_fix),
    create_edit_scenario(
        "edit, then hover",
        "hover",
        get_position_params,
        lambda _, result: result and "i32" in result["contents"]["value"],
    ),
    Scenario(("completion",), measure_completion),
]

EXTENDED_SCENARIOS = [
    Scenario(("edit that makes a type error",), measure_type_error),
    Scenario(
        LINES,
        lambda editor: measure_insert_and_delete(
            editor, "%new = arith.muli %site, %probe : i32", editor.expect_no_errors, LINES
        ),
    ),
    Scenario(("type a new op, each character",), measure_typing, repetitions=1),
    Scenario(("change a signature",), measure_signature_change),
    Scenario(("change an alias",), measure_alias_change),
    Scenario(
        BRACE, lambda editor: measure_insert_and_delete(editor, "scf.execute_region {", editor.expect_error, BRACE)
    ),
    create_edit_scenario("edit, then tokens in view", "semanticTokens/range", get_viewport_params, has_tokens),
    Scenario(("edit, then changed tokens",), measure_token_delta, "semanticTokensProvider"),
    create_edit_scenario("edit, then all tokens", "semanticTokens/full", get_empty_params, has_tokens),
    create_edit_scenario("edit, then inlay hints", "inlayHint", get_viewport_params, is_list),
    create_edit_scenario("edit, then code actions", "codeAction", get_code_action_params, is_list),
    create_edit_scenario("edit, then highlights", "documentHighlight", get_position_params, is_probe_and_use),
    create_edit_scenario("edit, then folding", "foldingRange", get_empty_params, is_nonempty),
    create_edit_scenario("edit, then outline", "documentSymbol", get_empty_params, is_nonempty),
    create_edit_scenario("edit, then code lenses", "codeLens", get_empty_params, is_nonempty),
]
