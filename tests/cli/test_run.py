"""Tests `mlird run` and `mlird compare`."""

import json
import os
import struct

import pytest

from support.case_headers import get_header_value
from support.cli import run_mlird
from support.paths import CASES, MLIRD
from support.processes import run_process

DIVIDE = """func.func @f(%a: i32, %b: i32) -> i32 {
  %r = arith.divsi %a, %b : i32
  return %r : i32
}"""
DOUBLE = """func.func @f(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %r = arith.addf %x, %x : tensor<?x2xf32>
  return %r : tensor<?x2xf32>
}"""
LOAD = """func.func @f(%m: memref<?xi8>, %i: index) -> i8 {
  %r = memref.load %m[%i] : memref<?xi8>
  return %r : i8
}"""


def run_json(text, *arguments):
    result = run_mlird("run", "-", "--format", "json", *arguments, stdin=text)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def compare_texts(directory, original, modified):
    (directory / "a.mlir").write_text(original)
    (directory / "b.mlir").write_text(modified)
    return run_mlird("compare", "a.mlir", "b.mlir", "--trials", "30", cwd=directory)


def test_scalars_in_text_and_json():
    assert run_mlird("run", "-", "--arg", "-7", "--arg", "2", stdin=DIVIDE).stdout == "result = -3\n"
    assert run_json(DIVIDE, "--arg=9", "--arg=3") == {"results": [3], "arguments": [9, 3], "output": ""}


def test_tensor_from_list_npy_and_seed(tmp_path):
    assert run_json(DOUBLE, "--arg", "[[1, 0.25], [inf, -3]]")["results"] == [[[2, 0.5], ["inf", -6]]]
    header = b"{'descr': '<f8', 'fortran_order': True, 'shape': (3, 2), }\n"
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + struct.pack("<6d", *range(6)))
    assert run_json(DOUBLE, "--arg", path)["results"] == [[[0, 6], [2, 8], [4, 10]]]
    result = run_json(DOUBLE, "--shape", "x=5x2", "--seed", "3")
    assert len(result["results"][0]) == 5
    assert result["results"][0][4] == pytest.approx([2 * element for element in result["arguments"][0][4]])


def test_vectors_strided_memrefs_and_printing():
    result = run_json(
        """func.func private @printMemrefI32(memref<*xi32>)
func.func @f(%v: vector<2x2xi32>, %m: memref<2xi32, strided<[3], offset: 1>>) -> vector<2x2xi32> {
  %r = arith.muli %v, %v : vector<2x2xi32>
  %x = vector.extract %r[1, 0] : i32 from vector<2x2xi32>
  vector.print %x : i32
  affine.store %x, %m[1] : memref<2xi32, strided<[3], offset: 1>>
  %u = memref.cast %m : memref<2xi32, strided<[3], offset: 1>> to memref<*xi32>
  call @printMemrefI32(%u) : (memref<*xi32>) -> ()
  return %r : vector<2x2xi32>
}""",
        "--arg=[[1,2],[3,4]]",
        "--arg=5",
    )
    assert (result["results"], result["arguments"][1]) == ([[[1, 4], [9, 16]]], [5, 9])
    assert result["output"].startswith("9\n") and result["output"].endswith("[5,  9]\n")


def test_gpu_launch():
    text = """func.func @f(%m: memref<6xindex>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c3, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %tx, %m[%i] : memref<6xindex>
    gpu.terminator
  }
  return
}"""
    assert run_json(text)["arguments"] == [[0, 1, 2, 0, 1, 2]]


@pytest.mark.parametrize("name", ["unroll_unsigned_i8", "fuse_aliased_args", "hoist_affine_if_guarded_mod"])
def test_regression_program(name):
    text = (CASES / "loops" / f"{name}.mlir").read_text()
    assert run_json(text)["results"] == [int(get_header_value(text, "main returns"))]


@pytest.mark.parametrize(
    "text, arguments, status, message",
    [
        (DIVIDE, ["7", "0"], 1, "<stdin>:2:3: error: division by zero: 7 / 0"),
        (DIVIDE, ["-2147483648", "-1"], 1, "signed division overflow: -2147483648 / -1"),
        (LOAD, ["[1,2,3]", "3"], 1, ":2:3: error: subscript 3 is out of bounds for dimension 0 of size 3"),
        ('func.func @f(%c: i1) {\n  cf.assert %c, "no"\n  return\n}', ["false"], 1, ":2:3: error: assertion failed: no"),
        ("func.func private @undefined_g()\nfunc.func @f() {\n  call @undefined_g() : () -> ()\n  return\n}", [], 1, "no definition"),
        (LOAD, ["[300]"], 2, "argument %m: expected an integer from -128 to 255, but got '300'"),
        (DOUBLE, ["[1,2]"], 2, "expected the shape ?x2, but got the shape 2"),
    ],
)
def test_run_error(text, arguments, status, message):
    result = run_mlird("run", "-", *(f"--arg={argument}" for argument in arguments), stdin=text)
    assert result.returncode == status and message in result.stderr, result.stderr


def test_memory_limit():
    text = """func.func @f(%v: i64) -> memref<250000000xi64> {
  %m = memref.alloc() : memref<250000000xi64>
  linalg.fill ins(%v : i64) outs(%m : memref<250000000xi64>)
  return %m : memref<250000000xi64>
}"""
    result = run_mlird("run", "-", stdin=text, env={"MLIRD_MEMORY_LIMIT": "500"})
    assert result.returncode == 1 and "the function needed more than 500 MB of memory" in result.stderr, result.stderr


def test_compare_skips_undefined_inputs(tmp_path):
    result = compare_texts(tmp_path, LOAD, LOAD)
    assert result.returncode == 0 and result.stdout.startswith("@f is equal on 30 inputs (skipped "), result


def test_compare_finds_aliasing(tmp_path):
    text = "func.func @f(%a: memref<2xi32>, %b: memref<2xi32>, %v: i32) -> i32 {{\n{}\n{}\nreturn %r : i32\n}}"
    load, store = "%r = affine.load %a[0] : memref<2xi32>", "affine.store %v, %b[0] : memref<2xi32>"
    result = compare_texts(tmp_path, text.format(load, store), text.format(store, load))
    assert result.returncode == 1 and "--arg alias:0" in result.stdout, result


def test_compare_ignores_uninitialized_memory(tmp_path):
    header = "func.func @f() -> memref<2xi32> {\n%m = memref.alloc() : memref<2xi32>\n"
    store = "%c = arith.constant 1 : i32\naffine.store %c, %m[0] : memref<2xi32>\n"
    footer = "return %m : memref<2xi32>\n}"
    result = compare_texts(tmp_path, header + footer, header + store + footer)
    assert "uninitialized memory" in result.stderr and not result.stdout, result


def test_compare_names_the_pass_and_prints_working_commands():
    path = CASES / "loops" / "licm_affine_zero_trip_store.mlir"
    result = run_mlird("compare", path, "--function=kernel", "--pipeline=cse,affine-loop-invariant-code-motion,lower-affine")
    assert result.returncode == 1 and result.stdout.startswith("@kernel differs: %m["), result
    _, original, modified, first_pass = result.stdout.splitlines()
    assert first_pass == "first pass that changes the result: affine-loop-invariant-code-motion"
    environment = {**os.environ, "PATH": f"{MLIRD.parent}:{os.environ['PATH']}"}
    outputs = [
        run_process(["sh", "-c", line.split(": ", 1)[1]], env=environment, capture_output=True, check=True).stdout
        for line in (original, modified)
    ]
    assert outputs[0].split(b" = ")[1] != outputs[1].split(b" = ")[1]
