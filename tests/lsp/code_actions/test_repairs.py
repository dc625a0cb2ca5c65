"""Tests the quick fixes that repair errors, and the lints for silent mistakes."""

import pytest

from support.lsp import Client

PRELUDE = "!buffer = memref<4xf32>\nfunc.func private @g(i64, f32) -> f32\n"
ARGUMENTS = "%m: !buffer, %i: index, %n: i32, %w: i64, %x: f32"
LOOP = "scf.for %k = %i to %i step %i"


def make_function(body, results=""):
    return f"{PRELUDE}func.func @f({ARGUMENTS}){results} {{\n  " + body.replace("\n", "\n  ") + "\n}\n"


def get_fixes(document):
    error = document.get_errors()[0]
    actions = document.request("textDocument/codeAction", range=error["range"], context={"diagnostics": [], "only": ["quickfix"]})
    return {action["title"]: action for action in actions}


@pytest.mark.parametrize(
    "body, results, title, expected",
    [
        ("%v = memref.load %m[%i] : memref<?xf32>\nreturn", "", "Change the type to '!buffer'", "%m[%i] : !buffer\n"),
        ("%r = arith.addi %i, %n : i32\nreturn", "", "Cast %i to 'i32' with 'arith.index_cast'", "  %i_i32 = arith.index_cast %i : index to i32\n  %r = arith.addi %i_i32, %n"),
        ("%r = arith.addi %w, %n : i64\nreturn", "", "Cast %n to 'i64' with 'arith.extui'", "arith.extui %n : i32 to i64"),
        ("%r = arith.addf %x, %i : f32\nreturn", "", "Cast %i to 'f32' with 'arith.index_cast' and 'arith.sitofp'", "i64 to f32"),
        ("%r = arith.addi %x, %x : f32 // sum\nreturn", "", "Change to 'arith.addf'", "arith.addf %x, %x : f32 // sum"),
        ("%r = arith.divf %n, %n : i32\nreturn", "", "Change to 'arith.divui'", "arith.divui %n, %n"),
        ("%r = arith.cmpi slt, %x, %x : f32\nreturn", "", "Change to 'arith.cmpf olt'", "arith.cmpf olt, %x"),
        ("%r = arith.extsi %w : i64 to i32\nreturn", "", "Change to 'arith.trunci'", "arith.trunci %w"),
        ("%r = arith.constant 0 : f32\nreturn", "", "Change to '0.0'", "0.0 : f32"),
        ("%t = arith.addf %x, %x : f32 // sum", " -> f32", "Add 'return %t : f32'", "// sum\n  return %t : f32\n}"),
        (f"%r = {LOOP} iter_args(%s = %x) -> (f32) {{\n  %t = arith.addf %s, %x : f32\n}}\nreturn", "", "Add 'scf.yield %t : f32'", "\n    scf.yield %t : f32\n  }"),
        ("return %n, %x : i32, f32", " -> f32", "Change the result types to 'i32, f32'", ") -> (i32, f32) {"),
        ("return %n : i32", "", "Change the result types to 'i32'", ") -> i32 {"),
        ("return %n : i32", " -> i64", "Cast to 'i64' with 'arith.extsi'", "return %n_i64 : i64"),
        ("%r = call @g(%n, %x) : (i32, f32) -> f32\nreturn", "", "Match the signature of '@g' with 'arith.extsi'", "@g(%n_i64, %x) : (i64, f32)"),
        ("call @g(%x) : (f32) -> ()\nreturn", "", "Match the signature of '@g'", "%result = call @g(%w, %x) : (i64, f32) -> f32"),
        ("%r = call @missing(%m) : (!buffer) -> i32\nreturn", "", "Declare '@missing'", "}\nfunc.func private @missing(!buffer) -> i32\n"),
        (
            f"%r = {LOOP} iter_args(%s = %x, %u = %n) -> (f32) {{\n  scf.yield %s : f32\n}}\nreturn %r : f32",
            " -> f32",
            "Update the results and the yield to 'iter_args'",
            "%u = %n) -> (f32, i32) {\n    scf.yield %s, %u : f32, i32",
        ),
        ("%a = arith.addi %w, %w : i32\n%b = arith.muli %a, %a : i32\nreturn %b : i32", " -> i32", "Update the users of %w to 'i64'", "return %b : i64"),
    ],
)
@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
def test_fix_repairs_error(shared_server, body, results, title, expected, line_ending):
    document = shared_server.open(make_function(body, results).replace("\n", line_ending))
    fixes = get_fixes(document)
    assert title in list(fixes)
    assert expected.replace("\n", line_ending) in document.apply(fixes[title]["edit"])
    assert document.get_errors() == []
    document.close()


def test_fix_that_breaks_caller_is_not_offered(shared_server):
    caller = "func.func @h(%n: i32) -> i64 {\n  %r = call @f(%n) : (i32) -> i64\n  return %r : i64\n}\n"
    fixes = get_fixes(shared_server.open("func.func @f(%n: i32) -> i64 {\n  return %n : i32\n}\n" + caller))
    assert {title: fix["isPreferred"] for title, fix in fixes.items()} == {
        "Cast to 'i64' with 'arith.extsi'": False,
        "Cast to 'i64' with 'arith.extui'": False,
    }


@pytest.mark.parametrize("flag, is_offered", [("", False), (" -verify-diagnostics", True)])
def test_expectation_fix_requires_verify_diagnostics(shared_server, flag, is_offered):
    document = shared_server.open(f"// RUN: mlir-opt %s{flag}\n" + make_function("return %n : i32"))
    assert ("Add expected-* diagnostic checks" in get_fixes(document)) == is_offered


def test_client_without_literal_support_receives_commands():
    with Client(capabilities={}) as client:
        document = client.open(make_function("%r = arith.constant 0 : f32\nreturn"))
        command = get_fixes(document)["Change to '0.0'"]
        assert set(command) == {"title", "command", "arguments"}
        client.request("workspace/executeCommand", command)
        [request] = [message for message in client.notifications if message["method"] == "workspace/applyEdit"]
        assert "0.0 : f32" in document.apply(request["params"]["edit"])


SCRIPT = """\
func.func @f(%m: memref<8xf32>, %i: index, %p: f32) -> vector<4xf32> {
  %v = vector.transfer_read %m[%i], %p {in_bounds = [true]} : memref<8xf32>, vector<4xf32>
  return %v : vector<4xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %h = transform.structured.match ops{["linalg.matmul", "acme.op"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.print %h : !transform.any_op
    %t, %l = transform.structured.tile_using_for %h tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.structured.vectorize %t : !transform.any_op
    transform.yield
  }
}
"""


@pytest.mark.parametrize(
    "correct, mistake, code, message",
    [
        ("in_bounds", "in_bound", "misspelled-attribute", "did you mean 'in_bounds'?"),
        ("linalg.matmul", "linalg.matmull", "unknown-op-name", "did you mean 'linalg.matmul'?"),
        ("vectorize %t", "vectorize %h", "consumed-handle", "%h is used after 'transform.structured.tile_using_for' consumed it"),
    ],
)
def test_lint_reports_silent_mistake(shared_server, correct, mistake, code, message):
    document = shared_server.open(SCRIPT.replace(correct, mistake))
    [warning] = [item for item in document.wait_for_diagnostics() if item["severity"] <= 2]
    assert warning["code"] == code and warning["message"].endswith(message)
    assert mistake in document.get_range_text(warning["range"])
    document.replace(mistake, correct)
    assert [item for item in document.wait_for_diagnostics() if item["severity"] <= 2] == []
