"""Tests that the diagnostics of a test follow its RUN lines."""

import pytest

from support.paths import get_llvm_tool
from support.processes import run_process

FUNCTION = "func.func @f() {\n  return\n}\n"
CALLER = "func.func @g() {\n  call @f() : () -> ()\n  return\n}\n"
INVALID = "func.func @h(%a: i32) -> f32 {\n  return %a : i32\n}\n"
EXPECTED = INVALID.replace("  return", "  // expected-error @+1 {{doesn't match}}\n  return")
REDEFINITION = "// expected-error @+1 {{redefinition}}\n" + FUNCTION
NOTE = "// expected-note @+1 {{see existing}}\n"


def get_codes(document):
    return [d.get("code", "error") for d in document.wait_for_diagnostics() if d["severity"] <= 2]


@pytest.mark.parametrize(
    "command, body, passes",
    [
        ("mlir-opt %s", FUNCTION + "// -----\n" + CALLER, True),
        ("mlir-opt %s", FUNCTION + "// -----\n" + FUNCTION, False),
        ("mlir-opt < %s", FUNCTION + "// -----\n" + FUNCTION, False),
        ("mlir-opt %s -split-input-file", FUNCTION + "// -----\n" + CALLER, False),
        ('mlir-opt %s --split-input-file="// ==""==="', FUNCTION + "// =====\n" + FUNCTION, True),
        ('mlir-opt %s --split-input-file="// ==""==="', FUNCTION + "// -----\n" + FUNCTION, False),
        ("mlir-opt %s", EXPECTED, False),
        ("mlir-opt %s -verify-diagnostics", EXPECTED, True),
        ("mlir-opt %s -verify-diagnostics=only-expected", INVALID, True),
        ("not mlir-opt %s", INVALID, True),
        ("mlir-opt %s -verify-diagnostics", FUNCTION + REDEFINITION, False),
        ("mlir-opt %s -verify-diagnostics", NOTE + FUNCTION + REDEFINITION, True),
        ("mlir-opt %s -verify-diagnostics", NOTE + FUNCTION + "// -----\n" + REDEFINITION, True),
    ],
)
def test_errors_agree_with_run_line(shared_server, tmp_path, command, body, passes):
    text = f"// RUN: {command}\n{body}"
    (tmp_path / "a.mlir").write_text(text)
    script = f"PATH={get_llvm_tool('mlir-opt').parent}:$PATH; " + command.replace("%s", "a.mlir")
    assert (run_process(["bash", "-c", script], cwd=tmp_path, capture_output=True).returncode == 0) == passes
    assert get_codes(shared_server.open(text)) == ([] if passes else ["error"])


@pytest.mark.parametrize("run_line", ["", "// RUN: ROUNDTRIP\n", "// RUN: mlir-opt %s %flags\n", "// RUN: python3 run.py %s\n"])
def test_unknown_commands_keep_default_behavior(shared_server, run_line):
    assert get_codes(shared_server.open(run_line + "// CHECK: f\n" + FUNCTION + "// -----\n" + FUNCTION + EXPECTED)) == []


def test_editing_run_line_changes_chunks(shared_server):
    document = shared_server.open("// RUN: mlir-opt %s\n" + FUNCTION + "// -----\n" + FUNCTION)
    assert get_codes(document) == ["error"]
    offset = document.text.index("\n")
    document.edit(offset, offset, " -split-input-file")
    assert get_codes(document) == []


def test_checks_without_filecheck_are_reported_once(shared_server):
    text = "// RUN: mlir-opt %s\n// CHECK-LABEL: @f\n// CHECK-NEXT: return\n" + FUNCTION
    (warning,) = shared_server.open(text).wait_for_diagnostics()
    assert warning["code"] == "check-prefix" and "no RUN line runs FileCheck" in warning["message"]
