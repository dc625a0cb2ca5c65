"""Models an open document, and sends its changes with the sync kind that the server requested."""

import os
from itertools import count

from bench.client import Client, Json, ReceivedMessage

INCREMENTAL = 2
ERROR = 1


def make_range(line: int, column: int, end_line: int, end_column: int) -> Json:
    return {"start": {"line": line, "character": column}, "end": {"line": end_line, "character": end_column}}


def get_error_lines(published: ReceivedMessage) -> list[int]:
    diagnostics = published.message["params"]["diagnostics"]
    return [entry["range"]["start"]["line"] for entry in diagnostics if entry.get("severity") == ERROR]


class Document:
    """An open document. Changes are queued, then sent and timed with the next `check` or `request`."""

    def __init__(self, client: Client, lines: list[str], name: str = "bench") -> None:
        self.client = client
        self.lines = list(lines)
        self.uri = f"file:///mlird-bench/{name}.mlir"
        self.version = 1
        self.serial = count(1)
        sync = client.capabilities["textDocumentSync"]
        self._incremental = (sync["change"] if isinstance(sync, dict) else sync) == INCREMENTAL
        item = {"uri": self.uri, "languageId": "mlir", "version": 1, "text": "\n".join(lines)}
        client.queue({"method": "textDocument/didOpen", "params": {"textDocument": item}})

    def set_line(self, line: int, text: str) -> None:
        old = self.lines[line]
        start = len(os.path.commonprefix([old, text]))
        suffix_length = len(os.path.commonprefix([old[start:][::-1], text[start:][::-1]]))
        self.lines[line] = text
        self._queue_change(
            make_range(line, start, line, len(old) - suffix_length), text[start : len(text) - suffix_length]
        )

    def insert_line(self, line: int, text: str) -> None:
        self.lines.insert(line, text)
        self._queue_change(make_range(line, 0, line, 0), text + "\n")

    def delete_line(self, line: int) -> None:
        del self.lines[line]
        self._queue_change(make_range(line, 0, line + 1, 0), "")

    def _queue_change(self, replaced: Json, text: str) -> None:
        self.version += 1
        change = {"range": replaced, "text": text} if self._incremental else {"text": "\n".join(self.lines)}
        params = {"textDocument": {"uri": self.uri, "version": self.version}, "contentChanges": [change]}
        self.client.queue({"method": "textDocument/didChange", "params": params})

    def wait_for_diagnostics(self) -> ReceivedMessage:
        """Waits for and returns the diagnostics of the current version."""
        return self.client.wait_for_message(
            lambda message: (
                message.get("method") == "textDocument/publishDiagnostics"
                and (message["params"]["uri"], message["params"].get("version")) == (self.uri, self.version)
            )
        )

    def check(self) -> tuple[float, list[int]]:
        """Sends the queued changes. Returns the diagnostics latency in seconds and the error lines."""
        start = self.client.send()
        published = self.wait_for_diagnostics()
        return published.timestamp - start, get_error_lines(published)

    def create_params(self, **extra: Json) -> Json:
        return {"textDocument": {"uri": self.uri}, **extra}

    def request(self, method: str, **extra: Json) -> tuple[float, Json]:
        return self.client.call(method, self.create_params(**extra))

    def find_position(self, line: int, word: str, offset: int = 1) -> Json:
        return {"line": line, "character": self.lines[line].index(word) + offset}
