"""Tests LSP formatting and `mlird format`."""

import re

import pytest

from support.cli import run_mlird
from support.paths import get_llvm_tool
from support.processes import run_process

FORMATTED = """\
#map = affine_map<(d) -> (d)>
module {
  func.func @f(%a: i32,
               %c: i1) -> i32 {
    // CHECK: a comment stays where it is  \n\
    cf.switch %a : i32, [
      default: ^next
    ]
  ^next:
    %r = scf.if %c -> i32 {
      scf.yield %a : i32  // and so does this one \n\
    } else {

      scf.yield %a : i32
    }
    return %r : i32
  }
}
"""
UNFORMATTED = """\
   #map = affine_map<(d) -> (d)>  \n\
module {
func.func @f(%a: i32,
             %c: i1) -> i32 {
    // CHECK: a comment stays where it is  \n\
cf.switch %a : i32, [
default: ^next
]
      ^next:
\t%r = scf.if %c -> i32 {\t
scf.yield %a : i32  // and so does this one \n\
         } else {
  \n\
scf.yield %a : i32
}
return %r : i32
}
  }
"""
TWO_SPACES = {"tabSize": 2, "insertSpaces": True}


@pytest.mark.parametrize(
    "convert_text",
    [str, lambda text: text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r"), str.rstrip, "\ufeff".__add__],
    ids=["LF", "CRLF", "CR", "no last newline", "BOM"],
)
def test_format_preserves_line_endings_and_bom(shared_server, convert_text):
    document = shared_server.open(convert_text(UNFORMATTED))
    assert document.apply(document.request("textDocument/formatting", options=TWO_SPACES)) == convert_text(FORMATTED)
    assert document.request("textDocument/formatting", options=TWO_SPACES) == []
    assert run_mlird("format", "-", stdin=convert_text(UNFORMATTED)).stdout == convert_text(FORMATTED)


def test_range_formatting_changes_only_selected_lines(shared_server):
    document = shared_server.open("a.r {\na.r {\na.b\n«a.c \n}\n»a.d\n}")
    edits = document.request("textDocument/rangeFormatting", range=document.ranges[0], options=TWO_SPACES)
    assert document.apply(edits) == "a.r {\na.r {\na.b\n    a.c\n  }\na.d\n}"


def test_format_indents_with_tabs(shared_server):
    document = shared_server.open("a.r {\n  a.r {\na.b\n}\n}")
    edits = document.request("textDocument/formatting", options={"tabSize": 8, "insertSpaces": False})
    assert document.apply(edits) == "a.r {\n\ta.r {\n\t\ta.b\n\t}\n}"
    assert run_mlird("format", "-", stdin="a.r {\n\ta.b\na.c\n}").stdout == "a.r {\n\ta.b\n\ta.c\n}"


def test_missing_brace_does_not_reindent_other_lines():
    source = "func.func @f() {\n  scf.if %c {\n    a.b\n  a.c\n}\nfunc.func @g() {\n  return\n}\n"
    assert run_mlird("format", "-", stdin=source).stdout == source


@pytest.mark.parametrize("flags", [[], ["--mlir-print-op-generic", "--mlir-print-debuginfo"]])
def test_mlir_opt_output_is_already_formatted(flags):
    source = """
    func.func @f(%i: index, %t: tensor<4xf32>, %o: tensor<f32>) {
      %k = arith.constant dense_resource<blob> : tensor<1xi32>
      scf.index_switch %i case 1 { scf.yield } default { scf.yield }
      %r = linalg.reduce ins(%t : tensor<4xf32>) outs(%o : tensor<f32>) dimensions = [0]
        (%a: f32, %b: f32) { %s = arith.addf %a, %a : f32  %u = arith.addf %s, %b : f32  linalg.yield %u : f32 }
      cf.br ^end
    ^end:
      return
    }
    {-# dialect_resources: { builtin: { blob: "0x0400000001000000" } } #-}"""
    printed = run_process([get_llvm_tool("mlir-opt"), *flags], input=source, capture_output=True, text=True, check=True)
    formatted = re.sub(" +\n", "\n", printed.stdout)
    assert run_mlird("format", "-", stdin=printed.stdout).stdout == formatted


def test_check_reports_and_write_rewrites_only_unformatted_files(tmp_path):
    unformatted, formatted = tmp_path / "mé ssy.mlir", tmp_path / "tidy.mlir"
    unformatted.write_text(UNFORMATTED)
    formatted.write_text(FORMATTED)
    check_result = run_mlird("format", "--check", tmp_path)
    assert (check_result.returncode, check_result.stdout, unformatted.read_text()) == (1, f"{unformatted}:1: not formatted\n", UNFORMATTED)
    original_inode = formatted.stat().st_ino
    write_result = run_mlird("format", "--write", tmp_path)
    assert (write_result.returncode, write_result.stdout, unformatted.read_text()) == (0, "", FORMATTED)
    assert formatted.stat().st_ino == original_inode
    assert run_mlird("format", "--check", tmp_path).returncode == 0


def test_format_rejects_missing_and_non_utf8_files(tmp_path):
    assert run_mlird("format", tmp_path / "missing.mlir").returncode == 2
    (tmp_path / "latin1.mlir").write_bytes(b" a.b // \xe9\n")
    result = run_mlird("format", "--write", tmp_path / "latin1.mlir")
    assert result.returncode == 1 and "not UTF-8" in result.stderr


def test_closing_bracket_aligns_with_opening_line():
    formatted = "#c = #a.config<\n  sizes = {\n    x = 1\n  }\n>\na.variant target(#a.t<{objects = [\n  1\n]}>) {\n  a.b\n}\n"
    assert run_mlird("format", "-", stdin=re.sub("(?m)^ +", "", formatted)).stdout == formatted
    assert run_mlird("format", "-", stdin=formatted).stdout == formatted


def test_format_preserves_non_mlir_split_file_parts():
    script = "// RUN: split-file %s %t\n//--- run.py\nif a:\n    b.c  \n//--- in.mlir\n"
    assert run_mlird("format", "-", stdin=script + "   a.b\n").stdout == script + "a.b\n"


def test_list_is_reindented_with_opening_line():
    source = '"my.op"() {\nmaps = [\n  1,\n  [\n    2\n  ]\n]\n} : () -> ()\n'
    expected = '"my.op"() {\n  maps = [\n    1,\n    [\n      2\n    ]\n  ]\n} : () -> ()\n'
    assert run_mlird("format", "-", stdin=source).stdout == expected


@pytest.mark.parametrize("entries", [["rd %a : !a.t", "rd %b : !a.t", "wr %c : !a.t"], ["a.read %a", "a.write %b"]])
def test_list_entries_in_region_remain_aligned(entries):
    expected = "a.launch @k {\n  " + ",\n  ".join(entries) + "\n}\n"
    assert run_mlird("format", "-", stdin=expected).stdout == expected
    assert run_mlird("format", "-", stdin=re.sub("(?m)^ +", "", expected)).stdout == expected


def test_continuation_operands_are_indented():
    source = "a.r {\n%r = a.b %x,\n%y\nreturn %r,\n%y\n}\n"
    assert run_mlird("format", "-", stdin=source).stdout == "a.r {\n  %r = a.b %x,\n    %y\n  return %r,\n    %y\n}\n"


def test_aligned_comments_are_reindented_with_code():
    source = "a.r {\n    // above\n\n// CHECK: unaligned\n    a.b\n    // below\n}\n"
    expected = "a.r {\n  // above\n\n// CHECK: unaligned\n  a.b\n  // below\n}\n"
    assert run_mlird("format", "-", stdin=source).stdout == expected
    assert run_mlird("format", "-", stdin=expected).stdout == expected
    assert run_mlird("format", "-", stdin="a.r {\na.b\n// last\n}\n").stdout == "a.r {\n  a.b\n  // last\n}\n"
