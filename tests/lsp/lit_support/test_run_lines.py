"""Tests the code lenses on RUN lines."""

import pytest

from support.lsp import Client

TEST = """\
// RUN: mlir-opt %s -split-input-file \\
// RUN:   -canonicalize="top-down=true" -cse | FileCheck %s
// CHECK-LABEL: @first
// CHECK-NEXT: arith.constant 3
func.func @first() -> i32 {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %c = arith.addi %a, %b : i32
  return %c : i32
}
// -----
func.func @second() {
  %unused = ¦arith.constant 1 : i32
  return
}
"""


@pytest.fixture(scope="module")
def trusted_server():
    with Client("--trust") as client:
        yield client


def get_lens_commands(document, title):
    return [lens["command"] for lens in document.request("textDocument/codeLens") if lens["command"]["title"] == title]


def execute_run_line(document, index=0):
    return document.client.request("workspace/executeCommand", get_lens_commands(document, "Run")[index])


def test_filecheck_failure_is_reported_on_check_line(trusted_server, tmp_path):
    document = trusted_server.open(TEST, tmp_path / "never $(saved) it's.mlir")
    assert execute_run_line(document) == {"passed": True, "output": ""}
    document.replace("constant 3", "constant 4")
    document.wait_for_diagnostics()
    result = execute_run_line(document)
    assert not result["passed"] and "possible intended match" in result["output"]
    (error,) = document.get_errors()
    assert (error["code"], document.get_range_text(error["range"])) == ("lit-run", "arith.constant 4")
    assert error["message"] == "CHECK-NEXT: expected string not found in input"
    assert list(tmp_path.iterdir()) == []


def test_run_line_expands_substitutions_and_runs_earlier_lines(trusted_server, tmp_path):
    (tmp_path / "beside.txt").write_text("100%\n")
    text = """\
// DEFINE: %{copy} = cp %S/beside.txt %t
// RUN: %{copy}
// RUN: false
// RUN: grep -x "100%%" "%t" && not grep -q nothing '%t' && grep -c DEFINE %s
// RUN: no-such-tool %s | cat
"""
    document = trusted_server.open(text, tmp_path / "a b.mlir")
    document.wait_for_diagnostics()
    assert execute_run_line(document, 2) == {"passed": True, "output": "100%\n2\n"}
    assert not execute_run_line(document, 3)["passed"]
    (error,) = document.get_errors()
    assert error["range"]["start"]["line"] == 4 and "no-such-tool: command not found" in error["message"]


@pytest.mark.parametrize(
    "script, output",
    [
        ("echo %if cuda %{ a %} %else %{ b %} c", "a c\n"),
        ("%if system-windows || !cuda %{ echo a %} %else %{ echo %if system-linux %{ b %} %}", "b\n"),
        ("%if system-darwin %{ false %}", ""),
    ],
)
def test_run_line_evaluates_conditionals(trusted_server, script, output):
    assert execute_run_line(trusted_server.open(f"// RUN: {script}\n")) == {"passed": True, "output": output}


def test_pipeline_lens_previews_chunk_at_cursor(shared_server):
    document = shared_server.open(TEST)
    (lens,) = get_lens_commands(document, "Preview pipeline")
    assert lens["arguments"][0]["pipeline"] == "canonicalize{top-down=true},cse"
    preview = shared_server.request("mlird/preview", {**lens["arguments"][0], "position": document.cursors[0]})
    assert preview["text"] == "module {\n  func.func @second() {\n    return\n  }\n}\n\n"


def test_pipeline_lens_concatenates_piped_commands(shared_server):
    line = "// RUN: mlir-opt %s -p 'builtin.module(func.func(cse))' 2>&1 | mlir-opt --inline -o %t\n"
    document = shared_server.open(line + "// RUN: mlir-opt %s\n")
    assert [lens["arguments"][0]["pipeline"] for lens in get_lens_commands(document, "Preview pipeline")] == ["func.func(cse),inline"]


def test_shutdown_terminates_run_line_and_removes_temporary_files(tmp_path):
    with Client("--trust", env={"TMPDIR": str(tmp_path)}) as server:
        document = server.open("// RUN: touch %t; sleep 1000\n")
        server.start_request("workspace/executeCommand", get_lens_commands(document, "Run")[0])
        while not list(tmp_path.glob("*/*.tmp")):
            get_lens_commands(document, "Run")
        server.request("shutdown")
        server.notify("exit")
        assert server.process.wait(120) == 0
    assert list(tmp_path.iterdir()) == []
