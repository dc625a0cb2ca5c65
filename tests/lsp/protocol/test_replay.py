"""Tests that each request on partially typed text receives one response, with all ranges in bounds.

MLIRD_REPLAY_STATES sets the number of document states, and MLIRD_REPLAY_SEED sets the random seed.
"""

import os
import random

from support.lsp import Client
from support.markers import LINE_ENDING_PATTERN
from support.paths import CASES, ROOT, find_corpus_files

STATE_COUNT = int(os.environ.get("MLIRD_REPLAY_STATES", 600))
STATES_PER_FILE = 20
REQUEST_FAILED = -32803


def choose_deleted_span(rng, text):
    """Returns a random span of `text` to delete: the rest of a token, a line or the file."""
    begin = rng.randrange(len(text))
    for _ in range(5):
        if text[text.rfind("\n", 0, begin) + 1 : begin].lstrip().startswith("//"):
            begin = rng.randrange(len(text))
    line_end = LINE_ENDING_PATTERN.search(text, begin)
    line_end = line_end.start() if line_end else len(text)
    return begin, rng.choice([min(begin + rng.randint(1, 6), line_end), line_end, line_end, len(text)])


def assert_ranges_in_bounds(line_lengths, response, uri):
    if isinstance(response, list):
        for item in response:
            assert_ranges_in_bounds(line_lengths, item, uri)
    elif isinstance(response, dict) and response.get("uri", response.get("targetUri", uri)) == uri:
        if "character" in response:
            assert response["line"] < len(line_lengths) and response["character"] <= line_lengths[response["line"]], response
        # The `output` ranges of a preview refer to the preview text.
        assert_ranges_in_bounds(line_lengths, [value for key, value in response.items() if key != "output"], uri)


def check_requests(server, document, index, target):
    position_params = {"textDocument": {"uri": document.uri}, "position": document.get_position(index)}
    range_params = {"textDocument": position_params["textDocument"], "range": document.get_range(index, index), "context": {"diagnostics": []}}
    requests = {f"textDocument/{name}": position_params for name in ("hover", "completion", "signatureHelp", "definition")}
    requests["textDocument/codeAction"] = range_params
    requests["textDocument/inlayHint"] = {**range_params, "range": document.get_range(max(index - 500, 0), index)}
    requests["mlird/preview"] = {**position_params, "target": target}
    request_ids = {method: server.start_request(method, params) for method, params in requests.items()}
    line_lengths = [len(line.encode("utf-16-le")) // 2 for line in LINE_ENDING_PATTERN.split(document.text)]
    for method, request_id in request_ids.items():
        response = server.wait_for_response(request_id)
        assert "result" in response or response["error"]["code"] == REQUEST_FAILED, (method, response)
        assert_ranges_in_bounds(line_lengths, response.get("result"), document.uri)
    assert_ranges_in_bounds(line_lengths, document.wait_for_diagnostics(), document.uri)
    assert not any("this file is unchecked" in error["message"] for error in document.get_errors())
    server.notifications.clear()


def test_requests_on_incomplete_text_return_valid_ranges():
    rng = random.Random(int(os.environ.get("MLIRD_REPLAY_SEED", 1)))
    files = find_corpus_files() or sorted([*CASES.glob("*/*.mlir"), *(ROOT / "docs" / "examples").glob("*.mlir")])
    files = [path for path in files if 0 < path.stat().st_size < 50000]
    with Client() as server:
        targets = [target["name"] for target in server.request("mlird/stages", {})["targets"]]
        for completed_count in range(0, STATE_COUNT, STATES_PER_FILE):
            path = rng.choice(files)
            document = server.open_file(path)
            original_text = document.text
            for _ in range(STATES_PER_FILE):
                begin, end = choose_deleted_span(rng, original_text)
                if "\r" in original_text[max(begin - 1, 0) : begin] + original_text[end - 1 : end]:
                    continue
                document.edit(begin, end, "")
                try:
                    check_requests(server, document, begin, rng.choice(targets))
                except AssertionError as error:
                    raise AssertionError(f"{path} without {begin}:{end}: {error}") from error
                document.edit(begin, begin, original_text[begin:end])
            document.close()
            print(f"{completed_count + STATES_PER_FILE} states", flush=True)
