"""Tests `mlird check` and file I/O."""

import json
import os
import pty
import re
import resource
import shutil
import subprocess

import pytest

from support.cli import run_mlird
from support.paths import CASES, MLIRD, ROOT, get_llvm_tool
from support.processes import run_process

VALID = "func.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n"
INVALID = "func.func @f(%total: i32) -> i32 {\n  return %totl : i32\n}\n"


def run_check_as_json(*arguments, **options):
    return json.loads(run_mlird("check", "--format", "json", *arguments, **options).stdout)


def test_text_output_is_clang_style():
    result = run_mlird("check", "-", stdin=INVALID)
    assert result.returncode == 1
    lines = result.stdout.splitlines()
    assert lines[0].startswith("<stdin>:2:10: error: use of undeclared SSA value")
    assert lines[1:3] == ["    2 |   return %totl : i32", "      |          ^~~~~"]
    assert result.stderr == "1 error and 0 warnings in 1 file\n"


def test_valid_file_produces_no_output():
    result = run_mlird("--trust", "check", "-", stdin=VALID)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_caret_is_aligned_on_long_line_with_wide_characters():
    source = 'func.func @f() { "a.b"() {s = "' + "日" * 5000 + '\x1b"} : () -> ()\treturn %nope : i32 }'
    source_line, caret = [line for line in run_mlird("check", "-", stdin=source).stdout.splitlines() if " | " in line][-2:]
    assert len(source_line) < 200 and "\x1b" not in source_line
    assert caret.index("^") == source_line.index("%nope") + source_line.count("日")


@pytest.mark.parametrize("arguments", [["check"], ["check", "--format", "xml", "-"], ["chek"], ["check", "missing.mlir"]])
def test_usage_error_exits_with_status_2(arguments):
    result = run_mlird(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr


@pytest.fixture
def project_directory(tmp_path):
    for i in range(12):
        directory = tmp_path / f"données {i % 3}"
        directory.mkdir(exist_ok=True)
        # The first file takes the longest.
        (directory / f"{i:02}.mlir").write_text(INVALID + ("// -----\n" + VALID) * (300 if i == 0 else 0))
    shutil.copy(CASES / "crashes" / "linalg_transpose_unclosed_list.mlir", tmp_path / "données 1" / "00.mlir")
    (tmp_path / ".hidden").mkdir()
    (tmp_path / ".hidden" / "skipped.mlir").write_text(INVALID)
    (tmp_path / "notes.txt").write_text("not MLIR")
    (tmp_path / "loop").symlink_to(tmp_path)
    return tmp_path


def test_directory_is_checked_in_deterministic_order(project_directory):
    diagnostics = run_check_as_json(".", "--jobs", "4", cwd=project_directory)
    files = list(dict.fromkeys(entry["file"] for entry in diagnostics))
    assert files == sorted(files) and len(files) == 13
    assert diagnostics == run_check_as_json(".", "--jobs", "1", cwd=project_directory)


def test_check_continues_after_unreadable_file(project_directory):
    result = run_mlird("check", "missing.mlir", "données 0", cwd=project_directory)
    assert result.returncode == 2 and "missing.mlir" in result.stderr and "09.mlir:2:10" in result.stdout


def test_json_output_has_locations_and_fixes():
    [error] = run_check_as_json("-", stdin=INVALID)
    assert {key: error[key] for key in ("severity", "line", "column", "endColumn")} == {
        "severity": "error",
        "line": 2,
        "column": 10,
        "endColumn": 15,
    }
    assert error["fixes"][0]["edits"][0]["text"] == "%total"


def test_sarif_output_has_rules_and_locations(project_directory):
    log = json.loads(run_mlird("check", "--format", "sarif", ".", cwd=project_directory).stdout)
    assert log["version"] == "2.1.0"
    [run] = log["runs"]
    assert {result["ruleId"] for result in run["results"]} == {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert run["results"][0]["level"] == "error"
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "donn%C3%A9es%200/00.mlir"},
        "region": {"startLine": 2, "startColumn": 10, "endLine": 2, "endColumn": 15},
    }


def test_progress_is_shown_only_on_terminal(project_directory):
    assert "Checked" not in run_mlird("check", project_directory).stderr
    master_fd, slave_fd = pty.openpty()
    run_process([MLIRD, "check", project_directory / "données 2"], stdout=subprocess.DEVNULL, stderr=slave_fd)
    assert b"of 4 files" in os.read(master_fd, 1 << 16)


