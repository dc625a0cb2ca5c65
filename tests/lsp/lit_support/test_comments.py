"""Tests the diagnostics for RUN, CHECK and expected-* comments."""

import json
import random
import re
from pathlib import Path

import pytest

from support.cli import run_mlird
from support.paths import CASES, CORPUS, get_llvm_tool
from support.processes import run_process

LIT_CODES = {"unmet-expectation", "check-directive", "check-variable", "check-prefix", "run-pass"}
VERIFY = "// RUN: mlir-opt %s -split-input-file -verify-diagnostics\n"
INVALID = "func.func @f(%a: i32) -> f32 {{\n  {above}\n  return %a : i32 {beside}\n  {below}\n}}\n"
VALID = INVALID.replace("f32", "i32")
REDEFINITION = "func.func @g() {\n  %a = arith.constant 1 : i32\n  %a = arith.constant 2 : i32\n  return\n}\n"


def make_function(template, above="", beside="", below=""):
    return template.format(above=above, beside=beside, below=below).replace(" \n", "\n")


def get_errors_and_warnings(document):
    return [(d.get("code", "error"), document.get_range_text(d["range"])) for d in document.wait_for_diagnostics() if d["severity"] <= 2]


def is_accepted_by_mlir_opt(text):
    command = [get_llvm_tool("mlir-opt"), "-split-input-file", "-verify-diagnostics"]
    return run_process(command, input=text.encode(), capture_output=True).returncode == 0


@pytest.mark.parametrize(
    "comments",
    [
        {"above": "// expected-error @+1 {{doesn't match}}"},
        {"above": "// expected-error@below{{doesn't match}}"},
        {"above": "// expected-error-re @below {{operand {{[0-9]+}} ('i32') {{.*}} match}}"},
        {"beside": "// expected-error {{doesn't match}}"},
        {"below": "// expected-error @above {{doesn't match}}"},
        {"below": "// expected-error @-1 {{}}"},
        {"above": "// expected-error @+2 {{doesn't match}}"},
        {"above": "// expected-error @below {{doesn't match}}\n"},
        {"above": "// expected-warning @+1 {{doesn't match}}"},
        {"above": "// expected-error @+1 {{something else}}"},
        {"above": "// expected-error @+1 {{operand {{[0-9]+}}}}"},
        {"above": "// expected-error-re @+1 {{operand {{[a-z]+}} (}}"},
    ],
)
def test_expectation_matching_agrees_with_mlir_opt(shared_server, comments):
    text = VERIFY + make_function(INVALID, **comments)
    codes = sorted(code for code, _ in get_errors_and_warnings(shared_server.open(text)))
    if is_accepted_by_mlir_opt(text):
        assert codes == []
    else:
        assert "error" in codes


def test_unexpected_errors_are_reported_unless_parsing_stops_earlier(shared_server):
    expected = make_function(INVALID, above="// expected-error @+1 {{doesn't match}}")
    assert len(shared_server.open(VERIFY + expected + make_function(INVALID).replace("@f", "@h")).get_errors()) == 1
    parse_error = "// expected-error @+1 {{expected non-function type}}\nfunc.func private @p(%a: 3)\n"
    assert is_accepted_by_mlir_opt(parse_error + make_function(INVALID))
    assert get_errors_and_warnings(shared_server.open(VERIFY + parse_error + make_function(INVALID))) == []
    assert len(shared_server.open(VERIFY + parse_error + "// -----\n" + make_function(INVALID)).get_errors()) == 1


@pytest.mark.parametrize(
    "comments, line",
    [
        (["error @below {{expected ']'}}", "error @below {{expected SSA value or integer}}"], "%s = memref.subview %m[0] [2] [1 1] : memref<4xf32> to memref<2xf32>"),
        (["error @below {{redefinition of SSA value '%m'}}", "note @-2 {{previously defined here}}"], "%m = arith.constant 1 : i32"),
    ],
)
def test_expectation_matches_messages_of_full_parse(shared_server, comments, line):
    above = "".join("  // expected-" + comment + "\n" for comment in comments)
    text = "func.func @f(%m: memref<4xf32>) {\n" + above + f"  {line}\n  return %undefined\n}}\n"
    assert is_accepted_by_mlir_opt(text) and get_errors_and_warnings(shared_server.open(VERIFY + text)) == []


