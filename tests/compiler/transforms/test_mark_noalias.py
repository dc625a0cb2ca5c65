"""Tests mark-noalias, which declares that the arguments of a function with unknown callers do not alias."""

import pytest

from support.cli import run_mlird
from support.paths import MLIRD_OPT
from support.processes import run_process

BUFFER = "memref<4xi32, strided<[1], offset: ?>>"
SCALE = f"""!buffer = {BUFFER}
// Scales by the first element.
func.func @scale(%gains: !buffer,  // read only
                 %count: index,
                 %output: !buffer {{my.tag}}) {{
  affine.for %i = 0 to 4 {{
    %gain = affine.load %gains[0] : !buffer
    affine.store %gain, %output[%i] : !buffer
  }}
  return
}}
"""
MARKED = SCALE.replace("%gains: !buffer", "%gains: !buffer {llvm.noalias}").replace("{my.tag}", "{llvm.noalias, my.tag}")


def make_caller(operands, callee="scale"):
    return f"""func.func @forward(%a: !buffer, %n: index, %b: !buffer) {{
  call @scale(%a, %n, %b) : (!buffer, index, !buffer) -> ()
  return
}}
func.func @main() {{
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %x = memref.alloc() : memref<8xi32>
  %y = memref.alloc() : memref<8xi32>
  %low = memref.subview %x[%c0] [4] [1] : memref<8xi32> to !buffer
  %middle = memref.subview %x[%c2] [4] [1] : memref<8xi32> to !buffer
  %high = memref.subview %x[%c4] [4] [1] : memref<8xi32> to !buffer
  %other = memref.subview %y[%c0] [4] [1] : memref<8xi32> to !buffer
  call @{callee}({operands[0]}, %c0, {operands[1]}) : (!buffer, index, !buffer) -> ()
  return
}}
"""


def run_action(action, text, line):
    return run_mlird("fix", "-", "--action", action, "--at", str(line), stdin=text)


@pytest.mark.parametrize(
    "text",
    [SCALE, SCALE.replace("func.func", "func.func private").replace("}) {", "}) attributes {llvm.emit_c_interface} {")],
    ids=["public", "c_interface"],
)
def test_exported_function_arguments_may_alias_despite_visible_callers(text):
    caller = make_caller(["%low", "%other"]).replace("func.func @forward", "func.func private @forward")
    result = run_action("hoist-invariants", text + caller.replace("call @scale(%low", "call @forward(%low"), 6)
    assert result.returncode == 1
    assert "%gains and %output may be the same buffer; if they never overlap, apply mark-noalias to @scale" in result.stderr


@pytest.mark.parametrize("line", [3, 6], ids=["function", "loop"])
def test_mark_noalias_preserves_formatting_and_enables_hoisting(line):
    assert run_action("mark-noalias", SCALE, line).stdout == MARKED
    assert run_action("hoist-invariants", MARKED, 6).returncode == 0


def test_fix_all_does_not_add_noalias():
    assert "noalias" not in run_mlird("fix", "-", stdin=SCALE).stdout


def test_mark_noalias_pass_marks_memref_arguments():
    command = [MLIRD_OPT, "--mlird-mark-noalias"]
    result = run_process(command, input=SCALE, capture_output=True, text=True, check=True)
    assert result.stdout.count("llvm.noalias") == 2


@pytest.mark.parametrize("second_operand", ["%other", "%high"])
def test_mark_noalias_accepts_disjoint_operands(second_operand):
    caller = make_caller(["%low", second_operand])
    assert run_action("mark-noalias", SCALE + caller, 3).stdout == MARKED + caller


@pytest.mark.parametrize("callee", ["scale", "forward"])
@pytest.mark.parametrize("second_operand", ["%low", "%middle"])
def test_mark_noalias_rejects_overlapping_operands(callee, second_operand):
    result = run_action("mark-noalias", SCALE + make_caller(["%low", second_operand], callee), 3)
    assert result.returncode == 1 and "@main passes one buffer for %gains and %output" in result.stderr


def test_mark_noalias_rejects_argument_aliasing_global():
    text = """memref.global "private" @state : memref<i32> = dense<0>
func.func @save(%source: memref<i32>) {
  %state = memref.get_global @state : memref<i32>
  %x = memref.load %source[] : memref<i32>
  memref.store %x, %state[] : memref<i32>
  return
}
func.func @main() {
  %state = memref.get_global @state : memref<i32>
  call @save(%state) : (memref<i32>) -> ()
  return
}
"""
    assert "@main passes one buffer for %source and @state" in run_action("mark-noalias", text, 2).stderr


def test_mark_noalias_enables_interchange_in_emithls_function():
    text = """emithls.func @transpose(%a: !emithls.array<4x4xi8>, %b: !emithls.array<4x4xi8>) {
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      %x = emithls.array.read %a[%i, %j] : !emithls.array<4x4xi8> -> i8
      emithls.array.write %x, %b[%j, %i] : i8 -> !emithls.array<4x4xi8>
    }
  }
}
"""
    assert "apply mark-noalias to @transpose" in run_action("interchange-loops", text, 2).stderr
    marked = run_action("mark-noalias", text, 1).stdout
    assert marked.count("{llvm.noalias}") == 2
    assert run_action("interchange-loops", marked, 2).returncode == 0
    assert run_mlird("preview", "-", "--target", "hls", stdin=marked).stdout == run_mlird("preview", "-", "--target", "hls", stdin=text).stdout != ""


def test_mark_noalias_skips_gpu_memory_attributions():
    text = """gpu.module @kernels {
  gpu.func @copy(%a: memref<f32>, %b: memref<f32>) workgroup(%tile: memref<f32, 3>) kernel {
    memref.copy %a, %tile : memref<f32> to memref<f32, 3>
    memref.copy %tile, %b : memref<f32, 3> to memref<f32>
    gpu.return
  }
}
"""
    marked = run_action("mark-noalias", text, 2).stdout
    assert "(%a: memref<f32> {llvm.noalias}, %b: memref<f32> {llvm.noalias}) workgroup(%tile: memref<f32, 3>)" in marked
