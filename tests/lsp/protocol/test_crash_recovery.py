"""Tests recovery from MLIR crashes and worker failures, and that workers exit with the server."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support.cli import run_mlird
from support.lsp import TIMEOUT, Client
from support.paths import CASES, MLIRD

VALID = "func.func @fine(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  return %¦y : i32\n}\n"
INVALID = "func.func @wrong() -> i32 {\n  return %missing : i32\n}\n"
NESTING_DEPTH = 30000
# The printed size of this type is exponential, so printing it in a diagnostic exceeds any limit.
EXPONENTIAL_TYPE = "!t0 = tuple<i1, i1>\n" + "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(40))
EXPONENTIAL_TYPE += "func.func @bomb(%x: !t40) {\n  %c = arith.addi %x, %x : !t40\n  return\n}\n"

CRASH_INPUTS = {
    **{
        path.stem: path.read_text()
        for path in sorted((CASES / "crashes").glob("*.mlir"))
        if not path.stem.startswith(("cr_", "hover_", "linalg_broadcast"))
    },
    "brackets": 'func.func @deep() {\n  "a.b"() {a = ' + "[" * NESTING_DEPTH + "]" * NESTING_DEPTH + "} : () -> ()\n  return\n}\n",
    "regions": "func.func @deep() {\n" + "scf.execute_region {" * NESTING_DEPTH + "scf.yield }" * NESTING_DEPTH + "\n  return\n}\n",
    "minus": "#deep = affine_map<(d0) -> (" + "-" * NESTING_DEPTH + "d0)>\n",
}


@pytest.mark.parametrize("name", CRASH_INPUTS)
def test_server_recovers_from_mlir_crash(shared_server, name):
    other_document = shared_server.open(VALID)
    document = shared_server.open(INVALID + VALID + CRASH_INPUTS[name])
    first_crash_line = (INVALID + VALID).count("\n")
    lines = [error["range"]["start"]["line"] for error in document.get_errors()]
    assert lines[0] == 1 and len(lines) > 1 and all(line >= first_crash_line for line in lines[1:])
    for item in (document, other_document):
        assert "%y : i32" in item.request_at_cursor("textDocument/hover")["contents"]["value"]
        assert item.request_at_cursor("textDocument/definition")
    assert document.request("textDocument/documentSymbol")

    # The input that crashed the worker is not parsed again.
    workers = shared_server.get_worker_pids()
    document.replace("%missing", "%absent")
    assert [error["range"]["start"]["line"] for error in document.get_errors()] == lines
    assert shared_server.get_worker_pids() == workers
    assert other_document.wait_for_diagnostics() == []
    document.close()


@pytest.mark.parametrize("name", ["cr_line_endings", "linalg_broadcast_completion"])
def test_server_handles_requests_that_crash_upstream_server(shared_server, name):
    document = shared_server.open_file(CASES / "crashes" / f"{name}.mlir")
    initial_diagnostics = document.wait_for_diagnostics()
    responses = [document.request("textDocument/completion", position=document.get_position(i)) for i in range(len(document.text))]
    assert any(response["items"] for response in responses)
    document.change([], document.text)
    assert document.wait_for_diagnostics() == initial_diagnostics


@pytest.mark.parametrize(
    "time_limit, memory_limit, cause", [("0.5", "4000", "did not finish within"), ("100", "150", "more than 150 MB of memory")]
)
def test_time_and_memory_limits_are_enforced(time_limit, memory_limit, cause):
    result = run_mlird("check", "-", stdin=INVALID + EXPONENTIAL_TYPE, env={"MLIRD_TIME_LIMIT": time_limit, "MLIRD_MEMORY_LIMIT": memory_limit})
    assert cause in result.stdout
    errors = [line for line in result.stdout.splitlines() if ": error: " in line]
    assert [int(error.split(":")[1]) for error in errors] == [2, 46]


def test_server_recovers_from_killed_stopped_and_throttled_worker(server):
    rng = random.Random(2)
    document, other_document = server.open(VALID), server.open(INVALID)
    for iteration in range(24):
        document.replace(*(("%x, %x", "%x, %z"), ("%x, %z", "%x, %x"))[iteration % 2])
        for worker in server.get_worker_pids():
            with suppress(ProcessLookupError):
                if iteration in (5, 16):
                    os.kill(worker, signal.SIGSTOP)
                elif iteration % 8 == 3:
                    # Throttle the worker to 1 ms time slices.
                    for signal_number in [signal.SIGSTOP, signal.SIGCONT] * 10:
                        os.kill(worker, signal_number)
                        time.sleep(0.02 if signal_number == signal.SIGSTOP else 0.001)
                else:
                    os.kill(worker, rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGCONT]))
        assert "%y" in document.request_at_cursor("textDocument/hover")["contents"]["value"]
        assert [document.get_range_text(error["range"]) for error in document.get_errors()] == ["%z"] * (1 - iteration % 2)
    other_document.replace("%missing", "%absent")
    assert [other_document.get_range_text(error["range"]) for error in other_document.get_errors()] == ["%absent"]


def test_syntax_features_work_without_worker(tmp_path):
    with Client(executable=Path(shutil.copy(MLIRD, tmp_path))) as server:
        document = server.open(VALID.replace("%¦y", "%y").replace("%x, %x", "%x, %¦x"))
        [error] = document.get_errors()
        assert "mlird-worker can't be started" in error["message"]
        assert "%x : i32" in document.request_at_cursor("textDocument/hover")["contents"]["value"]
        assert document.request_at_cursor("textDocument/completion")["items"][0]["detail"] == "i32"
        assert document.request_at_cursor("textDocument/signatureHelp")["activeParameter"] == 1
        assert document.request("textDocument/inlayHint", range=document.get_range()) == []


def has_exited(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[1][0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("termination_cause", ["input closed", "output closed", "server killed", "editor killed"])
def test_termination_leaves_no_orphan_processes(termination_cause):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as editor, Client(initialize=False) as server:
        server.request("initialize", {"processId": editor.pid, "capabilities": {}})
        document = server.open(VALID)
        server.request("mlir/convertToBytecode", {"uri": document.uri})
        document.wait_for_diagnostics()
        processes = [server.process.pid, *server.get_worker_pids()]
        assert len(processes) == 3
        os.kill(processes[1], signal.SIGSTOP)
        if termination_cause == "input closed":
            server.input.close()
        elif termination_cause == "output closed":
            server.output.close()
            server.start_request("no/suchMethod")
        else:
            (server.process if termination_cause == "server killed" else editor).kill()
        deadline = time.monotonic() + TIMEOUT
        while not all(map(has_exited, processes)):
            assert time.monotonic() < deadline
            time.sleep(0.02)


def test_server_does_not_block_on_unread_output(server):
    documents = [server.open(INVALID.replace("missing", "m" * 3000)) for _ in range(1000)]
    assert all(len(document.get_errors()) == 1 for document in documents)
