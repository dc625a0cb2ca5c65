"""Tests materializations, external functions, dynamic layouts and `affine.if` conditions in previews."""

import itertools
import re

import pytest

from support.cli import run_mlird
from support.paths import get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer
from support.simulation import Call, emit_hls_cpp, simulate_calls

TENSOR = "tensor<2x2xi32>"
MATERIALIZE = f"%r = bufferization.materialize_in_destination %source in %dest : ({TENSOR}, {TENSOR}) -> {TENSOR}"
TRANSPOSED = "memref<2x2xi32, strided<[1, 2]>>"


def run_llvm_main(text, definitions=""):
    """Returns the exit code of `@main` in `text`. The LLVM IR `definitions` replaces the declaration of `@external`."""
    preview = run_mlird("preview", "-", "--target", "llvm-ir", stdin=text)
    assert preview.returncode == 0, preview.stderr
    module = re.sub(r"(?m)^declare .*@external\(.*$", "", preview.stdout) + definitions
    result = run_process([get_llvm_tool("lli"), "-O0"], input=module, capture_output=True, text=True)
    assert result.stderr == ""
    return result.returncode


@pytest.mark.parametrize("target", ["hls", "spirv", "llvm-ir"])
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"%dest = arith.select %condition, %t, %source : {TENSOR}\n{MATERIALIZE}", "that control flow selects"),
        (
            f"""%swapped:2 = affine.for %i = 0 to 3 iter_args(%dest = %t, %other = %source) -> ({TENSOR}, {TENSOR}) {{
              {MATERIALIZE}
              affine.yield %other, %r : {TENSOR}, {TENSOR}
            }}""",
            "that control flow selects",
        ),
        (f"%dest = call @identity(%t) : ({TENSOR}) -> {TENSOR}\n{MATERIALIZE}", "through a result of 'func.call'"),
        (
            f"""call @store(%source, %t) : ({TENSOR}, {TENSOR}) -> ()
            return }}
            func.func private @store(%source: {TENSOR}, %dest: {TENSOR}) {{
            {MATERIALIZE}""",
            "through an argument of 'func.func'",
        ),
        (
            f"""%flat = tensor.collapse_shape %t [[0, 1]] : {TENSOR} into tensor<4xi32>
            %dest = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2] : tensor<4xi32> into {TENSOR}
            {MATERIALIZE}""",
            "through 'tensor.collapse_shape', which is not a view of",
        ),
    ],
    ids=["select", "swap", "call_result", "callee_argument", "noncontiguous_reshape"],
)
def test_materialization_without_equivalent_view_is_rejected(target, body, reason):
    text = f"""func.func private @identity(%t: {TENSOR}) -> {TENSOR} {{ return %t : {TENSOR} }}
    func.func @f(%m: {TRANSPOSED}, %source: {TENSOR}, %condition: i1) {{
      %t = bufferization.to_tensor %m restrict writable : {TRANSPOSED} to {TENSOR}
      {body}
      return
    }}"""
    result = run_mlird("preview", "-", "--target", target, stdin=text)
    line_number = text[: text.index(MATERIALIZE)].count("\n") + 1
    assert result.returncode == 1
    assert re.search(rf":{line_number}:\d+: error: .*writable memref {reason}", result.stderr), result.stderr


WRITING_FUNCTION = """
define void @external(ptr %allocated, ptr %aligned, i64 %offset, i64 %size, i64 %stride) {
  store i32 9, ptr %aligned
  ret void
}
"""


def create_external_call(attributes, producer):
    return f"""func.func private @external(tensor<4xi32> {attributes})
    func.func @main() -> i32 {{
      %c0 = arith.constant 0 : index
      %seven = arith.constant 7 : i32
      %t = {producer} : tensor<4xi32>
      call @external(%t) : (tensor<4xi32>) -> ()
      %x = tensor.extract %t[%c0] : tensor<4xi32>
      return %x : i32
    }}"""


@pytest.mark.parametrize("producer", ["tensor.splat %seven", "arith.constant dense<7>"])
@pytest.mark.parametrize("attributes", ["", '{bufferization.access = "write"}', '{bufferization.access = "read-write"}'])
def test_external_function_does_not_modify_live_tensor(attributes, producer):
    assert run_llvm_main(create_external_call(attributes, producer), WRITING_FUNCTION) == 7


