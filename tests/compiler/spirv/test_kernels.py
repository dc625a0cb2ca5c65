"""Tests the execution of gpu kernels with their launch grid, and of spirv.module inputs."""

import pytest

from support.shaders import Buffer, UnsupportedError, compile_shader, run_shader

both_environments = pytest.mark.parametrize("environment", ["full", "minimal"])

GROUP_SUMS = """
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @place() -> index {
      %group = gpu.block_id x
      %size = gpu.block_dim x
      %thread = gpu.thread_id x
      %first = index.mul %group, %size
      %place = index.add %first, %thread
      return %place : index
    }
    gpu.func @sums(%in: memref<12xf32>, %scale: f32, %out: memref<3xf32>, %marks: memref<12xi8>)
        workgroup(%tile: memref<4xf32, #gpu.address_space<workgroup>>) kernel {
      %c0 = arith.constant 0 : index
      %thread = gpu.thread_id x
      %place = func.call @place() : () -> index
      %x = memref.load %in[%place] : memref<12xf32>
      %y = math.absf %x : f32
      memref.store %y, %tile[%thread] : memref<4xf32, #gpu.address_space<workgroup>>
      %groups = gpu.grid_dim x
      %global = gpu.global_id x
      %wide = arith.subi %global, %groups : index
      %mark = arith.index_cast %wide : index to i8
      memref.store %mark, %marks[%place] : memref<12xi8>
      gpu.barrier
      %leads = arith.cmpi eq, %thread, %c0 : index
      cf.cond_br %leads, ^sum, ^done
    ^sum:
      %all = vector.load %tile[%c0] : memref<4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      %sum = vector.reduction <add>, %all : vector<4xf32> into f32
      %scaled = arith.mulf %sum, %scale : f32
      %group = gpu.block_id x
      memref.store %scaled, %out[%group] : memref<3xf32>
      cf.br ^done
    ^done:
      gpu.return
    }
  }
  func.func @host(%in: memref<12xf32>, %scale: f32, %out: memref<3xf32>, %marks: memref<12xi8>) {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    gpu.launch_func @kernels::@sums blocks in (%c3, %c1, %c1) threads in (%c4, %c1, %c1)
      args(%in : memref<12xf32>, %scale : f32, %out : memref<3xf32>, %marks : memref<12xi8>)
    return
  }
}
"""


@pytest.mark.parametrize("function", [None, "sums", "host"])
@both_environments
def test_workgroups_share_memory_and_use_launch_size(function, environment):
    inputs = [Buffer("memref<12xf32>", range(-4, 8)), Buffer("f32", [2])]
    buffers = [*inputs, Buffer("memref<3xf32>"), Buffer("memref<12xi8>")]
    results = run_shader(compile_shader(GROUP_SUMS, function, environment), "sums", buffers, workgroup_count=3)
    assert results[2:] == [[20, 12, 44], list(range(-3, 9))]


@both_environments
def test_atomics_apply_once_per_invocation(environment):
    text = """
    gpu.module @kernels {
      gpu.func @count(%words: memref<2xi32>, %real: memref<f32>, %bytes: memref<4xi8>) kernel
          attributes {known_block_size = array<i32: 8, 1, 1>} {
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %two = arith.constant 2 : i32
        %half = arith.constant 0.5 : f32
        %nine = arith.constant 9 : i8
        %a = memref.atomic_rmw addi %two, %words[%c0] : (i32, memref<2xi32>) -> i32
        %b = memref.atomic_rmw muli %two, %words[%c1] : (i32, memref<2xi32>) -> i32
        %c = memref.atomic_rmw addf %half, %real[] : (f32, memref<f32>) -> f32
        %d = memref.atomic_rmw addi %nine, %bytes[%c1] : (i8, memref<4xi8>) -> i8
        gpu.return
      }
    }"""
    buffers = [Buffer("memref<2xi32>", [1, 1]), Buffer("f32", [1]), Buffer("memref<4xi8>", [1, 2, 3, 4])]
    results = run_shader(compile_shader(text, None, environment), "count", buffers, workgroup_count=2)
    assert results == [[33, 65536], [9], [1, -110, 3, 4]]


def test_i64_atomics_require_capability():
    text = """gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int64, Int64Atomics], []>, #spirv.resource_limits<>>] {
      gpu.func @add(%sum: memref<i64>, %x: i64) kernel {
        %old = memref.atomic_rmw addi %x, %sum[] : (i64, memref<i64>) -> i64
        gpu.return
      }
    }"""
    buffers = [Buffer("i64"), Buffer("i64", [2**40])]
    assert run_shader(compile_shader(text), "add", buffers, workgroup_count=3)[0] == [3 * 2**40]
    with pytest.raises(UnsupportedError, match="need the capability Int64Atomics"):
        compile_shader(text, None, "full")


def test_launch_region_is_outlined_as_kernel():
    text = """
    func.func @fill(%out: memref<6xi32>) {
      %c1 = arith.constant 1 : index
      %c6 = arith.constant 6 : index
      %ten = arith.constant 10 : i32
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
                 threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
        %n = arith.index_cast %tx : index to i32
        %v = arith.muli %n, %ten : i32
        memref.store %v, %out[%tx] : memref<6xi32>
        gpu.terminator
      }
      return
    }"""
    assert run_shader(compile_shader(text), "fill_kernel", [Buffer("memref<6xi32>")]) == [[0, 10, 20, 30, 40, 50]]


POINTER = "!spirv.ptr<!spirv.struct<(!spirv.array<1 x i32, stride=4> [0])>, StorageBuffer>"
SQUARE = f"""
    %zero = spirv.Constant 0 : i32
    %cell = spirv.AccessChain %data[%zero, %zero] : {POINTER}, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %x = spirv.Load "StorageBuffer" %cell : i32
    %y = spirv.FunctionCall @times(%x, %x) : (i32, i32) -> i32
    spirv.Store "StorageBuffer" %cell, %y : i32
    spirv.Return
  }}
  spirv.func @times(%a: i32, %b: i32) -> i32 "None" {{
    %product = spirv.IMul %a, %b : i32
    spirv.ReturnValue %product : i32
  }}
"""
COMPLETE = f"""
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> {{
  spirv.GlobalVariable @data bind(0, 0) : {POINTER}
  spirv.func @square() "None" {{
    %data = spirv.mlir.addressof @data : {POINTER}
    {SQUARE}
  spirv.EntryPoint "GLCompute" @square
  spirv.ExecutionMode @square "LocalSize", 1, 1, 1
}}"""
WITH_ATTRIBUTES = f"""
spirv.module Logical GLSL450 {{
  spirv.func @square(%data: {POINTER} {{spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}}) "None"
      attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>}} {{
    {SQUARE}
}}"""
WITHOUT_ENTRY_POINT = f"""
spirv.module Logical GLSL450 {{
  spirv.func @square(%data: {POINTER}) "None" {{
    {SQUARE}
}}"""


@pytest.mark.parametrize("function", [None, "square"])
@pytest.mark.parametrize("text", [COMPLETE, WITH_ATTRIBUTES, WITHOUT_ENTRY_POINT], ids=["complete", "abi", "bare"])
def test_spirv_module_input_executes(text, function):
    assert run_shader(compile_shader(text, function), "square", [Buffer("i32", [7])]) == [[49]]


def test_scalar_spirv_function_gets_entry_point():
    buffers = [Buffer("i32", [6]), Buffer("i32", [7]), Buffer("i32")]
    assert run_shader(compile_shader(WITHOUT_ENTRY_POINT, "times"), "times", buffers)[2] == [42]
