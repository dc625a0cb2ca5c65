"""Tests that glslang compiles the emitted GLSL, and that the shader preserves the MLIR semantics."""

import pytest

from support.cli import run_mlird
from support.paths import CASES, ROOT
from support.processes import run_process
from support.shaders import Buffer, run_shader

FILES = sorted([*(CASES / "spirv").glob("*.mlir"), *(ROOT / "tests/Inputs/kernels").glob("*.mlir")])


def compile_glsl(directory, text, *options):
    """Compiles each GLSL shader for `text` in `directory`, and returns the binary of the last one."""
    result = run_mlird("preview", "-", "--target", "glsl", *options, stdin=text)
    assert result.returncode == 0, result.stderr
    for shader in result.stdout.split("#version")[1:]:
        (directory / "it.comp").write_text("#version" + shader)
        run_process(["glslangValidator", "--target-env", "vulkan1.1", "it.comp"], cwd=directory, check=True)
    return (directory / "comp.spv").read_bytes()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_glsl_compiles_with_glslang(tmp_path, path):
    assert compile_glsl(tmp_path, path.read_text()).startswith(b"\x03\x02\x23\x07")


def test_glsl_keyword_identifiers_are_renamed(tmp_path):
    names = ["sample", "patch", "precise", "shared", "buffer", "sampler", "texture2D", "devicecoherent", "int64_t", "i64vec2"]
    arguments = ", ".join(f"%{name}: i64" for name in names)
    binary = compile_glsl(tmp_path, f"func.func @f({arguments}) -> i64 {{ return %sample : i64 }}")
    assert run_shader(binary, "main", [Buffer("i64", [k + 1]) for k in range(len(names))] + [Buffer("i64")])[-1] == [1]


def test_glsl_identifiers_do_not_shadow_builtins(tmp_path):
    text = """func.func @f(%int: i32, %main: i32, %min: i32) -> i32 {
      %max = arith.maxsi %int, %main : i32
      %uint = arith.maxsi %max, %min : i32
      %square = arith.muli %uint, %uint : i32
      %least = arith.minsi %square, %max : i32
      return %least : i32
    }"""
    buffers = [Buffer("i32", [-4]), Buffer("i32", [3]), Buffer("i32", [5]), Buffer("i32")]
    assert run_shader(compile_glsl(tmp_path, text), "main", buffers)[3] == [3]


def test_while_condition_value_is_available_after_loop(tmp_path):
    text = """func.func @f(%a: memref<4xi32>) -> i32 {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %last:2 = scf.while (%i = %c0) : (index) -> (index, i32) {
        %x = memref.load %a[%i] : memref<4xi32>
        %goes_on = arith.cmpi slt, %i, %c3 : index
        scf.condition(%goes_on) %i, %x : index, i32
      } do {
      ^bb0(%j: index, %y: i32):
        %next = arith.addi %j, %c1 : index
        scf.yield %next : index
      }
      return %last#1 : i32
    }"""
    binary = compile_glsl(tmp_path, text, "--spirv-env", "minimal")
    assert run_shader(binary, "main", [Buffer("memref<4xi32>", [5, 6, 7, 8]), Buffer("i32")])[1] == [8]


@pytest.mark.parametrize("width", [8, 16, 32, 64])
@pytest.mark.parametrize("op", ["mulsi_extended", "mului_extended"])
def test_extended_multiplication_returns_both_halves(tmp_path, op, width):
    text = """func.func @f(%a: T, %b: T) -> (T, T) {
      %low, %high = arith.OP %a, %b : T
      return %low, %high : T, T
    }"""
    binary = compile_glsl(tmp_path, text.replace("T", f"i{width}").replace("OP", op))
    modulus = 1 << width

    def convert_to_signed(number):
        return (number + modulus // 2) % modulus - modulus // 2

    for a, b in [(-1, -1), (-modulus // 2, modulus // 2 - 1), (modulus // 3, -modulus // 5), (-modulus // 7, -modulus // 3)]:
        product = a * b if op == "mulsi_extended" else (a % modulus) * (b % modulus)
        buffers = [Buffer(f"i{width}", [value]) for value in (a, b, 0, 0)]
        assert run_shader(binary, "main", buffers)[2:] == [[convert_to_signed(product)], [convert_to_signed(product >> width)]]
