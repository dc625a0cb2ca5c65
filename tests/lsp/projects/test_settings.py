"""Tests the discovery, diagnostics, schema, reloading and trust rules of mlird.json."""

import json

import jsonschema
import pytest

from support.cli import run_mlird
from support.lsp import Client
from support.paths import MLIRD_OPT, ROOT
from support.processes import run_process
from support.toy import PLUGIN, TOY, write_project

SOURCE = "func.func @f() {\n  %one = arith.constant 1 : i32\n  return\n}\n"


def get_shown_messages(server):
    return [message["params"]["message"] for message in server.notifications if message["method"] == "window/showMessage"]


def test_nearest_config_file_takes_precedence(tmp_path):
    file = write_project(tmp_path, SOURCE, pipelines={"mine": "cse"})
    assert "arith.constant" not in run_mlird("preview", file, "--pipeline=mine").stdout
    (file.parent / "mlird.json").write_text('\ufeff// Nearer.\r\n{"pipelines": {"mine": "sccp,symbol-dce", "none": ""}}')
    assert "arith.constant" in run_mlird("preview", file.name, "--pipeline=none", cwd=file.parent).stdout


@pytest.mark.parametrize(
    "line, severity, message",
    [
        ('"pipeline": {}', 2, "unknown setting 'pipeline'; did you mean 'pipelines'?"),
        ('"trust": true', 2, "unknown setting 'trust'"),
        ('"opt": "toy-opt --flag"', 1, "'opt' must be a list of strings"),
        ('"plugins": [1]', 1, "'plugins' must be a list of strings"),
        ('"irdl": ["gone.mlir"]', 1, "there is no file"),
        ('"pipelines": {"a": 1}', 1, "the pipeline 'a' must be a string"),
        ('"pipelines": {"a": "cse,a"}', 1, "cycle: a -> a"),
        ('"pipelines": {"a": "func.func(cse"}', 1, "has no closing ')'"),
        ('"irdl": [,]', 1, "not valid JSON"),
    ],
)
def test_config_error_is_reported_at_its_line(shared_server, tmp_path, line, severity, message):
    file = write_project(tmp_path, SOURCE + "%x = arith.addi")
    settings = tmp_path / "mlird.json"
    settings.write_text(f'{{\n  // Größe\n  "disabled": [],\n  {line}\n}}\n')
    document = shared_server.open_file(file)
    assert len(document.get_errors()) == 1
    (diagnostic,) = shared_server.published_diagnostics[settings.as_uri()]["diagnostics"]
    assert diagnostic["range"] == {"start": {"line": 3, "character": 2}, "end": {"line": 3, "character": 2 + len(line)}}
    assert diagnostic["severity"] == severity and message in diagnostic["message"]
    assert run_mlird("check", file).stdout.startswith(f"{tmp_path}/mlird.json:4:3: ")


@pytest.mark.parametrize("text", ["", "[]", "[" * 100_000, '{"irdl": ' + "[" * 100_000 + "]" * 100_000 + "}", '{"a": "\udcff"}', "{" + " " * 2_000_000], ids=range(6))
def test_malformed_config_reports_error_and_uses_defaults(tmp_path, text):
    file = write_project(tmp_path, SOURCE)
    (tmp_path / "mlird.json").write_bytes(text.encode(errors="surrogateescape"))
    result = run_mlird("preview", file, "--pipeline=cse")
    assert result.returncode == 0 and "mlird.json:1:1: error: " in result.stderr


def test_config_is_reloaded_after_change(server, tmp_path):
    document = server.open_file(write_project(tmp_path, SOURCE, disabld=["dead-op"]))
    settings = (tmp_path / "mlird.json").as_uri()
    assert [diagnostic["code"] for diagnostic in document.wait_for_diagnostics()] == ["dead-op"]
    assert server.published_diagnostics[settings]["diagnostics"]
    write_project(tmp_path, SOURCE, disabled=["dead-op"])
    server.wait_until(lambda: not document.wait_for_diagnostics() and not server.published_diagnostics[settings]["diagnostics"])
    write_project(tmp_path, SOURCE, pipelines={"fresh": "cse"})
    assert document.request("mlird/preview", pipeline="fresh")["status"] == "ok"
    assert {"name": "fresh", "kind": "named", "description": "cse", "options": []} in document.request("mlird/stages")["stages"]


def test_named_pipeline_cannot_shadow_pass(tmp_path):
    file = write_project(tmp_path, SOURCE, pipelines={"cse": "symbol-dce"})
    opt_result = run_process([MLIRD_OPT, "--cse", file], capture_output=True, text=True, check=True)
    assert "arith.constant" not in opt_result.stdout and opt_result.stdout == run_mlird("preview", file, "--pipeline=cse").stdout
    assert "'cse' of mlird.json is ignored" in opt_result.stderr and "'cse' of mlird.json is ignored" in run_mlird("check", file).stdout


def test_schema_is_current_and_matches_parser(tmp_path):
    text = run_mlird("schema").stdout
    assert text == (ROOT / "docs" / "mlird.schema.json").read_text()
    schema = json.loads(text)
    jsonschema.Draft7Validator.check_schema(schema)
    examples = {key: value["examples"][0] for key, value in schema["properties"].items() if key != "$schema"}
    jsonschema.validate(examples, schema)
    (tmp_path / examples["irdl"][0]).touch()
    assert "mlird.json:" not in run_mlird("check", write_project(tmp_path, SOURCE, **examples)).stderr
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"opt": "toy-opt"}, schema)


def test_project_code_does_not_run_without_trust(tmp_path):
    marker = tmp_path / "ran"
    run_line = f"// RUN: touch {marker}\n"
    file = write_project(tmp_path, run_line + TOY, plugins=[PLUGIN], opt=["touch", str(marker)], trust=True, trusted=True)
    with Client(root=tmp_path, options={"trust": True}) as server:
        document = server.open_file(file)
        assert [diagnostic["code"] for diagnostic in document.wait_for_diagnostics() if diagnostic["severity"] < 4] == ["unknown-dialect"]
        assert document.request("mlird/preview", pipeline="toy-lower")["status"] == "refused"
        lens = document.request("textDocument/codeLens")[0]["command"]
        assert not server.request("workspace/executeCommand", lens)["passed"]
        document.edit(0, 0, "\n")
        document.wait_for_diagnostics()
        skipped_message, run_line_message = get_shown_messages(server)
        assert PLUGIN in skipped_message and "opt tool touch" in skipped_message and "--trust" in skipped_message and "--trust" in run_line_message
        for worker in server.get_worker_pids():
            assert "ToyPlugin" not in open(f"/proc/{worker}/maps").read()
    assert "skipped the plugin" in run_mlird("check", file).stderr
    assert not marker.exists()
    run_mlird("check", "--trust", write_project(tmp_path, opt=["touch", str(marker)]))
    assert marker.exists()
