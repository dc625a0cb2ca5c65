"""Tests the semantics of emithls source, and compatibility with LAKSA's files."""

import re
import subprocess
from pathlib import Path

import pytest

from support.cli import run_mlird
from support.paths import MLIRD_OPT, ROOT, find_corpus_files, get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer
from support.simulation import Call, emit_hls_cpp, simulate_calls


def test_emitter_regressions_return_expected_values():
    text = Path(__file__).with_name("emitter_regressions.mlir").read_text()
    functions = re.findall(r"^// .*: (.*)\n\w+\.func @(\w+)\(\) -> (.*) \{", text, re.M)
    assert len(functions) == text.count(".func @")
    calls = [
        Call(emit_hls_cpp(text, name), name, [Buffer(type) for type in re.findall(r"\w+", types)])
        for _, name, types in functions
    ]
    actual = {call.function: " ".join(str(value) for value, in buffers) for call, buffers in zip(calls, simulate_calls(calls))}
    assert actual == {name: results for results, name, _ in functions}


def run_mlird_opt(*arguments, stdin=b""):
    return run_process([MLIRD_OPT, *arguments], input=stdin, stdout=subprocess.PIPE, check=True).stdout


def test_incomplete_ops_report_errors_without_crashing():
    """At each token of the syntax test, deletes the token or truncates its line."""
    text = re.sub(r"(?m)^ *//.*\n", "", (ROOT / "tests/lit/emithls/syntax.mlir").read_text())
    chunks = []
    for function in text.split("\n\n"):
        for token in re.finditer(r"[%@!]?[\w.]+|\S", function):
            prefix, suffix = function[: token.start()], function[token.end() :]
            chunks += [prefix + suffix, prefix + "\n" + suffix.partition("\n")[2]]
    result = run_process(
        [MLIRD_OPT, "--split-input-file"], input="\n// -----\n".join(chunks).encode(), capture_output=True, check=False
    )
    assert result.returncode == 1
    assert result.stderr.count(b"error:") > len(chunks) / 2


@pytest.mark.parametrize("path", find_corpus_files("laksa/*.mlir"), ids=str)
def test_laksa_file_verifies_and_round_trips(path):
    assert run_mlird("check", path).returncode == 0
    printed = run_mlird_opt(path)
    for print_flags in ([], ["--mlir-print-op-generic"], ["--emit-bytecode"]):
        assert run_mlird_opt(stdin=run_mlird_opt(path, *print_flags)) == printed


@pytest.mark.parametrize("path", find_corpus_files("laksa/single-layer-hls.mlir"))
def test_laksa_output_prints_unchanged(path):
    assert run_mlird_opt(path).decode().strip() in path.read_text()


@pytest.mark.parametrize("path", find_corpus_files("laksa/canonicalize.mlir"))
def test_laksa_canonicalization_passes_filecheck(path):
    run_process([get_llvm_tool("FileCheck"), path], input=run_mlird_opt(path, "--canonicalize"), check=True)
