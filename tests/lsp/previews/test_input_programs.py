"""Every target accepts TOSA, quant, complex numbers, vectors, dynamic shapes and benchmark code."""

import re

import pytest

from support.cli import run_mlird
from support.differential.targets import TARGETS
from support.paths import get_llvm_tool
from support.processes import run_process
from support.simulation import run_cpp

TARGET_NAMES = ["hls", "spirv-asm", "llvm-ir"]


def create_main(body, definitions=""):
    return f"{definitions}\nfunc.func @main() -> i32 {{\n%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n{body}\nreturn %r : i32\n}}\n"


RELU = """
func.func @relu(%x: tensor<?x?xi8>) -> tensor<?x?xi8> {
  %r = tosa.clamp %x {min_val = 0 : i8, max_val = 99 : i8} : (tensor<?x?xi8>) -> tensor<?x?xi8>
  return %r : tensor<?x?xi8>
}"""
COPY = """
func.func @copy(%x: memref<?x?xi32>, %y: memref<?x?xi32>) {
  linalg.copy ins(%x : memref<?x?xi32>) outs(%y : memref<?x?xi32>)
  return
}"""

# Each program is paired with the result of its @main.
PROGRAMS = {
    "rescale": (
        create_main("""
            %x = arith.constant dense<[64, 3200]> : tensor<2xi32>
            %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
            %s = "tosa.const"() <{values = dense<35> : tensor<1xi8>}> : () -> tensor<1xi8>
            %iz = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
            %oz = "tosa.const"() <{values = dense<-3> : tensor<1xi8>}> : () -> tensor<1xi8>
            %t = tosa.rescale %x, %m, %s, %iz, %oz {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false,
              input_unsigned = false, output_unsigned = false}
              : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi8>
            %e = tensor.extract %t[%c1] : tensor<2xi8>
            %r = arith.extsi %e : i8 to i32
            // The lowering requires i64."""),
        97,
    ),
    "quant": (
        create_main("""
            %x = arith.constant dense<[1.0, 5.5]> : tensor<2xf32>
            %q = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.uniform<i8:f32, 0.5:-3>>
            %s = quant.scast %q : tensor<2x!quant.uniform<i8:f32, 0.5:-3>> to tensor<2xi8>
            %e = tensor.extract %s[%c1] : tensor<2xi8>
            %r = arith.extsi %e : i8 to i32"""),
        8,
    ),
    "complex tensor": (
        create_main("""
            %x = arith.constant dense<[(3.0, 4.0), (5.0, 6.0)]> : tensor<2xcomplex<f32>>
            %zero = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
            %t = linalg.dot ins(%x, %x : tensor<2xcomplex<f32>>, tensor<2xcomplex<f32>>)
              outs(%zero : tensor<complex<f32>>) -> tensor<complex<f32>>
            %z = tensor.extract %t[] : tensor<complex<f32>>
            %im = complex.im %z : complex<f32>
            %r = arith.fptosi %im : f32 to i32"""),
        86,
    ),
    "vector loop": (
        create_main(
            """
            %v = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
            %w = affine.for %i = 0 to 3 iter_args(%a = %v) -> vector<2x3xi32> {
              %b = func.call @double(%a) : (vector<2x3xi32>) -> vector<2x3xi32>
              affine.yield %b : vector<2x3xi32>
            }
            %row = vector.extract %w[1] : vector<3xi32> from vector<2x3xi32>
            %r = vector.reduction <add>, %row : vector<3xi32> into i32""",
            """func.func @double(%a: vector<2x3xi32>) -> vector<2x3xi32> {
              %b = arith.addi %a, %a : vector<2x3xi32>
              return %b : vector<2x3xi32>
            }""",
        ),
        120,
    ),
    "clone": (
        create_main("""
            %m = memref.alloca() : memref<1xi32>
            %old = arith.constant 7 : i32
            %new = arith.constant 9 : i32
            memref.store %old, %m[%c0] : memref<1xi32>
            %copy = bufferization.clone %m : memref<1xi32> to memref<1xi32>
            memref.store %new, %m[%c0] : memref<1xi32>
            %r = memref.load %copy[%c0] : memref<1xi32>
            memref.dealloc %copy : memref<1xi32>"""),
        7,
    ),
}
SPLAT = create_main("""
    %t = arith.constant dense<7> : tensor<1000x1000xi32>
    %last = arith.constant 999 : index
    %r = tensor.extract %t[%last, %last] : tensor<1000x1000xi32>""")


def run_preview(text, target, *options):
    return run_mlird("preview", "-", "--target", target, *options, stdin=text)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_programs_compute_the_expected_result(server, target):
    results = target.run_programs(server, [text for text, _ in PROGRAMS.values()])
    assert dict(zip(PROGRAMS, results)) == {name: expected for name, (_, expected) in PROGRAMS.items()}


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_large_splat_has_small_output(target):
    result = run_preview(SPLAT, target)
    assert result.returncode == 0 and len(result.stdout) < 5000, result.stderr