@pytest.mark.parametrize("access", ["read", "none"])
def test_read_only_external_parameter_is_not_copied(access):
    text = create_external_call(f'{{bufferization.access = "{access}"}}', "arith.constant dense<7>")
    output = run_mlird("preview", "-", "--target", "llvm-ir", stdin=text).stdout
    assert "call void @external" in output and "malloc" not in output


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("strided<[?, ?], offset: ?>", ["strided<[3, 1]>"]),
        ("strided<[?, 1]>", ["strided<[3, 1]>"]),
        ("strided<[4, 1], offset: ?>", ["strided<[4, 1]>"]),
        ("strided<[3, 1]>", []),
    ],
)
def test_hls_states_required_layout(layout, expected):
    text = f"func.func @f(%m: memref<2x3xi32, {layout}>) {{\nreturn\n}}"
    dialect = run_mlird("preview", "-", "--target", "emithls", stdin=text).stdout
    assert re.findall(r"emithls.required_layout = (.*?>)", dialect) == expected
    for source in (text, dialect):
        assert re.findall(r"// Precondition: m has the layout (.*)\.\nvoid f\(", emit_hls_cpp(source)) == expected


def test_hls_callee_with_dynamic_layout_reads_layout_of_caller():
    dynamic = "memref<2x2xi32, strided<[?, ?], offset: ?>>"
    text = f"""func.func @read(%m: {dynamic}) -> i32 {{
      %x = affine.load %m[0, 1] : {dynamic}
      return %x : i32
    }}
    func.func @f(%a: memref<2x2xi32>, %b: {TRANSPOSED}) -> (i32, i32) {{
      %row_major = memref.cast %a : memref<2x2xi32> to {dynamic}
      %column_major = memref.cast %b : {TRANSPOSED} to {dynamic}
      %x = call @read(%row_major) : ({dynamic}) -> i32
      %y = call @read(%column_major) : ({dynamic}) -> i32
      return %x, %y : i32, i32
    }}"""
    buffers = [Buffer("memref<2x2xi32>", [0, 1, 2, 3]), Buffer("memref<4xi32>", [0, 1, 2, 3]), Buffer("i32"), Buffer("i32")]
    assert list(simulate_calls([Call(emit_hls_cpp(text), "f", buffers)])[0][2:]) == [[1], [2]]


@pytest.mark.parametrize("relation", [">=", "=="])
def test_affine_if_adds_no_overflow(relation):
    """Checks each constraint on all pairs of boundary values for which no subexpression of it overflows."""
    maximum = 2**63 - 1
    values = [-maximum, -1, 0, 1, 2, maximum - 1, maximum]
    constraints = itertools.product(["a - b", "-a + b", "-a", "a", "a + b", "a - b * 2"], [-2, -1, 0, 1])
    functions, checks = [], []
    for index, (expression, offset) in enumerate(constraints):
        functions.append(f"""func.func @check{index}(%a: index, %b: index, %expected: i1, %failed: i1) -> i1 {{
          %true = arith.constant true
          %false = arith.constant false
          %actual = affine.if affine_set<()[a, b] : ({expression} + {offset} {relation} 0)>()[%a, %b] -> i1 {{
            affine.yield %true : i1
          }} else {{
            affine.yield %false : i1
          }}
          %differs = arith.xori %actual, %expected : i1
          %result = arith.ori %failed, %differs : i1
          return %result : i1
        }}""")
        for (i, a), (j, b) in itertools.product(enumerate(values), repeat=2):
            value = eval(expression, {"a": a, "b": b})
            if max(abs(value), abs(value + offset), abs(b * 2) if "*" in expression else 0) <= maximum:
                expected = value + offset >= 0 if relation == ">=" else value + offset == 0
                operands = f"%value{i}, %value{j}, %{expected}, %failed{len(checks)}"
                checks.append(f"%failed{len(checks) + 1} = call @check{index}({operands}) : (index, index, i1, i1) -> i1")
    main = [
        "func.func @main() -> i32 {",
        "%True = arith.constant true\n%False = arith.constant false\n%failed0 = arith.constant false",
        *(f"%value{i} = arith.constant {value} : index" for i, value in enumerate(values)),
        *checks,
        f"%status = arith.extui %failed{len(checks)} : i1 to i32\nreturn %status : i32\n}}",
    ]
    assert run_llvm_main("\n".join(functions + main)) == 0


def test_hls_rejects_allocation_with_run_time_stride():
    text = """func.func @f(%stride: index, %x: i32) -> i32 {
  %m = memref.alloca()[%stride] : memref<4xi32, strided<[?]>>
  affine.store %x, %m[1] : memref<4xi32, strided<[?]>>
  %r = affine.load %m[0] : memref<4xi32, strided<[?]>>
  return %r : i32
}"""
    result = run_mlird("preview", "-", "--target", "hls", stdin=text)
    assert result.returncode == 1
    assert "can't synthesize the layout of 'memref<4xi32, strided<[?]>>'" in result.stderr
