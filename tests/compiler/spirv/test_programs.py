"""Tests that each program in programs/ produces the same buffer contents as mlir-runner, in both environments."""

import re
from pathlib import Path

import pytest

from support.paths import ROOT
from support.shaders import Buffer, compile_shader, create_function_buffers, run_on_cpu, run_shader

PROGRAMS = {
    re.search(r"// (.*)", chunk)[1]: chunk
    for path in sorted(Path(__file__).with_name("programs").glob("*.mlir"))
    for chunk in path.read_text().split("// -----")
}


@pytest.mark.parametrize("title", PROGRAMS)
def test_program_matches_mlir_runner(title):
    text = PROGRAMS[title]
    arguments, results = create_function_buffers(text, "kernel", use_small_integers=True)
    expected = run_on_cpu(text, "kernel", arguments, results)
    for environment in ["full"] if "only on full" in title else ["full", "minimal"]:
        assert run_shader(compile_shader(text, "kernel", environment), "kernel", arguments + results) == expected


@pytest.mark.parametrize("path", sorted((ROOT / "tests/Inputs/kernels").glob("*.mlir")), ids=lambda path: path.stem)
def test_kernel_matches_mlir_runner(path):
    text, name = path.read_text(), path.stem
    arguments, results = create_function_buffers(text, name)
    expected = run_on_cpu(text, name, arguments, results)
    for environment in ["full", "minimal"]:
        assert run_shader(compile_shader(text, name, environment), name, arguments + results) == expected


def test_ambiguous_rank_reducing_slice_reads_correct_element():
    """Uses an explicit expected value, because upstream cannot lower this input."""
    text = """func.func @kernel(%t: tensor<1x8x8x8xi32>, %i: index) -> i32 {
      %c0 = arith.constant 0 : index
      %slice = tensor.extract_slice %t[0, %i, %i, %i] [1, 2, 1, 2] [2, 3, 4, 5] : tensor<1x8x8x8xi32> to tensor<1x2x2xi32>
      %x = tensor.extract %slice[%c0, %i, %i] : tensor<1x2x2xi32>
      return %x : i32
    }"""
    buffers = [Buffer("memref<512xi32>", range(512)), Buffer("index", [1]), Buffer("i32")]
    assert run_shader(compile_shader(text), "kernel", buffers)[2] == [4 * 64 + 8 + 6]


def test_tensor_block_arguments_preserve_values():
    """Uses explicit expected values, because upstream lowers neither tensor block arguments nor `tensor.bitcast`."""
    text = """func.func @kernel(%start: tensor<3xi32>) -> tensor<3xi32> {
      %c0 = arith.constant 0 : i32
      %c1 = arith.constant 1 : i32
      %c3 = arith.constant 3 : i32
      cf.br ^again(%c0, %start : i32, tensor<3xi32>)
    ^again(%n: i32, %t: tensor<3xi32>):
      %isDone = arith.cmpi eq, %n, %c3 : i32
      cf.cond_br %isDone, ^exit(%t : tensor<3xi32>), ^step
    ^step:
      %u = arith.muli %t, %start : tensor<3xi32>
      %m = arith.addi %n, %c1 : i32
      %isLast = arith.cmpi eq, %m, %c3 : i32
      cf.cond_br %isLast, ^exit(%u : tensor<3xi32>), ^again(%m, %u : i32, tensor<3xi32>)
    ^exit(%r: tensor<3xi32>):
      %floats = tensor.bitcast %r : tensor<3xi32> to tensor<3xf32>
      %same = tensor.bitcast %floats : tensor<3xf32> to tensor<3xi32>
      return %same : tensor<3xi32>
    }"""
    buffers = [Buffer("memref<3xi32>", [2, -3, 5]), Buffer("memref<3xi32>")]
    assert run_shader(compile_shader(text), "kernel", buffers)[1] == [16, 81, 625]


def test_masked_scalar_yield_returns_operand():
    text = """func.func @kernel(%mask: vector<1xi1>, %other: i32, %x: i32) -> i32 {
      %r = vector.mask %mask, %other { vector.yield %x : i32 } : vector<1xi1> -> i32
      return %r : i32
    }"""
    buffers = [Buffer("i1", [1]), Buffer("i32", [5]), Buffer("i32", [7]), Buffer("i32")]
    assert run_shader(compile_shader(text), "kernel", buffers)[3] == [7]


def test_i1_resource_is_decoded():
    text = """memref.global "private" constant @flags : memref<3xi1> = dense_resource<flags>
    func.func @kernel() -> memref<3xi1> {
      %flags = memref.get_global @flags : memref<3xi1>
      return %flags : memref<3xi1>
    }
    {-# dialect_resources: { builtin: { flags: "0x01000000010001" } } #-}"""
    assert run_shader(compile_shader(text), "kernel", [Buffer("memref<3xi1>")]) == [[-1, 0, -1]]
