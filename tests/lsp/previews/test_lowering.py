"""Tests that each target preserves value semantics and layouts, and warns about ignored ops and annotations."""

import os
import re
import subprocess

import pytest

from support.case_headers import get_header_value
from support.cli import run_mlird
from support.paths import CASES, get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer, UnsupportedError, compile_shader, run_shader
from support.simulation import Call, emit_hls_cpp, simulate_calls
from support.tensor_programs import TensorProgramGenerator

PROGRAMS = {path.stem: path.read_text() for path in sorted((CASES / "lowering").glob("*.mlir"))}
PROGRAM_COUNT = int(os.environ.get("MLIRD_TENSOR_PROGRAMS", 12))
# Counts the live allocations, and overwrites freed memory so that a later read changes the result.
LLVM_DRIVER = r"""
@live_count = global i32 0
@format = constant [7 x i8] c"%d %d\0A\00"
declare ptr @calloc(i64, i64)
declare ptr @memset(ptr, i32, i64)
declare i32 @printf(ptr, ...)
define ptr @counting_malloc(i64 %size) {
  atomicrmw add ptr @live_count, i32 1 monotonic
  %total = add i64 %size, 16
  %block = call ptr @calloc(i64 %total, i64 1)
  store i64 %size, ptr %block
  %data = getelementptr i8, ptr %block, i64 16
  call ptr @memset(ptr %data, i32 51, i64 %size)
  ret ptr %data
}
define void @counting_free(ptr %data) {
  atomicrmw sub ptr @live_count, i32 1 monotonic
  %block = getelementptr i8, ptr %data, i64 -16
  %size = load i64, ptr %block
  call ptr @memset(ptr %data, i32 85, i64 %size)
  ret void
}
define i32 @main() {
  %result = call i32 @tested_main()
  %live = load i32, ptr @live_count
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %live)
  ret i32 0
}
"""


def run_llvm_ir(text):
    """Returns the result of `@main`, and asserts that it frees each allocation."""
    completed = run_mlird("preview", "-", "--target", "llvm-ir", stdin=text)
    assert completed.returncode == 0, completed.stderr
    module = re.sub(r"(?m)^declare .*@(malloc|free)\(.*$", "", completed.stdout).replace("@main(", "@tested_main(")
    module = re.sub(r"@(malloc|free)\(", r"@counting_\1(", module) + LLVM_DRIVER
    command = [get_llvm_tool("lli"), "-O0", f"--dlopen={get_llvm_tool('lli').parent.parent}/lib/libmlir_c_runner_utils.so"]
    output = run_process(command, input=module, stdout=subprocess.PIPE, text=True, check=True).stdout
    result, live_count = map(int, output.split())
    assert live_count == 0, text
    return result


def run_programs(target, texts):
    if target == "llvm-ir":
        return [run_llvm_ir(text) for text in texts]
    if target == "spirv":
        return [run_shader(compile_shader(text, "main"), "main", [Buffer("i32")])[0][0] for text in texts]
    return [buffers[0][0] for buffers in simulate_calls([Call(emit_hls_cpp(text, "main"), "main_", [Buffer("i32")]) for text in texts])]


@pytest.mark.parametrize("target", ["hls", "spirv", "llvm-ir"])
def test_regression_cases_return_expected_values(target):
    texts = {name: text for name, text in PROGRAMS.items() if f"// unsupported: {target}" not in text}
    for name in [name for name, text in texts.items() if f"// {target} rejects:" in text]:
        text = texts.pop(name)
        with pytest.raises(UnsupportedError, match=get_header_value(text, f"{target} rejects")):
            run_programs(target, [text])
    expected = {name: int(get_header_value(text, "main returns")) for name, text in texts.items()}
    assert dict(zip(texts, run_programs(target, texts.values()))) == expected


@pytest.mark.parametrize(
    ("target", "has_dynamic_shapes"), [("hls", False), ("spirv", False), ("llvm-ir", False), ("llvm-ir", True)]
)
def test_tensor_programs_preserve_value_semantics(target, has_dynamic_shapes):
    programs = [TensorProgramGenerator(seed, has_dynamic_shapes).generate_program() for seed in range(PROGRAM_COUNT)]
    assert run_programs(target, [text for text, _ in programs]) == [expected for _, expected in programs]


