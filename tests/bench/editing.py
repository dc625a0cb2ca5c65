"""Times opening and editing each workload in mlird and in mlir-lsp-server."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench import workloads
from bench.client import Client, expect
from bench.document import Document, get_error_lines
from bench.report import Options, Results, Samples, format_ratio, format_target_status, print_table
from bench.scenarios import EXTENDED_SCENARIOS, MAIN_SCENARIOS, Editor, Scenario, get_start_lines
from bench.workloads import Workload
from support.paths import get_llvm_tool

DEFINITION, DIAGNOSTICS = OPENING = ("open to first definition", "open to complete diagnostics")
START = "start the server, to complete diagnostics"
MEMORY = "memory, all processes"
LARGE = ("functions", "model", "weights")

# The target speedup over mlir-lsp-server for each workload in LARGE.
SPEEDUPS = {
    "edit that makes an error": (50, 50, 50),
    "edit that fixes it": (50, 50, 50),
    "edit, then hover": (50, 50, 50),
    "completion": (10, 10, 10),
    DEFINITION: (5, 5, 2),
    DIAGNOSTICS: (1.5, 1, 1.5),
}


def measure_open(server: Path, workload: Workload) -> Samples:
    with Client([server]) as client:
        client.wait_until_idle()
        editor = Editor(Document(client, workload.lines), workload)
        request = client.queue_request(
            "textDocument/definition", editor.document.create_params(position=editor.get_use_position())
        )
        start = client.send()
        response, published = client.wait_for_response(request), editor.document.wait_for_diagnostics()
        expect(
            get_start_lines(response.message["result"]) == {workload.site_line - 1},
            "expected the definition on the line of %probe",
        )
        expect(not get_error_lines(published), "unexpected errors in a valid document")
        yield DEFINITION, response.timestamp - start
        yield DIAGNOSTICS, published.timestamp - start


def measure_startup(server: Path, workload: Workload) -> Samples:
    with Client([server]) as client:
        document = Document(client, workload.lines)
        client.send()
        published = document.wait_for_diagnostics()
        expect(not get_error_lines(published), "unexpected errors in a valid document")
        yield START, published.timestamp - client.launch_time


def run_scenarios(
    results: Results, server: Path, workload: Workload, scenarios: list[Scenario], is_stock: bool
) -> None:
    """Runs `scenarios` on one server, which restarts after a failure because the document state is then unknown."""
    with ExitStack() as stack:
        editors: list[Editor] = []

        def run_once(scenario: Scenario) -> Samples:
            if not editors:
                editors.append(
                    Editor(Document(stack.enter_context(Client([server])), workload.lines), workload, is_stock)
                )
                editors[0].expect_no_errors()
                editors[0].document.client.wait_until_idle()
            if not is_stock or editors[0].document.client.capabilities.get(scenario.required_capability):
                yield from scenario.run(editors[0])

        for scenario in scenarios:
            if not results.measure(scenario.rows, partial(run_once, scenario), scenario.repetitions):
                stack.close()
                editors.clear()


def measure_memory(editor: Editor) -> Samples:
    editor.document.client.wait_until_idle()
    yield MEMORY, editor.document.client.measure_memory_mb()


def measure(options: Options, workload: Workload, scenarios: list[Scenario], is_stock: bool) -> Results:
    server = get_llvm_tool("mlir-lsp-server") if is_stock else options.server
    results = Results(options, f"{server.name}, {workload.name}")
    if is_stock and not options.stock:
        return results
    results.measure(OPENING, lambda: measure_open(server, workload))
    if workload.name == "small":
        results.measure([START], lambda: measure_startup(server, workload))
    run_scenarios(results, server, workload, scenarios, is_stock)
    return results


def format_target(options: Options, workload: Workload, row: str, mlird: float | None, stock: float | None) -> str:
    if mlird and options.scale >= 10 and workload.name in LARGE and row.startswith("edit that"):
        return format_target_status("under 20 ms", mlird < 0.020)
    if not mlird or not stock:
        return ""
    if workload.name == "small" and row not in (MEMORY, START):
        return format_target_status("within 2 ms", mlird <= stock + 0.002)
    if workload.name in LARGE and row == MEMORY:
        return format_target_status("at most 1.25 times", mlird <= 1.25 * stock)
    if workload.name in LARGE and row in SPEEDUPS:
        speedup = SPEEDUPS[row][LARGE.index(workload.name)]
        return format_target_status(f"{speedup}x", stock / mlird >= speedup)
    return ""


def generate_selected_workloads(options: Options) -> Iterator[Workload]:
    for name in options.workload_names:
        if name == "corpus":
            yield from workloads.load_largest_corpus_files(3 if options.thorough else 2)
        else:
            yield Workload(name, workloads.GENERATORS[name](options.scale))


def run_benchmarks(options: Options) -> None:
    for workload in generate_selected_workloads(options):
        run_extended = options.thorough or options.rows.pattern or workload.name in (*LARGE, "small")
        scenarios = [
            *MAIN_SCENARIOS,
            Scenario((MEMORY,), measure_memory, repetitions=1),
            *(EXTENDED_SCENARIOS if run_extended else []),
        ]
        mlird, stock = (measure(options, workload, scenarios, is_stock) for is_stock in (False, True))
        rows = [*OPENING, START, *(row for scenario in scenarios for row in scenario.rows)]
        table = [
            [
                row,
                stock.format_cell(row),
                mlird.format_cell(row),
                mlird.format_cell(row, max),
                format_ratio(stock.get_median(row), mlird.get_median(row)),
            ]
            + [format_target(options, workload, row, mlird.get_median(row), stock.get_median(row))]
            for row in rows
            if mlird.has_row(row)
        ]
        size = f"{len(workload.lines):,} lines, {sum(len(line) + 1 for line in workload.lines) / 1e6:.2f} MB"
        print_table(f"{workload.name}: {size}", ["Step", "Stock", "mlird", "mlird maximum", "Ratio", "Target"], table)