@pytest.mark.parametrize(
    "run_lines, is_reported",
    [
        ("", True),
        (VERIFY, True),
        (VERIFY + "// RUN: mlir-opt %s -cse | FileCheck %s\n", True),
        ("// RUN: mlir-opt %s -verify-diagnostics \\\n// RUN:   -canonicalize\n", False),
        ("// RUN: mlir-opt %s -verify-diagnostics -pass-pipeline='builtin.module(cse)'\n", False),
        ("// RUN: acme-opt %s -verify-diagnostics\n", False),
    ],
)
def test_unmet_expectation_is_reported_only_without_passes(shared_server, run_lines, is_reported):
    document = shared_server.open(run_lines + make_function(VALID, above="// expected-remark @+1 {{never}}"))
    assert get_errors_and_warnings(document) == [("unmet-expectation", "expected-remark @+1 {{never}}")] * is_reported


def test_unreachable_expectation_is_reported(shared_server):
    first_error = "// expected-error @+1 {{must be}}\n  %0 = arith.addf %a, %a : i32\n  "
    text = VERIFY + make_function(INVALID, above=first_error + "// expected-error @+1 {{doesn't match}}")
    assert not is_accepted_by_mlir_opt(text)
    assert get_errors_and_warnings(shared_server.open(text)) == [("unmet-expectation", "expected-error @+1 {{doesn't match}}")]


def test_expectation_with_out_of_range_line_is_reported(shared_server):
    document = shared_server.open("// RUN: mlir-opt %s -cse -verify-diagnostics\n// expected-error @+9 {{never}}\n")
    assert "the target line is outside the file" in document.wait_for_diagnostics()[0]["message"]


def test_unknown_dialect_suppresses_unmet_expectation(shared_server):
    assert get_errors_and_warnings(shared_server.open(VERIFY + "// expected-error @+1 {{bad}}\nacme.op\n")) == []
    unknown_op_function = make_function(INVALID, above="// expected-error @+1 {{bad}}\n  acme.op")
    assert get_errors_and_warnings(shared_server.open(VERIFY + unknown_op_function)) == []


@pytest.mark.parametrize("op", ['"acme.op"() : () -> ()', '"nameless"() : () ()'])
def test_expected_unregistered_dialect_error_stops_checking(shared_server, op):
    text = VERIFY + "// expected-error @+1 {{unregistered dialect}}\n" + op + "\n" + make_function(INVALID)
    assert is_accepted_by_mlir_opt(text) and get_errors_and_warnings(shared_server.open(text)) == []


def test_split_file_parts_are_checked_independently(shared_server):
    parts = "//--- lib.c\nvoid f(int *p) { *p = 1; }\n//--- a.mlir\n" + make_function(VALID) + "//--- b.mlir\n" + make_function(INVALID)
    assert get_errors_and_warnings(shared_server.open("// RUN: split-file %s %t\n" + parts)) == [("error", "return")]


@pytest.mark.parametrize("text", [make_function(INVALID), REDEFINITION, REDEFINITION.replace("\n", "\r\n")])
def test_expectation_fix_is_accepted_by_mlir_opt(shared_server, text):
    document = shared_server.open(VERIFY.replace("\n", "\r\n" if "\r" in text else "\n") + text)
    (error,) = document.get_errors()
    actions = document.request("textDocument/codeAction", range=error["range"], context={"diagnostics": [error]})
    (fix,) = [action for action in actions if "expected-*" in action["title"]]
    fixed = document.apply(fix["edit"])
    assert is_accepted_by_mlir_opt(fixed.replace("\r", "")) and get_errors_and_warnings(document) == []
    assert fixed.count("\r") in (0, fixed.count("\n"))


FILECHECK_RUN_LINES = """\
// RUN: mlir-opt %s | FileCheck %s --check-prefixes=CHECK,FAST -DWIDTH=32
// RUN: mlir-opt %s | FileCheck %s -check-prefix SLOW
"""