def test_update_chain_uses_one_buffer():
    tensor = "tensor<4xf32>"
    chain = [f"%t{k + 1} = linalg.abs ins(%t{k} : {tensor}) outs(%t{k} : {tensor}) -> {tensor}" for k in range(200)]
    text = "\n".join(
        [
            "func.func private @print(tensor<*xf32>)",
            f"func.func @f(%t0: {tensor}) {{",
            *chain,
            f"%unranked = tensor.cast %t200 : {tensor} to tensor<*xf32>",
            "call @print(%unranked) : (tensor<*xf32>) -> ()",
            "return\n}",
        ]
    )
    output = run_mlird("preview", "-", "--target", "llvm-ir", stdin=text).stdout
    assert re.findall(r"call \w+ @(\w+)\(", output.replace("@llvm.", "")) == ["malloc", "print", "free"]


@pytest.mark.parametrize(
    ("layout", "element_count", "offset"),
    [
        ("strided<[1, 2]>", 6, 5),
        ("strided<[8, 2], offset: 3>", 16, 15),
        ("strided<[-3, 1], offset: 3>", 6, 2),
        ("strided<[4, 1], offset: ?>", 7, 6),
    ],
)
def test_hls_parameter_preserves_strided_layout(layout, element_count, offset):
    text = f"""func.func @read(%m: memref<2x3xi32, {layout}>) -> i32 {{
      %x = affine.load %m[1, 2] : memref<2x3xi32, {layout}>
      return %x : i32
    }}"""
    assert f"m[{element_count}]" in emit_hls_cpp(text)
    buffers = [Buffer(f"memref<{element_count}xi32>", list(range(element_count))), Buffer("i32")]
    assert simulate_calls([Call(emit_hls_cpp(text), "read", buffers)])[0][1] == [offset]


@pytest.mark.parametrize("layout", ["strided<[1, ?]>", "strided<[-3, 1]>"])
def test_hls_rejects_unsupported_layout(layout):
    with pytest.raises(UnsupportedError, match=f"can't synthesize the layout of .*{re.escape(layout)}"):
        emit_hls_cpp(f"func.func @f(%m: memref<2x3xi32, {layout}>) {{\nreturn\n}}")


ANNOTATED = """func.func @f(%a: memref<8xf32> {llvm.noalias}, %x: f32, %valid: i1) {
  cf.assert %valid, "invalid"
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xf32>
  } {loop_annotation = #llvm.loop_annotation<unroll = <count = 2 : i32>, pipeline = <initiationinterval = 3 : i32>,
                                             vectorize = <width = 4 : i32>>}
  return
}"""


def test_hls_converts_or_reports_annotations():
    result = run_mlird("preview", "-", "--target", "hls", stdin=ANNOTATED)
    assert re.findall(r"#pragma HLS (\w+ \S+)", result.stdout) == ["PIPELINE II=3", "UNROLL factor=2"]
    assert re.findall(r":(\d+):3: warning: .*?'(.*?)'", result.stderr) == [("2", "cf.assert"), ("3", "vectorize")]
    assert "{llvm.noalias}" in run_mlird("preview", "-", "--target", "emithls", stdin=ANNOTATED).stdout


def test_llvm_ir_preserves_annotations():
    assert '"llvm.loop.unroll.count", i32 2' in run_mlird("preview", "-", "--target", "llvm-ir", stdin=ANNOTATED).stdout


def test_server_publishes_lowering_warnings(server):
    document = server.open(ANNOTATED.replace("@f", "@¦f"))

    def get_published_warnings():
        diagnostics = [item for item in server.published_diagnostics[document.uri]["diagnostics"] if item.get("code") == "preview"]
        return [(item["range"]["start"]["line"], item["severity"]) for item in diagnostics]

    assert document.get_errors() == []
    assert document.request_at_cursor("mlird/preview", target="hls", id="panel")["status"] == "ok"
    server.wait_until(get_published_warnings)
    assert get_published_warnings() == [(1, 2), (2, 2)]


def test_hls_omits_computation_of_constant_bound():
    text = """func.func @f(%a: memref<34xf32>, %x: f32) {
      %n = arith.constant 34 : index
      affine.for %i = 1 to affine_map<()[s] -> (s - 1)>()[%n] {
        affine.store %x, %a[%i] : memref<34xf32>
      }
      return
    }"""
    assert re.findall(r"int \w+ = .*", emit_hls_cpp(text)) == ["int i = 1; i < 33; i++) {"]


@pytest.mark.parametrize("target", ["hls", "spirv", "llvm-ir"])
def test_sparse_tensor_is_rejected(target):
    text = """#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
    func.func @f(%t: tensor<4xf32, #sparse>, %i: index) -> f32 {
      %x = tensor.extract %t[%i] : tensor<4xf32, #sparse>
      return %x : f32
    }"""
    result = run_mlird("preview", "-", "--target", target, stdin=text)
    assert result.returncode == 1 and "cannot lower the sparse layout" in result.stderr
