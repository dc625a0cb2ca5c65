"""Tests the textual output formats and their source maps."""

import pytest

from support.cli import run_mlird
from support.markers import get_range_text
from support.paths import get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer, run_shader

SOURCE = """
func.func private @scale(%value: f32, %by: f32) -> f32 {
  %scaled = arith.mulf %value, %by : f32
  return %scaled : f32
}
func.func @¦sum(%rows: memref<4x2xf32>, %weight: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %all = affine.for %row = 0 to 4 iter_args(%outer = %one) -> f32 {
    %both = affine.for %column = 0 to 2 iter_args(%inner = %outer) -> f32 {
      %cell = affine.load %rows[%row, %column] : memref<4x2xf32>
      %weighted = func.call @scale(%cell, %weight) : (f32, f32) -> f32
      %total = arith.subf %inner, %weighted fastmath<fast> : f32
      affine.yield %total : f32
    }
    affine.yield %both : f32
  }
  return %all : f32
}
"""
HEADER = [
    "Environment: full, 64-bit index, Vulkan 1.1",
    "Capabilities: Shader, Int64, SignedZeroInfNanPreserve, RoundingModeRTE",
    "Entry point: sum, workgroup size 1 x 1 x 1",
    "  set 0, binding 0: %rows : memref<4x2xf32>",
    "  set 0, binding 1: %weight : f32",
    "  set 0, binding 2: result 0 : f32",
]


def run_preview(text, target, *options):
    result = run_mlird("preview", "-", "--target", target, *options, stdin=text.replace("¦", ""))
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("target, comment", [("spirv", "//"), ("spirv-asm", ";"), ("glsl", "//")])
def test_header_lists_environment_and_bindings(target, comment):
    assert run_preview(SOURCE, target).splitlines()[: len(HEADER)] == [f"{comment} {line}" for line in HEADER]


@pytest.mark.parametrize(
    "target, output, source",
    [
        ("spirv", "%total = spirv.FSub %inner, %weighted", "%total = arith.subf"),
        ("spirv-asm", "%total = OpFSub %float %inner %weighted", "%total = arith.subf"),
        ("spirv-asm", "%weighted = OpFunctionCall %float %scale %cell", "%weighted = func.call"),
        ("spirv-asm", "%scaled = OpFMul %float %value %by", "%scaled = arith.mulf"),
        ("glsl", "total = inner - scale(", "%total = arith.subf"),
        ("glsl", "for (uint64_t column = ", "%both = affine.for"),
        ("llvm-ir", "%total = fsub fast float %inner, %weighted", "%total = arith.subf"),
    ],
)
def test_output_preserves_ssa_names_and_maps_to_source(shared_server, target, output, source):
    document = shared_server.open(SOURCE)
    result = document.request_at_cursor("mlird/preview", target=target)
    sources = [entry["source"] for entry in result["map"] if output in get_range_text(result["text"], entry["output"])]
    assert [document.get_range_text(span)[: len(source)] for span in sources] == [source], result["text"]


def test_no_contraction_is_omitted_only_with_fastmath():
    lines = [line.strip() for line in run_preview(SOURCE, "spirv-asm").splitlines() if "NoContraction" in line]
    assert lines == ["OpDecorate %scaled NoContraction"]


@pytest.mark.parametrize(
    "target, command",
    [
        ("spirv", [get_llvm_tool("mlir-translate"), "--no-implicit-module", "--serialize-spirv"]),
        ("spirv-asm", ["spirv-as", "--target-env", "vulkan1.1", "-o", "-", "-"]),
    ],
)
def test_text_output_assembles_with_external_tools(target, command):
    binary = run_process(command, input=run_preview(SOURCE, target).encode(), capture_output=True, check=True).stdout
    buffers = [Buffer("memref<8xf32>", range(8)), Buffer("f32", [2]), Buffer("f32")]
    assert run_shader(binary, "sum", buffers)[2] == [-55]


