"""An LSP client for timing: messages are encoded before the clock starts, and decoded after it stops."""

import json
import os
import selectors
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = Any
TIMEOUT_SECONDS = 120

# The client capabilities of VS Code that affect a server's workload.
CAPABILITIES = {
    "workspace": {"workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItem": {"snippetSupport": True}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "foldingRange": {"rangeLimit": 5000, "lineFoldingOnly": True},
        "semanticTokens": {"requests": {"range": True, "full": {"delta": True}}},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor", "source"]}},
            "disabledSupport": True,
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
}


class UnexpectedResponseError(Exception):
    """The server's response is incorrect or missing, so the measurement is invalid."""


def expect(condition: object, message: str) -> None:
    if not condition:
        raise UnexpectedResponseError(message)


@dataclass
class ReceivedMessage:
    message: Json
    timestamp: float


class Client:
    def __init__(self, command: Sequence[str | Path]) -> None:
        self.launch_time = time.perf_counter()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=0)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        os.set_blocking(self._input, False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._output, selectors.EVENT_READ)
        self._queued: list[bytes] = []
        self._input_buffer = bytearray()
        self._undecoded: deque[tuple[bytearray, float]] = deque()
        self._pending_messages: list[ReceivedMessage] = []
        self._last_id = 0
        _, result = self.call("initialize", {"processId": os.getpid(), "rootUri": None, "capabilities": CAPABILITIES})
        self.capabilities: Json = result["capabilities"]
        self.queue({"method": "initialized", "params": {}})
        self.send()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self._selector.close()
        with self._process:
            self._process.kill()

    def queue(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._queued += [b"Content-Length: %d\r\n\r\n" % len(body), body]

    def queue_request(self, method: str, params: Json) -> int:
        self._last_id += 1
        self.queue({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def send(self) -> float:
        """Writes all queued messages, and returns the time at which writing started."""
        remaining = memoryview(b"".join(self._queued))
        self._queued.clear()
        self._selector.register(self._input, selectors.EVENT_WRITE)
        start = time.perf_counter()
        while remaining:
            try:
                remaining = remaining[os.write(self._input, remaining) :]
            except BlockingIOError:
                self._read_messages()
            except BrokenPipeError:
                raise UnexpectedResponseError("the server exited unexpectedly") from None
        self._selector.unregister(self._input)
        return start

    def call(self, method: str, params: Json) -> tuple[float, Json]:
        """Sends the queued messages and the request `method`. Returns the latency in seconds and the result."""
        request = self.queue_request(method, params)
        start = self.send()
        response = self.wait_for_response(request)
        return response.timestamp - start, response.message["result"]

    def wait_for_response(self, request: int) -> ReceivedMessage:
        received = self.wait_for_message(lambda message: message.get("id") == request and "method" not in message)
        expect("result" in received.message, received.message.get("error", {}).get("message"))
        return received

    def wait_for_message(self, predicate: Callable[[Json], bool]) -> ReceivedMessage:
        index = 0
        while True:
            while index == len(self._pending_messages):
                if self._undecoded:
                    body, timestamp = self._undecoded.popleft()
                    self._pending_messages.append(ReceivedMessage(json.loads(body), timestamp))
                else:
                    self._read_messages()
            if predicate(self._pending_messages[index].message):
                return self._pending_messages.pop(index)
            index += 1

    def _read_messages(self) -> None:
        events = self._selector.select(TIMEOUT_SECONDS)
        expect(events, f"no response within {TIMEOUT_SECONDS} s")
        if not any(key.fd == self._output for key, _ in events):
            return
        data = os.read(self._output, 1 << 16)
        timestamp = time.perf_counter()
        expect(data, "the server exited unexpectedly")
        self._input_buffer += data
        while (body := self._input_buffer.find(b"\r\n\r\n") + 4) >= 4:
            end = body + int(self._input_buffer[:body].split(b"Content-Length:")[1].split()[0])
            if len(self._input_buffer) < end:
                break
            self._undecoded.append((self._input_buffer[body:end], timestamp))
            del self._input_buffer[:end]

    def _list_processes(self) -> list[Path]:
        processes = [Path(f"/proc/{self._process.pid}")]
        for process in processes:
            for children in process.glob("task/*/children"):
                processes += [Path(f"/proc/{child}") for child in _read_proc_file(children).split()]
        return processes

    def measure_memory_mb(self) -> float:
        """Returns the proportional set size of the server and its child processes, in megabytes."""
        lines = [
            line
            for process in self._list_processes()
            for line in _read_proc_file(process / "smaps_rollup").splitlines()
        ]
        return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024

    def wait_until_idle(self) -> None:
        """Blocks until three consecutive polls find no running server thread."""
        idle_count, deadline = 0, time.monotonic() + TIMEOUT_SECONDS
        while idle_count < 3:
            expect(time.monotonic() < deadline, "timed out waiting for the server to become idle")
            states = [
                _read_proc_file(task).rpartition(") ")[2][:1]
                for p in self._list_processes()
                for task in p.glob("task/*/stat")
            ]
            idle_count = 0 if {"R", "D"} & set(states) else idle_count + 1
            time.sleep(0.005)


def _read_proc_file(file: Path) -> str:
    """Returns the contents of `file`, or an empty string if its thread or process has exited."""
    try:
        return file.read_text()
    except OSError:
        return ""