@pytest.mark.parametrize(
    "comments, code, substrings",
    [
        ("// CHECK-LABLE: @f", "check-directive", ["CHECK-LABLE"]),
        ("// CHEKC: @f\n// FAST_NEXT: x\n// CHECK-next: x", "check-directive", ["CHEKC", "FAST_NEXT", "CHECK-next"]),
        ("// CHECK-NEXT return\n// CHECK : x", "check-directive", ["CHECK-NEXT", "CHECK"]),
        ("// Check: this.\n// CHECK that it works\n// CHECK-COUNT-2: x\n// LAST: x", "", []),
        ("// CHECK2: x\n// CHECK-OTHER: x\n// CHECK-OTHER-NEXT: x\n// NARROW-NEXT: x", "check-prefix", ["CHECK2", "CHECK-OTHER", "NARROW-NEXT"]),
        ("// CHECK-DAG-SAME: x\n// SLOW-NEXT-LITERAL: x", "check-directive", ["CHECK-DAG-SAME", "SLOW-NEXT-LITERAL"]),
        ("// CHECK: %[[A:.*]] = f(%[[A]], [[B]])", "check-variable", ["B"]),
        ("// CHECK: [[A]]\n// CHECK: [[A:[0-9]+]]", "check-variable", ["A"]),
        ("// FAST: [[A:.*]]\n// CHECK: [[A]]\n// SLOW: [[A]] ", "check-variable", ["A"]),
        ("// CHECK: [[#%x,N:]] [[#N+1]] [[#M]] [[#@LINE]] [[@LINE+1]] [[WIDTH]]", "check-variable", ["M"]),
        ("// CHECK{LITERAL}: [[A]]\n// CHECK: {{\\[[[A]]}} [[[B:.*]]] [[B]]\n// COM: CHECK: [[A]]\n// OFF: [[A]]", "", []),
        ("// RUN: mlir-opt %s -canonicalise -cse --mlir-print-op-generic", "run-pass", ["canonicalise"]),
        ("// RUN: not mlir-opt-22 %s \\\n// RUN: -pass-pipeline='builtin.module(func.func(sce))'", "run-pass", ["sce"]),
        ("// RUN: acme-opt %s -canonicalise\n// RUN: mlir-opt %s -test-cse -acme-own-pass -o %t", "", []),
    ],
)
def test_invalid_run_and_check_lines_are_reported(shared_server, comments, code, substrings):
    assert get_errors_and_warnings(shared_server.open(FILECHECK_RUN_LINES + comments + "\n")) == [(code, substring) for substring in substrings]


def test_check_command_reports_lit_diagnostics():
    names = ("lit-bad-run", "expected-error", "expected-error-stale")
    result = run_mlird("check", *(CASES / "editing" / f"{name}.mlir" for name in names))
    assert result.returncode == 0 and result.stdout.count("warning: ") == 4
    for substring in ("did you mean 'canonicalize'", "did you mean 'CHECK-LABEL'", "NEVER_BOUND", "this never fires"):
        assert substring in result.stdout


def test_incremental_lit_diagnostics_match_reopened_document(shared_server):
    text = (CASES / "editing" / "lit-bad-run.mlir").read_text() + "// -----\n"
    text += make_function(INVALID, above="// expected-error @below {{match}}") + "// CHECK: [[LAST]]"
    document = shared_server.open(text)
    rng = random.Random(8)
    for _ in range(150):
        begin = rng.randrange(len(document.text) + 1)
        end = min(len(document.text), begin + rng.choice([0, 0, 1, 30]))
        document.edit(begin, end, rng.choice(["", "\n", "/", "x", "\n// CHEK: a\n", *text.splitlines(keepends=True)]))
        reopened = shared_server.open(document.text)
        lit_diagnostics = [[d for d in item.wait_for_diagnostics() if d.get("code") in LIT_CODES] for item in (document, reopened)]
        assert lit_diagnostics[0] == lit_diagnostics[1], document.text
        reopened.close()


@pytest.mark.skipif(not CORPUS, reason="needs MLIRD_CORPUS")
def test_lit_lints_have_no_false_positives_on_corpus():
    diagnostics = json.loads(run_mlird("check", "--format=json", CORPUS).stdout)
    assert [d for d in diagnostics if d.get("code") in ("check-variable", "run-pass")] == []
    directive = re.compile(r"//\s*CHECK(-(NEXT|SAME|NOT|LABEL|DAG|EMPTY|COUNT-\d+))?:")
    for diagnostic in (d for d in diagnostics if d.get("code") == "check-directive"):
        assert not directive.search(Path(diagnostic["file"]).read_text().split("\n")[diagnostic["line"] - 1]), diagnostic
    reported_files = {d["file"] for d in diagnostics if d["severity"] == "error" or d.get("code") == "unmet-expectation"}
    texts = {file: Path(file).read_text() for file in reported_files}
    assert [file for file, text in texts.items() if "expected-" in text and is_accepted_by_mlir_opt(text)] == []