def test_environment_precedence_is_option_then_file_then_default():
    text = """module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader, Int8], []>, #spirv.resource_limits<>>} {
      func.func @f(%a: i8, %b: i16) -> (i8, i16) {
        %x = arith.muli %a, %a : i8
        %y = arith.muli %b, %b : i16
        return %x, %y : i8, i16
      }
    }"""
    assert run_preview(text, "spirv-asm", "--function", "f").splitlines()[:2] == [
        "; Environment: spirv.target_env, 32-bit index, Vulkan 1.1",
        "; Capabilities: Shader, Int8",
    ]
    assert run_preview(text, "spirv-asm", "--spirv-env", "minimal").splitlines()[1] == "; Capabilities: Shader"
    binary = run_preview(text, "spirv-binary").encode(errors="surrogateescape")
    buffers = [Buffer("i8", [-13]), Buffer("i16", [300]), Buffer("i8"), Buffer("i16")]
    assert run_shader(binary, "f", buffers)[2:] == [[-87], [24464]]


def test_glsl_preserves_buffer_names_and_emits_subtraction():
    text = """func.func @shift(%from: memref<4xf32>, %to: memref<4xf32>) {
      affine.for %i = 1 to 4 {
        %x = affine.load %from[%i - 1] : memref<4xf32>
        affine.store %x, %to[%i] : memref<4xf32>
      }
      return
    }"""
    assert "to.data[i] = from.data[i - 1u];" in run_preview(text, "glsl", "--spirv-env", "minimal")


def test_glsl_has_one_shader_per_entry_point():
    text = run_preview("func.func @first(%a: i32) { return }\nfunc.func @second(%b: f32) { return }", "glsl")
    assert text.count("#version 450") == text.count("// The shader for") == 2


@pytest.mark.parametrize("name", ['"a b"', '"größe"', '"x,y}"', '"q\\22q"', "main"])
def test_entry_point_accepts_any_symbol_name(name):
    escaped_name = name.strip('"')
    unescaped_name = escaped_name.replace("\\22", '"')
    text = f"func.func @{name}(%a: i32) -> i32 {{ return %a : i32 }}\nfunc.func @other() {{ return }}"
    assert f"// Entry point: {unescaped_name}," in run_preview(text, "glsl", "--function", escaped_name)


def test_llvm_ir_preserves_semantics():
    text = """func.func @main() -> i32 {
      %tiny = arith.constant dense<[1.0e-30, -0.0]> : tensor<2xf32>
      %c0 = arith.constant 0 : index
      %grown = math.expm1 %tiny : tensor<2xf32>
      %x = tensor.extract %grown[%c0] : tensor<2xf32>
      %kept = math.isnormal %x : f32
      %a = arith.constant -7 : i32
      %b = arith.constant 43 : i32
      %q = arith.floordivsi %a, %b : i32
      %r = arith.addi %q, %b : i32
      %status = arith.select %kept, %r, %a : i32
      return %status : i32
    }"""
    assert run_process([get_llvm_tool("lli")], input=run_preview(text, "llvm-ir"), text=True).returncode == 42


@pytest.mark.parametrize("leading_line_count", [0, 1, 20, 100_000])
def test_llvm_ir_names_are_independent_of_line_offset(leading_line_count):
    result = run_mlird("preview", "-", "--target", "llvm-ir", stdin="\n" * leading_line_count + SOURCE.replace("¦", ""))
    assert "%inner = phi float" in result.stdout, result.stderr


def test_llvm_ir_names_parameters_when_translation_adds_block():
    text = """func.func @f(%x: i32, %y: i32) -> i32 {
      cf.switch %x : i32, [default: ^a(%x : i32), 1: ^a(%y : i32)]
    ^a(%r: i32):
      return %r : i32
    }"""
    assert "@f(i32 %x, i32 %y)" in run_preview(text, "llvm-ir")
