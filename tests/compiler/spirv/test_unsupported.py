"""Tests that an unsupported op produces an error with the op's location and the reason."""

import pytest

from support.cli import run_mlird

CASES = {
    "needs the capability Int64": """func.func @f(%a: i32) -> i32 {
        %k = arith.constant 3 : i64
        «%wide = arith.extsi %a : i32 to i64»
        return %a : i32
    }""",
    "needs the capability Float64": """func.func @f(%m: memref<f64>) {
        «%x = memref.load %m[] : memref<f64>»
        return
    }""",
    "wider than the 64 bits": """func.func @f(%a: i32) {
        «%x = arith.extui %a : i32 to i128»
        return
    }""",
    "4000000000 doesn't fit this target's 32-bit index": """func.func @f(%a: index) -> i1 {
        «%k = arith.constant 4000000000 : index»
        %less = arith.cmpi slt, %a, %k : index
        return %less : i1
    }""",
    "10000000000 doesn't fit this target's 32-bit index": """func.func @f() -> index {
        %k = arith.constant 100000 : index
        «%square = arith.muli %k, %k : index»
        %same = arith.divsi %square, %k : index
        return %same : index
    }""",
    "reduces only within a subgroup": """gpu.module @m { gpu.func @f(%x: i32, %out: memref<i32>) kernel {
        «%sum = gpu.all_reduce add %x uniform {} : (i32) -> i32»
        memref.store %sum, %out[] : memref<i32>
        gpu.return
    } }""",
    "has no equivalent in SPIR-V": """func.func @f(%a: f32) {
        «%x = arith.truncf %a : f32 to f8E4M3FN»
        return
    }""",
    "is recursive": """func.func @f() {
        «func.call @f() : () -> ()»
        return
    }""",
    "@g has no body": """func.func @f() {
        «func.call @g() : () -> ()»
        return
    }
    func.func private @g()""",
    "a shader's memory has a constant size": """func.func @f(%n: index) {
        «%m = memref.alloc(%n) : memref<?xf32>»
        return
    }""",
    "only the first size may be dynamic": "func.func @f(«%m»: memref<?x?xf32>) { return }",
    "cannot derive this size from the storage buffer": """func.func @f(%m: memref<?xi8>) -> index {
        %c0 = arith.constant 0 : index
        «%n = memref.dim %m, %c0 : memref<?xi8>»
        return %n : index
    }""",
    "into its next iteration": """func.func @f(%first: memref<f32>) {
        %last = affine.for %i = 0 to 4 iter_args(%old = %first) -> memref<f32> {
          «%new = memref.alloc() : memref<f32>»
          memref.copy %old, %new : memref<f32> to memref<f32>
          affine.yield %new : memref<f32>
        }
        return
    }""",
    "'other.op' can't be lowered": """func.func @f() {
        «"other.op"() : () -> ()»
        return
    }""",
    "'vector.bitcast' can't be lowered": """func.func @f(%v: vector<2xi32>) {
        «%w = vector.bitcast %v : vector<2xi32> to vector<1xindex>»
        return
    }""",
    "GroupNonUniform": """gpu.module @m { gpu.func @f(%a: f32) kernel {
        «%sum = gpu.subgroup_reduce add %a : (f32) -> f32»
        gpu.return
    }}""",
    "only emulates the result type": """gpu.module @m { gpu.func @f(%a: i8) kernel {
        «%least = gpu.subgroup_reduce minsi %a : (i8) -> i8»
        gpu.return
    }}""",
    "before the start of its buffer": "func.func @f(«%m»: memref<4xf32, strided<[-1], offset: 2>>) { return }",
    "unsupported storage class 'Uniform'": """func.func @f(
        «%a»: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0), Uniform>}) { return }""",
    "arguments 0 and 1 both have set 0, binding 1": """func.func @f(
        %a: f32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>}, «%b»: f32) { return }""",
    "not valid for Vulkan": """spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
      spirv.func @f() "None" {
        %x = spirv.Constant 1.0 : f32
        «%finite = spirv.IsFinite %x : f32»
        spirv.Return
      }
      spirv.EntryPoint "GLCompute" @f
      spirv.ExecutionMode @f "LocalSize", 1, 1, 1
    }""",
}


@pytest.mark.parametrize("reason", CASES)
def test_unsupported_op_is_reported_at_its_location(shared_server, reason):
    document = shared_server.open(CASES[reason])
    result = document.request("mlird/preview", target="spirv", spirvEnvironment="minimal")
    (error,) = result["diagnostics"]
    assert reason in error["message"]
    assert error["range"]["start"] == document.ranges[0]["start"]
    assert not result["text"]


def test_f64_transcendental_is_rejected():
    text = "func.func @f(%a: f64) -> f64 {\n%b = math.sin %a : f64\nreturn %b : f64\n}"
    result = run_mlird("preview", "-", "--target", "glsl", stdin=text)
    assert (result.returncode, result.stdout) == (1, "")
    assert ":2:1: error: Vulkan has no 'math.sin' on f64" in result.stderr


def test_assertion_is_dropped_with_warning():
    text = 'func.func @f(%ok: i1) {\ncf.assert %ok, "not ok"\nreturn\n}'
    result = run_mlird("preview", "-", "--target", "spirv", stdin=text)
    assert result.returncode == 0
    assert ":2:1: warning: a shader cannot abort" in result.stderr


def test_inlining_size_is_limited():
    body = "{{ func.call @f{0}(%m) : (memref<i32>) -> ()\nfunc.call @f{0}(%m) : (memref<i32>) -> ()\nreturn }}"
    text = "\n".join(f"func.func @f{level}(%m: memref<i32>) {body.format(level + 1)}" for level in range(40))
    text += "func.func @f40(%m: memref<i32>) { %x = memref.load %m[] : memref<i32> return }"
    assert "inlining this and the other required calls exceeds the limit" in run_mlird("preview", "-", "--target", "spirv", "--function", "f0", stdin=text).stderr


def test_llvm_ir_error_names_unsupported_op():
    result = run_mlird("preview", "-", "--target", "llvm-ir", stdin='func.func @f() {\n"other.op"() : () -> ()\nreturn\n}')
    assert ":2:1: error: 'other.op' cannot be lowered to LLVM IR" in result.stderr