def test_splat_constructor_initializes_the_last_element():
    result = run_process([get_llvm_tool("lli"), "-"], input=run_preview(SPLAT, "llvm-ir").stdout, text=True)
    assert result.returncode == 7


@pytest.mark.parametrize("target", TARGET_NAMES)
def test_shape_option_makes_arguments_and_results_static(target):
    result = run_preview(RELU, target, "--shape", "x=4x8")
    assert result.returncode == 0, result.stderr
    expected = {"hls": "ap_int<8> x[4][8], ap_int<8> r[4][8]", "spirv-asm": "memref<4x8xi8>", "llvm-ir": "@relu("}
    assert expected[target] in result.stdout


@pytest.mark.parametrize("target", ["hls", "spirv-asm"])
def test_rejection_of_dynamic_size_names_shape_option(target):
    assert "--shape x=?x? --shape y=?x?" in run_preview(COPY, target).stderr


@pytest.mark.parametrize(
    ("shape", "status", "message"),
    [
        ("x", 2, "invalid shape 'x'"),
        ("x=4x", 2, "invalid shape 'x=4x'"),
        ("z=4", 1, "unknown argument 'z'"),
        ("x=4", 1, "the shape 4 does not match"),
    ],
)
def test_invalid_shape_is_reported(shape, status, message):
    result = run_preview(COPY, "hls", "--shape", shape)
    assert result.returncode == status and message in result.stderr


def test_preview_request_accepts_shapes(server):
    result = server.open(COPY).request("mlird/preview", target="hls", shapes=["x=2x3", "y=2x3"])
    assert "x[2][3]" in result["text"]


def create_caller(name, shape):
    return f"""
        func.func @{name}(%m: memref<{shape}xi32>) {{
          %d = memref.cast %m : memref<{shape}xi32> to memref<?x?xi32>
          call @copy(%d, %d) : (memref<?x?xi32>, memref<?x?xi32>) -> ()
          return
        }}"""


@pytest.mark.parametrize("options", [[], ["--function", "copy"]])
def test_shapes_come_from_callers_that_agree(options):
    agreeing = run_preview(COPY + create_caller("a", "2x3") + create_caller("b", "2x3"), "hls", *options)
    assert "void copy(ap_int<32> x[2][3], ap_int<32> y[2][3])" in agreeing.stdout
    assert run_preview(COPY + create_caller("a", "2x3") + create_caller("b", "3x2"), "hls", *options).returncode == 1


def test_transform_script_runs_before_the_target():
    text = """
        func.func @f(%m: memref<8xf32>, %x: f32) {
          linalg.fill ins(%x : f32) outs(%m : memref<8xf32>)
          return
        }
        module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
            %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
            %tiled, %loop = transform.structured.tile_using_for %fill tile_sizes [4]
              : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
            transform.yield
          }
        }"""
    assert run_preview(text, "hls").stdout.count("for (") == 1
    assert run_preview(text, "hls", "--function", "f", "--pipeline", "transform-interpreter").stdout.count("for (") == 2


BENCHMARK = """func.func private @rtclock() -> f64
func.func private @printMemrefF32(memref<*xf32>)
func.func @f(%m: memref<4xf32>) {
  %start = call @rtclock() : () -> f64
  %elapsed = arith.subf %start, %start : f64
  %any = memref.cast %m : memref<4xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  vector.print %elapsed : f64
  return
}"""


@pytest.mark.parametrize("target", ["hls", "spirv-asm"])
def test_timing_and_printing_are_omitted_with_warnings(target):
    result = run_preview(BENCHMARK, target)
    assert result.returncode == 0 and "rtclock" not in result.stdout
    assert re.findall(r":(\d+):\d+: warning: .* is omitted", result.stderr) == ["4", "7", "8"]
    returning = BENCHMARK.replace("4xf32>) {", "4xf32>) -> f64 {").replace("return", "return %elapsed : f64")
    assert ":9:3: error: 'func.return' uses a measured time" in run_preview(returning, target).stderr


def test_unregistered_op_on_vectors_is_rejected_by_hls():
    text = 'func.func @f(%v: vector<8xf32>) {\n"other.op"(%v) : (vector<8xf32>) -> ()\nreturn\n}'
    assert ":2:1: error: cannot synthesize 'other.op'" in run_preview(text, "hls").stderr


def test_external_function_is_declared_in_cpp():
    text = """
        func.func private @scale(f32) -> f32
        func.func @f(%x: f32) -> f32 {
          %y = call @scale(%x) : (f32) -> f32
          return %y : f32
        }"""
    driver = """
        #include <cstdio>
        void scale(float x, float &result) { result = 3 * x; }
        int main() { float y; f(2, y); std::printf("%g", y); }"""
    assert run_cpp(run_preview(text, "hls").stdout + driver) == b"6"
    assert "void scale(float arg0, float &result0);" in run_preview(run_preview(text, "emithls").stdout, "hls").stdout
