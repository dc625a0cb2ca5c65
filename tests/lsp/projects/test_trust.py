"""Tests the scope of `--trust`, and the lifetime and output limit of trusted subprocesses."""

import os
import shutil
import time
from pathlib import Path

import pytest

from support.cli import run_mlird
from support.lsp import CAPABILITIES, Client
from support.toy import PLUGIN, TOY, write_project

OTHER_ID = 54321
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change a file's owner")


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def create_project(directory):
    """Returns a lit test in a project with a plugin and an opt tool. The tool creates the file `ran`."""
    directory.mkdir(parents=True, exist_ok=True)
    write_script(directory / "tool", "touch ran")
    shutil.copy(PLUGIN, directory / "plugin.so")
    text = "// RUN: true\n" + TOY + '"other.op"() : () -> ()\n'
    return write_project(directory, text, opt=["./tool"], plugins=["plugin.so"])


def execute_run_line(document):
    (command,) = [lens["command"] for lens in document.request("textDocument/codeLens") if lens["command"]["title"] == "Run"]
    return document.client.request("workspace/executeCommand", command)


def get_trust_state(document, directory):
    """Returns whether the opt tool ran, the plugin's pass is known, and the RUN line ran."""
    (directory / "ran").unlink(missing_ok=True)
    document.request("mlird/preview", pipeline="only-in-the-tool")
    pass_names = [pass_info["name"] for pass_info in document.request("mlird/stages")["stages"]]
    return (directory / "ran").exists(), "toy-lower" in pass_names, execute_run_line(document)["passed"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "timeout"
        time.sleep(0.05)


@pytest.mark.parametrize(
    "project_name, workspace_name, expected",
    [
        ("work", "work", (True, True, True)),
        ("work", "link", (True, True, True)),
        ("work", "work/test", (False, False, True)),
        ("work-other", "work", (False, False, False)),
    ],
)
def test_trust_covers_only_workspace(tmp_path, project_name, workspace_name, expected):
    (tmp_path / "work").mkdir()
    (tmp_path / "link").symlink_to("work")
    file = create_project(tmp_path / project_name)
    with Client("--trust", root=tmp_path / workspace_name) as server:
        assert get_trust_state(server.open_file(file), tmp_path / project_name) == expected
        assert ("outside the trusted workspace" in str(server.notifications)) != all(expected)


def test_symlink_does_not_extend_trusted_workspace(tmp_path):
    external_directory, workspace = tmp_path / "outside", tmp_path / "work"
    file = create_project(external_directory)
    create_project(workspace)
    (workspace / "vendor").symlink_to(external_directory)
    (workspace / "mlird.json").unlink()
    (workspace / "mlird.json").symlink_to(external_directory / "mlird.json")
    (workspace / "linked.mlir").symlink_to(file)
    with Client("--trust", root=workspace) as server:
        assert get_trust_state(server.open_file(workspace / "vendor/test/input.mlir"), external_directory) == (False, False, False)
        assert get_trust_state(server.open_file(workspace / "linked.mlir"), workspace) == (False, False, False)


def test_trust_follows_workspace_directory_changes(tmp_path):
    file = create_project(tmp_path / "added")
    initial, added = ({"uri": (tmp_path / name).as_uri(), "name": name} for name in ("initial", "added"))
    with Client("--trust", initialize=False) as server:
        server.request("initialize", {"capabilities": CAPABILITIES, "workspaceFolders": [initial]})
        document = server.open_file(file)
        assert get_trust_state(document, tmp_path / "added") == (False, False, False)
        server.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [added], "removed": []}})
        assert get_trust_state(document, tmp_path / "added") == (True, True, True)
        server.notify("workspace/didChangeWorkspaceFolders", {"event": {"added": [], "removed": [initial, added]}})
        has_tool_run, _, has_line_run = get_trust_state(document, tmp_path / "added")
        assert not has_tool_run and not has_line_run
        server.wait_until(lambda: "'toy'" in str(document.wait_for_diagnostics()))


