"""Tests the source map of the HLS preview, and its diagnostics for unsupported ops."""

import re

import pytest

from support.cli import run_mlird
from support.paths import ROOT
from support.shaders import UnsupportedError
from support.simulation import emit_hls_cpp


def get_span_text(text, span):
    return text.splitlines()[span["start"]["line"]][span["start"]["character"] : span["end"]["character"]]


def test_source_map_covers_lines_and_inlined_values(shared_server):
    document = shared_server.open((ROOT / "tests/Inputs/kernels/gemm.mlir").read_text().replace("@gemm", "@¦gemm"))
    response = document.request_at_cursor("mlird/preview", target="hls")
    assert response["language"] == "cpp"
    mapped_lines = {entry["output"]["start"]["line"] for entry in response["map"]}
    assert mapped_lines == set(range(len(response["text"].splitlines())))
    pairs = {(get_span_text(response["text"], entry["output"]), document.get_range_text(entry["source"])) for entry in response["map"]}
    assert ("A[i][k]", "%a = affine.load %A[%i, %k] : memref<6x5xf32>") in pairs
    assert ("beta * C[i][j]", "%old = arith.mulf %beta, %c : f32") in pairs
    assert ("for (int j = 0; j < 7; j++) {", "affine.for %j = 0 to 7 {") in pairs


def test_emithls_preview_preserves_statements():
    for path in (ROOT / "tests/Inputs/kernels").glob("*.mlir"):
        lowered = run_mlird("preview", path, "--target", "emithls").stdout
        assert "emithls.func" in lowered and not re.search(r"\s(func|scf|affine|arith|memref)\.", lowered)
        previews = [emit_hls_cpp(text) for text in (lowered, path.read_text())]
        statements = [re.findall(r"for \(|if \(|while \(|\] [-+*]?= ", cpp) for cpp in previews]
        assert statements[0] == statements[1], path.stem


REJECTED_CASES = {
    "is recursive": """
        func.func @even(%n: i32) {
          call @odd(%n) : (i32) -> ()
          return
        }
        func.func @odd(%n: i32) {
          ¦call @even(%n) : (i32) -> ()
          return
        }""",
    "@outside has no body, and C++ has no result of type 'bf16'": """
        func.func private @outside() -> bf16
        func.func @f() {
          ¦%x = call @outside() : () -> bf16
          return
        }""",
    "is not known until run time": """
        func.func @f(%n: index) -> i8 {
          ¦%m = memref.alloc(%n) : memref<?xi8>
          %x = memref.load %m[%n] : memref<?xi8>
          return %x : i8
        }""",
    "only the first dimension": """
        func.func @f(¦%m: memref<?x?xi8>) {
          return
        }""",
    "pass the size as an argument": """
        func.func @f(%m: memref<?xi8>) -> index {
          %c0 = arith.constant 0 : index
          ¦%n = memref.dim %m, %c0 : memref<?xi8>
          return %n : index
        }""",
    "expected a fixed size of at most 4096 lanes": """
        func.func @f(¦%x: vector<[4]xi32>) {
          return
        }""",
    "'memref.extract_aligned_pointer_as_index': the op is not supported by the HLS target": """
        func.func @f(%m: memref<4xi8>) -> index {
          %half = memref.subview %m[0] [2] [1] : memref<4xi8> to memref<2xi8, strided<[1]>>
          ¦%address = memref.extract_aligned_pointer_as_index %half : memref<2xi8, strided<[1]>> -> index
          return %address : index
        }""",
    "'tensor.gather' cannot be bufferized": """
        func.func @f(%t: tensor<4xi8>, %at: tensor<2x1xindex>) -> tensor<2xi8> {
          ¦%picked = tensor.gather %t[%at] gather_dims([0]) : (tensor<4xi8>, tensor<2x1xindex>) -> tensor<2xi8>
          return %picked : tensor<2xi8>
        }""",
    "does not support DMA": """
        func.func @f(%tag: memref<1xi32>, %count: index) {
          ¦affine.dma_wait %tag[0], %count : memref<1xi32>
          return
        }""",
    "the type 'bf16'": """
        func.func @f(¦%x: bf16) {
          return
        }""",
    "no type for 'bf16'": """
        emithls.func @f() {
          ¦%x = emithls.variable as bf16
        }""",
    "rounds only to the nearest": """
        func.func @f(%x: f32) -> f16 {
          ¦%y = arith.truncf %x downward : f32 to f16
          return %y : f16
        }""",
    "a caller passes a constant": """
        memref.global constant @table : memref<1xi8> = dense<1>
        func.func @set(%m: memref<1xi8>, %x: i8) {
          ¦affine.store %x, %m[0] : memref<1xi8>
          return
        }
        func.func @f(%x: i8) {
          %table = memref.get_global @table : memref<1xi8>
          call @set(%table, %x) : (memref<1xi8>, i8) -> ()
          return
        }""",
    "a header name may contain only": """
        ¦emithls.include "a.h\\"\\0Aint escaped;//"
        """,
    "--emithls-resolve-helpers": """
        emithls.func @f(%sums: !emithls.array<4xi8>, %x: i8) {
          emithls.for %i = 0 to 4 step 1 {
            ¦emithls.helper.accumulate %sums at [%i] add %x : !emithls.array<4xi8>
          }
        }""",
}


@pytest.mark.parametrize("reason", REJECTED_CASES)
def test_unsupported_op_is_reported_at_its_location(reason):
    preceding_lines = REJECTED_CASES[reason].split("¦")[0].split("\n")
    with pytest.raises(UnsupportedError, match=f"<stdin>:{len(preceding_lines)}:{len(preceding_lines[-1]) + 1}: error: .*{re.escape(reason)}"):
        emit_hls_cpp(REJECTED_CASES[reason].replace("¦", ""))


def test_nested_shared_expressions_emit_linear_output():
    lines = ["%e0 = emithls.expr : i8 { emithls.yield %x : i8 }"]
    for level in range(1, 60):
        body = f"%s = emithls.arith.mul %e{level - 1}, %e{level - 1} : i8\nemithls.yield %s : i8"
        lines.append(f"%e{level} = emithls.expr : i8 {{ {body} }}")
    text = "\n".join(["emithls.func @f(%x: i8) -> i8 {", *lines, "emithls.return %e59 : i8", "}"])
    assert emit_hls_cpp(text).count("*") == 59


@pytest.mark.parametrize("name", ["BIG_ENDIAN", "CHAR_BIT", "L_tmpnam", "M_PIl", "contract_assert"])
def test_macro_or_keyword_name_gets_suffix(name):
    assert f"void f(float {name}_)" in emit_hls_cpp(f"func.func @f(%{name}: f32) {{\n  return\n}}")