@pytest.mark.parametrize(
    "convert_text",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", "\r\n", 1).replace("{\n", "{\r"),
        lambda text: text.replace("  ", " \t"),
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "cr", "mixed", "tabs", "no-last-newline"],
)
def test_diagnostics_are_independent_of_line_endings_and_tabs(convert_text):
    text = "// Größe 日本語\n" + INVALID + "// -----\n" + VALID + "// the end\n"
    assert run_check_as_json("-", stdin=convert_text(text)) == run_check_as_json("-", stdin=text) != []


def test_byte_order_mark_reports_warning_and_is_skipped(server):
    warning, error = run_check_as_json("-", stdin="\ufeff" + INVALID)
    assert (warning["code"], warning["severity"], error["line"]) == ("byte-order-mark", "warning", 2)
    assert warning["fixes"][0]["edits"] == [{"line": 1, "column": 1, "endLine": 1, "endColumn": 4, "text": ""}]
    document = server.open("\ufeff" + VALID)
    assert [item["code"] for item in document.wait_for_diagnostics()] == ["byte-order-mark"]
    assert "output" in server.request("mlir/convertToBytecode", {"uri": document.uri})
    document.replace("\ufeff", "")
    assert document.wait_for_diagnostics() == []


@pytest.mark.parametrize("encoding, line", [("latin-1", 4), ("utf-16", 1)])
def test_non_utf8_encoding_is_reported(encoding, line):
    result = run_mlird("check", "-", stdin=(VALID + "// Größe\n").encode(encoding))
    assert result.returncode == 1 and "is not UTF-8" in result.stderr and f"line {line}" in result.stderr


def test_check_accepts_valid_and_rejects_truncated_bytecode(tmp_path):
    run_process([get_llvm_tool("mlir-opt"), "--emit-bytecode", "-o", tmp_path / "good.mlirbc"], input=VALID.encode(), check=True)
    assert run_mlird("check", tmp_path).returncode == 0
    (tmp_path / "cut.mlirbc").write_bytes((tmp_path / "good.mlirbc").read_bytes()[:40])
    result = run_mlird("check", tmp_path)
    assert result.returncode == 1 and "can't read the bytecode" in result.stderr


def test_documented_example_and_git_hook_match_behavior(project_directory):
    manual = (ROOT / "docs" / "cli.md").read_text()
    path, output = re.search(r"\$ mlird check (\S+)\n(.*?)```", manual, re.S).groups()
    result = run_mlird("check", path, cwd=ROOT)
    assert result.stdout + result.stderr == output

    def is_accepted_by_hook(staged_path):
        script = f"git init -q && git add '{staged_path}' || exit 2\n" + re.search(r"#!/bin/sh\n(.*?)```", manual, re.S)[1]
        env = {**os.environ, "PATH": f"{MLIRD.parent}:{os.environ['PATH']}"}
        return run_process(["sh", "-c", script], cwd=project_directory, env=env, capture_output=True).returncode == 0

    (project_directory / "valid.mlir").write_text(VALID)
    assert [is_accepted_by_hook(staged_path) for staged_path in ("notes.txt", "valid.mlir", "données 2")] == [True, True, False]


def test_oversized_file_is_rejected(tmp_path):
    with open(tmp_path / "huge.mlir", "wb") as file:
        file.truncate(3 << 30)
    result = run_mlird("check", tmp_path)
    assert result.returncode == 2 and "larger than 1 GiB" in result.stderr


@pytest.fixture
def symlink_path(tmp_path):
    target = tmp_path / "100% real" / "ragged.mlir"
    target.parent.mkdir()
    target.write_text(VALID.replace("  return", "return") + "// padding\n" * 1000)
    target.chmod(0o640)
    (tmp_path / "link.mlir").symlink_to(target)
    return tmp_path / "link.mlir"


def test_output_follows_dangling_symlink(tmp_path):
    (tmp_path / "link").symlink_to("new.mlir")
    assert run_mlird("preview", "-", "--pipeline=cse", "-o", tmp_path / "link", stdin=VALID).returncode == 0
    assert (tmp_path / "link").is_symlink() and "func.func" in (tmp_path / "new.mlir").read_text()


def test_write_preserves_mode_and_symlink(symlink_path):
    assert run_mlird("format", "--write", symlink_path).returncode == 0
    assert symlink_path.is_symlink() and symlink_path.stat().st_mode & 0o777 == 0o640 and symlink_path.read_text().startswith(VALID)


def test_failed_write_leaves_file_unchanged(symlink_path):
    original_text = symlink_path.read_text()
    result = run_process(
        [MLIRD, "format", "--write", symlink_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
    )
    assert result.returncode == 2 and b"can't write" in result.stderr
    assert symlink_path.is_symlink() and symlink_path.read_text() == original_text
    assert os.listdir(symlink_path.resolve().parent) == ["ragged.mlir"]


def test_report_write_failure_exits_with_status_2():
    with open("/dev/full", "w") as full_device:
        result = run_process([MLIRD, "check", "--format", "json", "-"], input=VALID.encode(), stdout=full_device, stderr=subprocess.PIPE)
    assert result.returncode == 2 and b"No space left" in result.stderr
