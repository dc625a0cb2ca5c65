"""Tests `mlird reduce`."""

import os
import signal
import subprocess

import pytest

from support.cli import run_mlird
from support.paths import MLIRD

# Bufferization rejects a tensor op that has no bufferization model.
OFFENDING_OP = '"acme.bad"(%tensor, %v20) : (tensor<4xi32>, i32) -> ()'
PIPELINE = "cse,one-shot-bufferize,symbol-dce"


def create_function(name, extra_op=""):
    lines = [f"func.func @{name}(%v0: i32, %flag: i1, %tensor: tensor<4xi32>) -> i32 {{"]
    for index in range(1, 40):
        lines.append(f"  %v{index} = arith.addi %v{index - 1}, %v0 : i32  // A comment.")
        if index == 20:
            lines += ["  cf.br ^next", "^next:", "  scf.if %flag {", f"    {extra_op}", "  }"]
    return "\n".join([*lines, "  return %v39 : i32", "}", ""])


SOURCE = "#unused = 1 : i32\n" + create_function("a") + create_function("b", OFFENDING_OP) + create_function("c")


def test_pipeline_failure_is_reduced_to_offending_op_and_pass():
    result = run_mlird("reduce", "-", "--pipeline", PIPELINE, stdin=SOURCE)
    assert result.returncode == 0 and "reduced pipeline: one-shot-bufferize\n" in result.stderr
    assert result.stdout == 'func.func @b(%tensor: tensor<4xi32>) {\n  "acme.bad"(%tensor) : (tensor<4xi32>) -> ()\n  return\n}\n'


def test_command_reduces_unknown_dialect(tmp_path):
    ops = "".join(f"  %{index + 1} = acme.{'bad' if index == 9 else 'step'} %{index} : !acme.t\n" for index in range(20))
    result = run_mlird("reduce", "-", "--test", "grep -q 'acme.bad %'", "-o", tmp_path / "out.mlir", stdin=f"func.func @f(%0: !acme.t) {{\n{ops}  return\n}}\n")
    reduced = (tmp_path / "out.mlir").read_text()
    assert result.returncode == 0 and len(reduced.splitlines()) == 4 and "acme.bad %" in reduced
    assert run_mlird("check", tmp_path / "out.mlir").returncode == 0


def test_interrupt_prints_best_result(tmp_path):
    (tmp_path / "a.mlir").write_text(SOURCE)
    os.mkfifo(tmp_path / "ready")
    # Blocks on the first candidate that has lost the comments and a function.
    command = """check() { grep -q acme.bad "$1" || return; [[ $(grep -c func.func "$1") = 3 ]] || { echo > ready; sleep 300; }; }; check"""
    with subprocess.Popen([MLIRD, "reduce", "a.mlir", "--test", command], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        (tmp_path / "ready").read_text()
        process.send_signal(signal.SIGINT)
        output, _ = process.communicate()
    assert process.returncode == 1 and OFFENDING_OP in output and "comment" not in output


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["--pipeline", "cse"], 1, "the pipeline succeeds"),
        (["--pipeline", "no-such-pass"], 1, "no-such-pass"),
        (["--test", "false"], 1, "exited with status 1"),
        (["--test", "true", "-o", "a.mlir"], 2, "is the input file"),
        ([], 2, "exactly one of"),
    ],
)
def test_invalid_request_preserves_input(tmp_path, arguments, status, message):
    (tmp_path / "a.mlir").write_text(SOURCE)
    result = run_mlird("reduce", "a.mlir", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "") and message in result.stderr
    assert (tmp_path / "a.mlir").read_text() == SOURCE
