"""A client for LSP tests, connected to an `mlird` subprocess.

    def test_hover(server):                       # the fixture of tests/conftest.py
        document = server.open("%a = arith.constant 1 : i32\\n%b = arith.addi %¦a, %a : i32")
        assert document.wait_for_diagnostics() == []
        assert "i32" in document.request_at_cursor("textDocument/hover")["contents"]["value"]
"""

import itertools
import json
import os
import select
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from support.markers import MarkedText, apply_edits, convert_index_to_position, get_range_text
from support.paths import MLIRD
from support.processes import PROCESS_TIMEOUT

Json = Any
TIMEOUT = float(os.environ.get("MLIRD_TEST_TIMEOUT", 120))

# The subset of VS Code's client capabilities that mlird reads.
CAPABILITIES: Json = {
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
    "textDocument": {
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor"]}},
            "dataSupport": True,
            "disabledSupport": True,
            "isPreferredSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
        "completion": {"completionItem": {"snippetSupport": True, "documentationFormat": ["markdown"]}},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
        "hover": {"contentFormat": ["markdown"]},
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "rename": {"prepareSupport": True},
        "signatureHelp": {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": True}}},
    },
}


class LspError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error["message"])
        self.code: int = error["code"]
        self.message: str = error["message"]


class Client:
    """A context manager that starts `mlird` and, if `initialize` is true, sends the `initialize` request."""

    def __init__(
        self,
        *arguments: str,
        capabilities: Json = CAPABILITIES,
        root: Path | None = None,
        options: Json = None,
        env: Mapping[str, str] | None = None,
        initialize: bool = True,
        executable: Path = MLIRD,
    ) -> None:
        self.process = subprocess.Popen(
            [executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **(env or {})}
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        # The notifications and requests received from the server, in order of arrival.
        self.notifications: list[Json] = []
        # The latest `publishDiagnostics` parameters of each URI.
        self.published_diagnostics: dict[str, Json] = {}
        self.encoding = "utf-16"
        self._responses: dict[Json, Json] = {}
        self._completed_ids: set[Json] = set()
        self._buffer = bytearray()
        self._request_ids = itertools.count(1)
        if initialize:
            params = {"capabilities": capabilities, "rootUri": root and root.as_uri(), "initializationOptions": options}
            self.capabilities: Json = self.request("initialize", params)["capabilities"]
            self.encoding = self.capabilities.get("positionEncoding", "utf-16")
            self.notify("initialized", {})

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait(PROCESS_TIMEOUT)
        self.output.close()
        self.input.close()

    def send_bytes(self, body: bytes) -> None:
        self.input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.input.flush()

    def send(self, message: Json) -> None:
        self.send_bytes(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def notify(self, method: str, params: Json = None) -> None:
        self.send({"method": method, "params": params})

    def start_request(self, method: str, params: Json = None) -> int:
        """Sends a request without waiting for its response, and returns the request ID."""
        request_id = next(self._request_ids)
        self.send({"id": request_id, "method": method, "params": params})
        return request_id

    def wait_for_response(self, request_id: Json) -> Json:
        self.wait_until(lambda: request_id in self._responses)
        return self._responses.pop(request_id)

    def wait_for_result(self, request_id: Json) -> Json:
        response = self.wait_for_response(request_id)
        if "error" in response:
            raise LspError(response["error"])
        return response["result"]

    def request(self, method: str, params: Json = None) -> Json:
        return self.wait_for_result(self.start_request(method, params))

    def wait_until(self, condition: Callable[[], object]) -> None:
        """Reads messages until `condition` returns true. Responds to server requests with a null result."""
        while not condition():
            message = self._read_message()
            if "method" not in message:
                assert message["id"] is None or message["id"] not in self._completed_ids, f"duplicate response: {message}"
                self._completed_ids.add(message["id"])
                self._responses[message["id"]] = message
                continue
            self.notifications.append(message)
            if "id" in message:
                self.send({"id": message["id"], "result": None})
            if message["method"] == "textDocument/publishDiagnostics":
                self.published_diagnostics[message["params"]["uri"]] = message["params"]

    def _read_message(self) -> Json:
        while True:
            if (end := self._buffer.find(b"\r\n\r\n")) >= 0:
                body_end = end + 4 + int(self._buffer[:end].split(b":")[1])
                if len(self._buffer) >= body_end:
                    message = json.loads(self._buffer[end + 4 : body_end])
                    del self._buffer[:body_end]
                    return message
            assert select.select([self.output], [], [], TIMEOUT)[0], f"no server output within {TIMEOUT} s"
            data = os.read(self.output.fileno(), 1 << 20)
            assert data, f"the server exited with status {self.process.wait(PROCESS_TIMEOUT)}"
            self._buffer += data

    def open(self, marked: str, uri: str | Path | None = None) -> "Document":
        """Opens the text `marked` without its markers. `uri` defaults to a new `untitled:` URI."""
        if isinstance(uri, Path):
            uri = uri.as_uri()
        return Document(self, uri or f"untitled:{next(self._request_ids)}.mlir", MarkedText(marked, self.encoding))

    def open_file(self, path: Path) -> "Document":
        unmarked = MarkedText("")
        unmarked.text = path.read_bytes().decode(errors="replace")
        return Document(self, path.as_uri(), unmarked)

    def get_worker_pids(self) -> list[int]:
        """Returns the PIDs of the server's child processes, in order of creation."""
        pid = self.process.pid
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Document:
    """An open document. `cursors` and `ranges` hold the marker positions in its initial text."""

    def __init__(self, client: Client, uri: str, marked: MarkedText) -> None:
        self.client, self.uri, self.version = client, uri, 1
        self.text, self.cursors, self.ranges = marked.text, marked.cursors, marked.ranges
        client.published_diagnostics.pop(uri, None)
        item = {"uri": uri, "languageId": "mlir", "version": 1, "text": self.text}
        client.notify("textDocument/didOpen", {"textDocument": item})

    def request(self, method: str, **params: Json) -> Json:
        return self.client.request(method, {"textDocument": {"uri": self.uri}, **params})

    def request_at_cursor(self, method: str, **params: Json) -> Json:
        return self.request(method, position=self.cursors[0], **params)

    def wait_for_diagnostics(self) -> list[Json]:
        """Waits for the diagnostics of the current document version, and returns them."""
        published = self.client.published_diagnostics
        self.client.wait_until(lambda: published.get(self.uri, {}).get("version") == self.version)
        return list(published[self.uri]["diagnostics"])

    def get_errors(self) -> list[Json]:
        return [diagnostic for diagnostic in self.wait_for_diagnostics() if diagnostic["severity"] == 1]

    def get_position(self, index: int) -> Json:
        return convert_index_to_position(self.text, index, self.client.encoding)

    def get_range(self, begin: int = 0, end: int | None = None) -> Json:
        return {"start": self.get_position(begin), "end": self.get_position(len(self.text) if end is None else end)}

    def get_range_text(self, span: Json) -> str:
        return get_range_text(self.text, span, self.client.encoding)

    def change(self, changes: Sequence[Json], text: str) -> None:
        """Sends `changes` in a `didChange` notification. `text` is the resulting document text."""
        self.text = text
        self.version += 1
        item = {"uri": self.uri, "version": self.version}
        self.client.notify("textDocument/didChange", {"textDocument": item, "contentChanges": changes})

    def edit(self, begin: int, end: int, text: str) -> None:
        """Replaces the index range [`begin`, `end`) with `text`."""
        self.change([{"range": self.get_range(begin, end), "text": text}], self.text[:begin] + text + self.text[end:])

    def replace(self, old: str, new: str) -> None:
        """Replaces the first occurrence of `old` with `new`."""
        begin = self.text.index(old)
        self.edit(begin, begin + len(old), new)

    def apply(self, edit: Json) -> str:
        """Applies a `WorkspaceEdit` or a list of `TextEdit`s, and returns the new text."""
        if isinstance(edit, dict):
            edit = edit["changes"][self.uri] if "changes" in edit else edit["documentChanges"][0]["edits"]
        sorted_edits = sorted(edit, key=lambda e: [(p["line"], p["character"]) for p in (e["range"]["start"], e["range"]["end"])])
        changes = [{"range": e["range"], "text": e["newText"]} for e in reversed(sorted_edits)]
        self.change(changes, apply_edits(self.text, edit, self.client.encoding))
        return self.text

    def close(self) -> None:
        self.client.notify("textDocument/didClose", {"textDocument": {"uri": self.uri}})
