"""Tests `mlird/steps`, `mlird/step` and `mlird preview --steps`."""

import re
import subprocess

import pytest

from support.cli import run_mlird
from support.lsp import Client, LspError
from support.markers import get_range_text
from support.paths import MLIRD, ROOT
from support.toy import PLUGIN, TOY, TOY_OPT, write_project

PIPELINE = "builtin.module(func.func(cse,tidy),if-available{stage=toy-fuse},toy-lower)"
NAMED_PIPELINES = {"tidy": "fixpoint{stages=canonicalize}"}
ENGINES = pytest.mark.parametrize("engine", [{"plugins": [PLUGIN]}, {"opt": [TOY_OPT]}], ids=["plugin", "opt"])


def get_progress_values(server):
    return [message["params"]["value"] for message in server.notifications if message["method"] == "$/progress"]


@ENGINES
def test_pass_snapshots_are_summarized_and_retrievable(tmp_path, engine):
    with Client("--trust") as server:
        document = server.open_file(write_project(tmp_path, pipelines=NAMED_PIPELINES, **engine))
        trace = document.request("mlird/steps", pipeline=PIPELINE, workDoneToken="mine")
        assert [(snapshot["stage"], snapshot["status"], snapshot["changed"]) for snapshot in trace["steps"]] == [
            ("input", "ok", False),
            ("func.func(cse)", "ok", True),
            ("func.func(fixpoint{stages={canonicalize}})", "ok", False),
            ("if-available{stage=toy-fuse}", "elided", False),
            ("toy-lower", "ok", True),
        ]
        assert trace["steps"][1]["milliseconds"] > 0
        assert "'toy-fuse' is not available" in trace["steps"][3]["diagnostics"][0]["message"]
        reported = [value["message"] for value in get_progress_values(server) if value["kind"] == "report"]
        assert reported == [snapshot["stage"] for snapshot in trace["steps"][1:]]
        preview = document.request("mlird/preview", pipeline=PIPELINE)

        document.edit(0, 0, "\n\n")
        snapshots = [server.request("mlird/step", {"run": trace["run"], "index": index}) for index in range(5)]
        assert ["arith.constant" in snapshot["text"] for snapshot in snapshots] == [True, False, False, False, False]
        assert [len(snapshot["text"]) for snapshot in snapshots] == [snapshot["size"] for snapshot in trace["steps"]]
        assert (snapshots[4]["version"], snapshots[4]["text"], snapshots[4]["map"]) == (1, preview["text"], preview["map"])
        assert [(get_range_text(TOY, entry["source"]), get_range_text(preview["text"], entry["output"])) for entry in preview["map"]] == [
            ("func.func @twice(%x: i32) -> i32 {", "func.func @twice(%arg0: i32) -> i32 {"),
            ("%y = toy.double %x : i32", "%0 = arith.addi %arg0, %arg0 : i32"),
            ("return %y : i32", "return %0 : i32"),
        ]
        with pytest.raises(LspError):
            server.request("mlird/step", {"run": trace["run"], "index": 5})


@ENGINES
@pytest.mark.parametrize("failure_mode, status", [("fail", "failed"), ("crash", "crashed"), ("hang", "timeout")])
def test_failing_pass_is_reported_and_earlier_snapshots_remain(tmp_path, engine, failure_mode, status):
    pass_text = f"toy-misbehave{{how={failure_mode}}}"
    with Client("--trust", env={"MLIRD_TIME_LIMIT": "4"} if failure_mode == "hang" else {}) as server:
        document = server.open_file(write_project(tmp_path, **engine))
        trace = document.request("mlird/steps", pipeline=f"cse,{pass_text},toy-lower")
        assert trace["status"] == "refused"
        assert [(snapshot["stage"], snapshot["status"]) for snapshot in trace["steps"][1:]] == [("cse", "ok"), (pass_text, status)]
        assert "toy-misbehave" in str(trace["steps"][2]["diagnostics"])
        if failure_mode == "fail":
            assert trace["steps"][2]["diagnostics"][0]["range"]["start"]["line"] == 2
        assert "toy.double" in server.request("mlird/step", {"run": trace["run"], "index": 1})["text"]
        assert document.request("mlird/preview", pipeline="toy-lower")["status"] == "ok"


@ENGINES
def test_preview_error_names_crashed_pass(tmp_path, engine):
    result = run_mlird("preview", write_project(tmp_path, **engine), "--trust", "--pipeline=cse,toy-misbehave{how=crash}")
    assert (result.returncode, result.stdout) == (1, "")
    assert "crashed" in result.stderr and "pass 'toy-misbehave" in result.stderr


@ENGINES
def test_nonconverging_fixpoint_reports_warning(tmp_path, engine):
    result = run_mlird("preview", write_project(tmp_path, **engine), "--trust", "--pipeline=fixpoint{stages=toy-lower max=1}")
    assert result.returncode == 0 and "warning: fixpoint did not converge" in result.stderr


def test_running_pipeline_is_cancellable_and_does_not_block_diagnostics(tmp_path):
    with Client("--trust", env={"MLIRD_TIME_LIMIT": "1000"}) as server:
        document = server.open_file(write_project(tmp_path, plugins=[PLUGIN]))
        params = {"textDocument": {"uri": document.uri}, "pipeline": "toy-misbehave{how=hang}", "workDoneToken": 1}
        request_id = server.start_request("mlird/steps", params)
        server.wait_until(lambda: len(get_progress_values(server)) == 2)
        assert server.open("%a = arith.addi %b").get_errors()
        server.notify("$/cancelRequest", {"id": request_id})
        assert server.wait_for_response(request_id)["error"]["code"] == -32800
        assert document.request("mlird/preview", pipeline="toy-lower")["status"] == "ok"
        assert get_progress_values(server)[-1]["kind"] == "end"


def test_steps_option_prints_pass_dump(tmp_path):
    file = write_project(tmp_path, plugins=[PLUGIN])
    result = run_mlird("preview", file, "--trust", "--steps", "--pipeline=cse,cse,toy-misbehave{how=crash},cse")
    assert result.returncode == 1
    assert re.findall(r"IR Dump After (\S+) \((\w+)", result.stdout) == [
        ("cse", "changed"),
        ("cse", "unchanged"),
        ("toy-misbehave{how=crash}", "crashed"),
    ]
    assert result.stdout.count("toy.double") == 3


def test_steps_option_streams_each_snapshot(tmp_path):
    file = write_project(tmp_path, plugins=[PLUGIN])
    command = [MLIRD, "preview", file, "--trust", "--steps", "--pipeline=cse,toy-misbehave{how=hang}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert any("IR Dump After cse" in line for line in process.stdout) and process.poll() is None
        process.kill()


@pytest.mark.parametrize("target", ["emithls", "spirv", "llvm-ir"])
@pytest.mark.parametrize("function_arguments", [[], ["--function=matmul"]])
def test_steps_option_supports_every_target(target, function_arguments):
    result = run_mlird("preview", ROOT / "docs" / "examples" / "matmul.mlir", "--steps", "--target", target, *function_arguments)
    assert result.returncode == 0, result.stderr
    assert target.split("-")[0] + ".func" in result.stdout.split("IR Dump After")[-1]
    assert target != "spirv" or "IR Dump After vulkan-bind-buffers (changed" in result.stdout
