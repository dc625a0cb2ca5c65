"""Tests unknown diagnostic codes and pass names in mlird.json."""

import json
import re

import pytest

from support.cli import run_mlird
from support.markers import get_range_text
from support.paths import ROOT
from support.toy import PLUGIN, TOY_OPT, write_project

SOURCE = "func.func private @f()\n"
SETTINGS = """\
{
  "disabled": ["loop-invariant", "dead-ops"],
  "pipelines": {
    "cs": "cse,if-available{stage=absent}",
    "all": "cs,func.func(canonicalise),fixpoint{stages={cse,sccpp}}"
  }
}
"""
EXPECTED = [
    ("dead-ops", "unknown diagnostic code 'dead-ops' in 'disabled'; did you mean 'dead-op'?"),
    ("canonicalise", "unknown pass 'canonicalise' in 'pipelines'; did you mean 'canonicalize'?"),
    ("sccpp", "unknown pass 'sccpp' in 'pipelines'; did you mean 'sccp'?"),
]


def test_check_reports_unknown_names_at_their_positions(tmp_path):
    file = write_project(tmp_path, SOURCE)
    (tmp_path / "mlird.json").write_text(SETTINGS)
    result = run_mlird("check", "--format=json", file)
    lines = SETTINGS.splitlines()
    actual = [(lines[d["line"] - 1][d["column"] - 1 : d["endColumn"] - 1], d["message"]) for d in json.loads(result.stdout)]
    assert (result.returncode, actual) == (0, EXPECTED)
    assert run_mlird("preview", file, "--pipeline=cs").returncode == 0


def test_server_publishes_and_clears_config_diagnostics(server, tmp_path):
    file, settings = write_project(tmp_path, SOURCE), tmp_path / "mlird.json"
    settings.write_text(SETTINGS)
    server.open_file(file)
    server.wait_until(lambda: settings.as_uri() in server.published_diagnostics)
    diagnostics = server.published_diagnostics[settings.as_uri()]["diagnostics"]
    assert [(get_range_text(SETTINGS, d["range"], server.encoding), d["message"]) for d in diagnostics] == EXPECTED
    write_project(tmp_path, SOURCE, disabled=["dead-op"])
    server.wait_until(lambda: not server.published_diagnostics[settings.as_uri()]["diagnostics"])


def test_documented_diagnostic_codes_are_accepted(tmp_path):
    headings = re.findall(r"(?m)^## ([a-z].*)", (ROOT / "docs" / "diagnostics.md").read_text())
    codes = ", ".join(headings).split(", ")
    assert "dead-op" in codes
    assert json.loads(run_mlird("check", "--format=json", write_project(tmp_path, SOURCE, disabled=codes)).stdout) == []


@pytest.mark.parametrize("tools", [{"opt": [TOY_OPT]}, {"plugins": [PLUGIN]}], ids=["opt", "plugin"])
def test_pipeline_accepts_project_defined_pass(tmp_path, tools):
    file = write_project(tmp_path, SOURCE, pipelines={"right": "toy-lower,cse", "wrong": "toy-lowre"}, **tools)
    (diagnostic,) = json.loads(run_mlird("check", "--trust", "--format=json", file).stdout)
    assert diagnostic["message"] == "unknown pass 'toy-lowre' in 'pipelines'; did you mean 'toy-lower'?"
    assert json.loads(run_mlird("check", "--format=json", file).stdout) == []