def make_world_writable(path):
    path.chmod(path.stat().st_mode | 0o002)


def make_shared_group_writable(path):
    os.chown(path, -1, OTHER_ID)
    path.chmod(path.stat().st_mode | 0o020)


def change_owner(path):
    os.chown(path, OTHER_ID, -1)


@pytest.mark.parametrize("name", ["parent", "parent/work", "parent/work/mlird.json", "parent/work/tool"])
@pytest.mark.parametrize(
    "weaken_permissions, reason",
    [
        (make_world_writable, "is writable by other users"),
        pytest.param(make_shared_group_writable, "is writable by other users", marks=requires_root),
        pytest.param(change_owner, "is owned by another user", marks=requires_root),
    ],
)
def test_cli_skips_tools_controlled_by_another_user(tmp_path, name, weaken_permissions, reason):
    file = create_project(tmp_path / "parent/work")
    weaken_permissions(tmp_path / name)
    assert f"'{tmp_path / name}' {reason}" in run_mlird("check", "--trust", file).stderr
    assert not (tmp_path / "parent/work/ran").exists()


def test_sticky_directory_is_trusted_only_as_ancestor(tmp_path):
    file = create_project(tmp_path / "sticky/work")
    (tmp_path / "sticky").chmod(0o1777)
    assert "skipped" not in run_mlird("check", "--trust", file).stderr and (tmp_path / "sticky/work/ran").exists()
    assert "is writable by other users" in run_mlird("check", "--trust", create_project(tmp_path / "sticky")).stderr


def test_trust_checks_symlink_target_permissions(tmp_path):
    file = create_project(tmp_path / "work")
    (tmp_path / "shared").mkdir()
    make_world_writable(tmp_path / "shared")
    (tmp_path / "work/mlird.json").rename(tmp_path / "shared/mlird.json")
    (tmp_path / "work/mlird.json").symlink_to("../shared/mlird.json")
    assert "shared' is writable by other users" in run_mlird("check", "--trust", file).stderr
    assert not (tmp_path / "work/ran").exists()


def test_trust_checks_permissions_without_workspace(tmp_path):
    file = create_project(tmp_path / "work")
    make_world_writable(tmp_path / "work")
    with Client("--trust") as server:
        assert get_trust_state(server.open_file(file), tmp_path / "work") == (False, False, False)


def is_running(pid_file):
    return Path("/proc", pid_file.read_text().strip()).exists()


START_DAEMON = "setsid sleep 300 & echo $! > {0}.tmp; mv {0}.tmp {0}"


def test_opt_tool_daemon_is_killed_when_tool_exits(tmp_path):
    write_script(tmp_path / "tool", START_DAEMON.format("pid"))
    assert run_mlird("check", "--trust", write_project(tmp_path, opt=["./tool"])).returncode == 0
    assert not is_running(tmp_path / "pid")


def test_run_line_daemon_is_killed_with_server(tmp_path):
    with Client("--trust", env={"MLIRD_TIME_LIMIT": "300"}) as server:
        document = server.open(f"// RUN: {START_DAEMON.format(tmp_path / 'pid')}; sleep 300\n", tmp_path / "a.mlir")
        server.start_request("workspace/executeCommand", document.request("textDocument/codeLens")[0]["command"])
        wait_until((tmp_path / "pid").exists)
        assert is_running(tmp_path / "pid")
    wait_until(lambda: not is_running(tmp_path / "pid"))


@pytest.mark.parametrize("command", ["yes", "yes >&2", "yes >> /dev/stdout"])
def test_unbounded_output_terminates_subprocess(tmp_path, command):
    write_script(tmp_path / "tool", command)
    assert "wrote more than 64 MiB" in run_mlird("check", "--trust", write_project(tmp_path, opt=["./tool"])).stdout
    with Client("--trust") as server:
        result = execute_run_line(server.open(f"// RUN: {command}\n", tmp_path / "a.mlir"))
        assert not result["passed"] and "wrote more than 64 MiB" in result["output"]
