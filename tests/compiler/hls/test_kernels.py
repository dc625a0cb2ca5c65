"""Tests that the C++ for complete kernels produces the same buffer contents as mlir-runner."""

import re
from pathlib import Path

import pytest

from support.paths import CORPUS, ROOT
from support.shaders import Buffer, create_function_buffers, run_on_cpu, unpack_values
from support.simulation import Call, emit_hls_cpp, simulate_calls

KERNELS = {path.stem: path.read_text() for path in (ROOT / "tests/Inputs/kernels").glob("*.mlir")}
CONSTRUCTS = {
    re.search(r"func.func @(\w+)", chunk)[1]: chunk
    for chunk in Path(__file__).with_name("constructs.mlir").read_text().split("// -----")
}


def check_programs(programs):
    """Compares the C++ with mlir-runner for `programs`, which maps function names to MLIR text."""
    buffers = {name: create_function_buffers(text, name) for name, text in programs.items()}
    previews = {name: emit_hls_cpp(text, name) for name, text in programs.items()}
    calls = [Call(cpp, name, sum(buffers[name], [])) for name, cpp in previews.items()]
    for name, actual in zip(programs, simulate_calls(calls)):
        assert actual == run_on_cpu(programs[name], name, *buffers[name]), name


def test_kernels_match_mlir_runner():
    check_programs(KERNELS)


def test_constructs_match_mlir_runner():
    check_programs(CONSTRUCTS)


@pytest.mark.skipif(not CORPUS, reason="needs MLIRD_CORPUS")
def test_laksa_single_layer_matches_mlir_runner():
    """Compares the linalg program on mlir-runner with its C++ and with the C++ for LAKSA's streaming design."""
    text = (CORPUS / "laksa" / "single-layer-input.mlir").read_text()
    (image,), (result,) = create_function_buffers(text, "main")
    unwrapped_text = re.sub(r"^module .*\{$|^\}$", "", text, flags=re.M)
    expected = run_on_cpu(unwrapped_text, "main", [image], [result])[1]
    assert len(set(expected)) > 50
    streaming_cpp = emit_hls_cpp((CORPUS / "laksa" / "single-layer-hls.mlir").read_text())
    packed_buffers = [Buffer("memref<1024xi64>", unpack_values("i64", image.pack_contents())), Buffer("memref<900xi64>")]
    linalg_result, streaming_result = simulate_calls([Call(emit_hls_cpp(text), "main_", [image, result]), Call(streaming_cpp, "main_top", packed_buffers)])
    assert linalg_result[1] == expected
    assert unpack_values("i8", Buffer("memref<900xi64>", streaming_result[1]).pack_contents()) == expected


def test_softmax_on_memrefs_computes_exact_values():
    """Upstream cannot lower this op. Equal inputs make each result exact."""
    text = """func.func @softmax(%a: memref<2x4xf32>, %b: memref<2x4xf32>) {
      linalg.softmax dimension(0) ins(%a : memref<2x4xf32>) outs(%b : memref<2x4xf32>)
      linalg.softmax dimension(1) ins(%b : memref<2x4xf32>) outs(%a : memref<2x4xf32>)
      linalg.softmax dimension(0) ins(%b : memref<2x4xf32>) outs(%b : memref<2x4xf32>)
      return
    }"""
    buffers = [Buffer("memref<2x4xf32>", [1, 2, 3, 4] * 2), Buffer("memref<2x4xf32>")]
    assert simulate_calls([Call(emit_hls_cpp(text), "softmax", buffers)]) == [[[0.25] * 8, [0.5] * 8]]
