"""Tests project-defined dialects: IRDL files, plugins and external opt tools."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from support.cli import run_mlird
from support.lsp import Client
from support.paths import MLIRD_OPT
from support.processes import run_process
from support.toy import PLUGIN, TOY, TOY_BUILD_DIRECTORY, TOY_OPT, write_project

IRDL = """\
irdl.dialect @acme {
  irdl.operation @twiddle {
    %t = irdl.is i32
    irdl.operands(x: %t)
  }
}
"""
ACME = 'func.func @f(%a: i64) {\n  "acme.twiddle"(%a) : (i64) -> ()\n  return\n}\n'
INVALID_TOY = TOY.replace("i32", "f32").replace("1 :", "1.0 :")


@pytest.fixture(scope="module")
def trusted_server():
    with Client("--trust") as client:
        yield client


def get_diagnostic_messages(document):
    return [(d["range"]["start"]["line"], d["message"]) for d in document.wait_for_diagnostics() if d["severity"] < 4]


def write_script(path, body):
    path.write_text("#!/bin/sh\n" + body + "\n")
    path.chmod(0o755)


def test_irdl_op_rejects_custom_syntax(tmp_path):
    (tmp_path / "acme.irdl").write_text(IRDL)
    result = run_mlird("check", write_project(tmp_path, "acme.twiddle %a\n", irdl=["acme.irdl"]))
    assert "an op from IRDL has only the generic form" in result.stdout


def test_irdl_ops_are_verified_and_completed_without_trust(server, tmp_path):
    (tmp_path / "acme.irdl").write_text(IRDL)
    document = server.open_file(write_project(tmp_path, ACME, irdl=["acme.irdl"]))
    assert get_diagnostic_messages(document) == [(1, "expected 'i32' but got 'i64'")]
    (tmp_path / "acme.irdl").write_text(IRDL.replace("i32", "i64"))
    server.wait_until(lambda: not get_diagnostic_messages(document))
    assert "acme.twiddle" in document.request("mlird/preview", pipeline="cse")["text"]
    document.replace("  return", "  acme.tw\n  return")
    completion = document.request("textDocument/completion", position={"line": 2, "character": 9})
    assert any("twiddle" in item["label"] for item in completion["items"])


@pytest.mark.parametrize(
    "text, reason",
    [(IRDL.replace("irdl.is", "irdl.si"), "line 3: "), (IRDL.replace("@acme", "@arith"), "there is already a dialect 'arith'")],
)
def test_invalid_irdl_file_is_skipped_with_warning(tmp_path, text, reason):
    (tmp_path / "acme.irdl").write_text(text)
    result = run_mlird("check", write_project(tmp_path, ACME, irdl=["acme.irdl"]))
    assert result.returncode == 0 and f"acme.irdl: {reason}" in result.stdout


def test_plugin_dialect_is_scoped_to_its_project(trusted_server, tmp_path):
    document = trusted_server.open_file(write_project(tmp_path, INVALID_TOY, plugins=[PLUGIN]))
    assert get_diagnostic_messages(document) == [(2, "'toy.double' op doubles only integers")]
    assert "toy-lower" in [pass_info["name"] for pass_info in document.request("mlird/stages")["stages"]]
    assert trusted_server.open(INVALID_TOY).get_errors() == []
    assert "ToyPlugin" not in Path(f"/proc/{trusted_server.process.pid}/maps").read_text()


def test_plugin_passes_match_mlird_opt(tmp_path):
    file = write_project(tmp_path, plugins=[PLUGIN], pipelines={"down": "if-available{stage=toy-lower},cse"})
    plugin_flags = [f"--load-dialect-plugin={PLUGIN}", f"--load-pass-plugin={PLUGIN}"]
    expected = run_process([MLIRD_OPT, *plugin_flags, "--pass-pipeline=down", file], text=True, stdout=subprocess.PIPE, check=True).stdout
    assert "arith.addi" in expected and run_mlird("preview", "--trust", file, "--pipeline=down").stdout == expected


def test_preview_rejects_unregistered_dialect_at_its_op(shared_server):
    document = shared_server.open(TOY)
    preview = document.request("mlird/preview", target="llvm-ir")
    (reason,) = preview["diagnostics"]
    assert (preview["status"], document.get_range_text(reason["range"])) == ("refused", "toy.double")
    assert "unregistered dialect 'toy'" in reason["message"]


@pytest.mark.parametrize(
    "library, reason",
    [
        ("libWRONG_API.so", "Wrong API version"),
        ("libMISSING_SYMBOL.so", "undefined symbol: functionOfAnotherMlir"),
        ("libCRASH.so", "loading it crashed"),
        ("libToyPlugin.so", "it was built for MLIR 19"),
    ],
)
def test_incompatible_plugin_reports_warning(trusted_server, tmp_path, library, reason):
    (tmp_path / library).write_bytes((TOY_BUILD_DIRECTORY / library).read_bytes().replace(b"libMLIR.so.22", b"libMLIR.so.19"))
    document = trusted_server.open_file(write_project(tmp_path, "%x = arith.addi", plugins=[library]))
    (warning,) = [d["message"] for d in document.wait_for_diagnostics() if d.get("code") == "settings"]
    assert library in warning and reason in warning and "must be built for MLIR 22" in warning
    assert len(document.get_errors()) == 1


def test_rebuilt_plugin_is_reloaded(tmp_path):
    shutil.copy(PLUGIN, tmp_path / "toy.so")
    with Client("--trust") as server:
        document = server.open_file(write_project(tmp_path, INVALID_TOY, plugins=["toy.so"]))
        assert "only integers" in document.get_errors()[0]["message"]
        (tmp_path / "new.so").write_bytes(Path(PLUGIN).read_bytes().replace(b"only integers", b"only INTEGERS"))
        os.replace(tmp_path / "new.so", tmp_path / "toy.so")
        server.wait_until(lambda: "only INTEGERS" in str(document.get_errors()))


def test_opt_tool_verifies_unsaved_text(trusted_server, tmp_path):
    document = trusted_server.open_file(write_project(tmp_path, TOY, opt=[TOY_OPT]))
    assert get_diagnostic_messages(document) == []
    text_with_location = INVALID_TOY.replace("%x : f32", '%x : f32 loc("kernel.py":40:1)')
    document.edit(len(TOY), len(TOY), "// -----\n" + text_with_location + "// -----\ntoy.tripel\n")
    trusted_server.wait_until(lambda: get_diagnostic_messages(document))
    assert get_diagnostic_messages(document) == [(8, "'toy.double' op doubles only integers"), (12, "custom op 'toy.tripel' is unknown")]
    assert document.get_range_text(document.get_errors()[0]["range"]) == "toy.double"
    definition = document.request("textDocument/definition", position={"line": 3, "character": 10})
    assert "'line': 2" in str(definition)


def test_cli_uses_opt_tool(tmp_path):
    file = write_project(tmp_path, INVALID_TOY, opt=[os.path.relpath(TOY_OPT, tmp_path)])
    result = run_mlird("check", "--trust", file)
    assert result.returncode == 1 and "input.mlir:3:8: error: 'toy.double' op doubles only integers" in result.stdout
    file.write_text(INVALID_TOY.replace("  %y", "  // expected-error @below {{only integers}}\n  %y"))
    assert run_mlird("check", "--trust", file).returncode == 0
    assert "did you mean 'toy-lower'" in run_mlird("preview", "--trust", file, "--pipeline=toy-lowre").stderr


def test_opt_tool_verifies_valid_chunks_in_one_invocation(tmp_path):
    write_script(tmp_path / "counting", f'echo >> runs; exec "{TOY_OPT}" "$@"')
    chunks = [TOY.replace("@", f"@n{n}") for n in range(20)]
    assert run_mlird("check", "--trust", write_project(tmp_path, "// -----\n".join(chunks), opt=["./counting"])).returncode == 0
    assert (tmp_path / "runs").read_text() == "\n"


def test_missing_opt_tool_fails_check(tmp_path):
    result = run_mlird("check", "--trust", "--format=json", write_project(tmp_path, INVALID_TOY, opt=["./unbuilt"]))
    assert result.returncode == 1 and "there is no file" in result.stdout


def test_opt_tool_passes_are_discovered(trusted_server, tmp_path):
    text = '// RUN: toy-opt %s -allow-unregistered-dialect -toy-lowre\n' + TOY + '"other.op"() : () -> ()\n'
    document = trusted_server.open_file(write_project(tmp_path, text, opt=[TOY_OPT]))
    trusted_server.wait_until(lambda: get_diagnostic_messages(document))
    assert get_diagnostic_messages(document) == [(0, "unknown pass 'toy-lowre'; did you mean 'toy-lower'?")]
    pass_options = {pass_info["name"]: pass_info["options"] for pass_info in document.request("mlird/stages")["stages"]}
    assert pass_options["toy-misbehave"] == ["how"]
    assert "arith.addi" in document.request("mlird/preview", pipeline="toy-lower")["text"]


LOOP = """\
func.func @f(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%a = %x) -> i32 {
    %y = func.call @double(%a) : (i32) -> i32
    scf.yield %y : i32
  }
  return %r : i32
}
func.func private @double(%x: i32) -> i32 {
  %y = toy.double %x : i32
  return %y : i32
}
"""


def test_builtin_passes_interleave_with_opt_tool_passes(trusted_server, tmp_path):
    document = trusted_server.open_file(write_project(tmp_path, LOOP, opt=[TOY_OPT]))
    unrolled = document.request("mlird/preview", pipeline="cse,mlird-unroll-fully")
    assert unrolled["text"].count("call @double(%") == 2 and "scf.for" not in unrolled["text"]
    assert unrolled["text"].count(" = toy.double %") == 1
    assert [entry["source"]["start"]["line"] for entry in unrolled["map"]].count(5) == 2
    lowered = document.request("mlird/preview", pipeline="func.func(mlird-unroll-fully),toy-lower")["text"]
    assert lowered.count("call @double(%") == 2 and lowered.count("addi") == 1 and "toy." not in lowered


def test_builtin_pass_does_not_copy_unmodeled_opt_tool_op(trusted_server, tmp_path):
    text = LOOP.replace("func.call @double(%a) : (i32) -> i32", "toy.double %a : i32")
    document = trusted_server.open_file(write_project(tmp_path, text, opt=[TOY_OPT]))
    result = document.request("mlird/preview", pipeline="mlird-unroll-fully{explain}")
    assert "scf.for" in result["text"]
    assert any("no model of the semantics of toy.double" in diagnostic["message"] for diagnostic in result["diagnostics"])


def test_opt_tool_runs_without_shell_and_only_when_required(tmp_path):
    write_script(tmp_path / "record me", 'printf "%s\\n" "$@" > arguments')
    arguments = ["two words", "$(touch pwned)", "; touch pwned", "*"]
    file = write_project(tmp_path, "func.func private @f()", opt=["./record me", *arguments])
    assert run_mlird("check", "--trust", file).returncode == 0 and not (tmp_path / "arguments").exists()
    file.write_text(TOY)
    assert run_mlird("check", "--trust", file).returncode == 0
    assert (tmp_path / "arguments").read_text().splitlines() == arguments and not (tmp_path / "pwned").exists()


@pytest.mark.parametrize(
    "body, reason", [("echo 'no such flag' >&2; exit 3", "exited with status 3: no such flag"), ("exec sleep 1000", "did not finish in time")]
)
def test_builtin_diagnostics_remain_when_opt_tool_fails(tmp_path, body, reason):
    write_script(tmp_path / "tool", body)
    file = write_project(tmp_path, TOY + "%x = arith.addi", opt=["./tool"])
    result = run_mlird("check", "--trust", file, env={"MLIRD_TIME_LIMIT": "3"})
    assert result.returncode == 1 and reason in result.stdout


def test_slow_opt_tool_does_not_block_and_exits_with_server(tmp_path):
    write_script(tmp_path / "tool", "sleep 1000 &\necho $! > pid.tmp; mv pid.tmp pid; wait")

    def wait_until(condition):
        for _ in range(1200):
            if condition():
                return
            time.sleep(0.1)
        pytest.fail("the condition was not met within 120 s")

    with Client("--trust", env={"MLIRD_TIME_LIMIT": "1000"}) as server:
        document = server.open_file(write_project(tmp_path, opt=["./tool"]))
        assert document.get_errors() == []
        assert server.open("%x = arith.addi").get_errors()
        wait_until((tmp_path / "pid").exists)
    command = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    wait_until(lambda: not os.path.exists(command) or not command.read_bytes())
