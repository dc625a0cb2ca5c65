"""Times extreme inputs at two sizes to check linear scaling, and measures memory over many edits."""

from collections.abc import Callable
from functools import partial

from bench import workloads
from bench.client import Client, expect
from bench.document import Document, get_error_lines
from bench.editing import run_scenarios
from bench.report import Options, Results, Samples, format_ratio, print_table
from bench.scenarios import Editor, Scenario
from bench.workloads import Workload

MEMORY_ROWS = {edits: f"memory after {edits:,} edits" for edits in (0, 1000, 2500, 5000, 7500, 10_000)}


def measure_long_line(client: Client, size: float) -> float:
    line = " ".join(workloads.generate_function("main", round(215_000 * size), False))
    seconds, errors = Document(client, [line]).check()
    expect(not errors, "unexpected errors in a valid document")
    return seconds


def measure_many_errors(client: Client, size: float) -> float:
    count = round(10_000 * size)
    body = [f"  %v{n} = arith.addi %x, %missing{n} : i32" for n in range(10)]
    lines = [line for n in range(count) for line in [f"func.func @f{n}(%x: i32) {{", *body, "  return", "}"]]
    seconds, errors = Document(client, lines).check()
    expect(len(errors) == 10 * count, f"only {len(errors)} errors are reported")
    return seconds


def measure_many_files(client: Client, size: float) -> float:
    documents = [Document(client, workloads.generate_small(1), str(n)) for n in range(round(1000 * size))]
    start = client.send()
    published = [document.wait_for_diagnostics() for document in documents]
    expect(not any(map(get_error_lines, published)), "unexpected errors in a valid document")
    return max(entry.timestamp for entry in published) - start


def measure_large_model(client: Client, size: float) -> float:
    seconds, errors = Document(client, workloads.generate_weights(10 * size)).check()
    expect(not errors, "unexpected errors in a valid document")
    return seconds


def measure_extreme_input(options: Options, row: str, load: Callable[[Client, float], float], size: float) -> Samples:
    with Client([options.server]) as client:
        client.wait_until_idle()
        yield row, load(client, size * options.scale)
        yield f"memory, {row}", client.measure_memory_mb()


def benchmark_extreme_inputs(options: Options) -> None:
    loads = {
        "one 10 MB line": measure_long_line,
        "100,000 errors": measure_many_errors,
        "1,000 open files": measure_many_files,
    }
    if options.thorough or options.rows.pattern:
        loads["a 500 MB model"] = measure_large_model
    tenth, full = Results(options, "a tenth"), Results(options, "whole")
    for row, load in loads.items():
        tenth.measure([row], partial(measure_extreme_input, options, row, load, 0.1), 1)
        full.measure([row], partial(measure_extreme_input, options, row, load, 1), 1)
    print_table(
        "Open to complete diagnostics, on extreme inputs",
        ["Input", "10% size", "Full size", "Growth", "Memory"],
        [
            [
                row,
                tenth.format_cell(row),
                full.format_cell(row),
                format_ratio(full.get_median(row), tenth.get_median(row)),
            ]
            + [full.format_cell(f"memory, {row}")]
            for row in loads
            if full.has_row(row)
        ],
    )


def measure_memory_growth(editor: Editor) -> Samples:
    """Yields memory usage during edits that each create an attribute, which an MLIRContext never frees."""
    for edits in range(max(MEMORY_ROWS) + 1):
        if edits in MEMORY_ROWS:
            editor.document.client.wait_until_idle()
            yield MEMORY_ROWS[edits], editor.document.client.measure_memory_mb()
        editor.edit_site()
        editor.expect_no_errors()


def run_benchmarks(options: Options) -> None:
    benchmark_extreme_inputs(options)
    results, rows = Results(options, "functions"), tuple(MEMORY_ROWS.values())
    workload = Workload("functions", workloads.generate_functions(options.scale))
    run_scenarios(
        results, options.server, workload, [Scenario(rows, measure_memory_growth, repetitions=1)], is_stock=False
    )
    table = [[row, results.format_cell(row)] for row in rows if results.has_row(row)]
    print_table("A long run of edits on functions", ["Step", "mlird"], table)
