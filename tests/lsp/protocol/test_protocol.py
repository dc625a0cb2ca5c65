"""Tests LSP conformance: lifecycle, framing, document synchronization and cancellation."""

import base64
import json
import os
import random
import signal

import pytest

from support.cli import run_mlird
from support.lsp import Client, LspError
from support.paths import MLIRD, get_llvm_tool
from support.processes import PROCESS_TIMEOUT, run_process

VALID = "func.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n"


def get_error_code(server, method, params=None):
    with pytest.raises(LspError) as error:
        server.request(method, params)
    return error.value.code


def test_server_enforces_lifecycle_order():
    with Client(initialize=False) as server:
        assert get_error_code(server, "textDocument/hover") == -32002
        early_document = server.open(VALID)
        assert server.request("initialize", {"capabilities": {}})["serverInfo"]["name"] == "mlird"
        assert get_error_code(server, "initialize", {"capabilities": {}}) == -32600
        assert get_error_code(server, "no/suchMethod") == -32601
        server.notify("no/suchNotification")
        position_params = {"textDocument": {"uri": early_document.uri}, "position": {"line": 0, "character": 0}}
        assert get_error_code(server, "textDocument/hover", position_params) == -32602
        assert server.request("shutdown") is None
        assert get_error_code(server, "textDocument/hover", position_params) == -32600
        server.notify("exit")
        assert server.process.wait(PROCESS_TIMEOUT) == 0


def test_exit_without_shutdown_returns_status_1(server):
    server.notify("exit")
    assert server.process.wait(PROCESS_TIMEOUT) == 1


@pytest.mark.parametrize(
    "body, code",
    [
        (b"", -32700),
        (b'{"jsonrpc": "2.0", "id": 1,', -32700),
        (b'{"id": nul}', -32700),
        (b'{"id": 7, "method": "shutdown"} {}', -32700),
        (b"\xff\xfe\x00", -32700),
        (b'{"a":' + b"[" * 100000 + b"]" * 100000 + b"}", -32700),
        (b"[]", -32600),
        (b"3", -32600),
        (b"{}", -32600),
        (b'{"id": {}, "method": "shutdown"}', -32600),
    ],
    ids=lambda value: str(value)[:20],
)
def test_malformed_message_returns_error(shared_server, body, code):
    shared_server.send_bytes(body)
    assert shared_server.wait_for_response(None)["error"]["code"] == code
    assert shared_server.open(VALID).wait_for_diagnostics() == []


@pytest.mark.parametrize("header", [b"Content-Length: x", b"Content-Length: -1", b"Content-Length: 99999999999999"])
def test_server_recovers_from_invalid_content_length(shared_server, header):
    shared_server.input.write(header + b"\r\n\r\n{}")
    document = shared_server.open(VALID)
    assert shared_server.wait_for_response(None)["error"]["code"] == -32700
    assert document.wait_for_diagnostics() == []


def test_framing_accepts_header_variants_and_partial_reads(shared_server):
    body = b'{"jsonrpc": "2.0", "id": "\xc3\xa9", "method": "none"}'
    for byte in b"Content-Type: application/vscode-jsonrpc\r\ncontent-length:%d\r\n\r\n%b" % (len(body), body):
        shared_server.input.write(bytes([byte]))
        shared_server.input.flush()
    assert shared_server.wait_for_response("é")["error"]["code"] == -32601


def test_requests_reject_invalid_parameters(server):
    document = server.open(VALID)
    item = {"uri": document.uri}
    invalid_params = [None, 3, [], {}, {"textDocument": 3}, {"textDocument": item, "position": "x", "range": [], "uri": 1}]
    methods = "hover completion signatureHelp inlayHint definition references rename codeAction documentHighlight"
    for method in [f"textDocument/{name}" for name in methods.split()] + ["mlir/convertToBytecode", "mlird/preview"]:
        for params in invalid_params:
            assert get_error_code(server, method, params) == -32602, (method, params)
    for method in ("didOpen", "didChange", "didClose", "didSave"):
        for params in invalid_params[:-1]:
            server.notify(f"textDocument/{method}", params)
    document.replace("%x :", "%y :")
    assert len(document.get_errors()) == 1


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_columns_follow_negotiated_encoding(encoding, line_ending):
    with Client(capabilities={"general": {"positionEncodings": [encoding]}}) as server:
        assert server.encoding == encoding
        text = 'func.func @f() {\n\t"a.b"() {s = "é日😀"} : () -> () "a.c"(«%nope») : (i32) -> ()\n}'
        document = server.open(text.replace("\n", line_ending))
        assert [error["range"] for error in document.get_errors()] == document.ranges
        document.replace("%nope) : (i32", ") : (")
        assert document.get_errors() == []


def test_random_edits_keep_document_synchronized(server):
    """Reads the server's copy of the text back from a string attribute in the bytecode."""
    rng = random.Random(1)
    document = server.open('"a.b"() {s = "<>"} : () -> ()')
    for _ in range(200):
        begin = rng.randint(document.text.index("<") + 1, document.text.index(">"))
        end = rng.randint(begin, min(begin + 2, document.text.index(">")))
        inserted = "".join(rng.choices("aé日😀", k=rng.randint(0, 3)))
        if rng.random() < 0.2:
            full_text = document.text[:begin] + inserted + document.text[end:]
            document.change([{"text": full_text}], full_text)
        else:
            document.edit(begin, end, inserted)
    assert document.get_errors() == []
    bytecode = base64.b64decode(server.request("mlir/convertToBytecode", {"uri": document.uri})["output"])
    assert document.text.split('"')[3].encode() in bytecode


def test_large_document_is_unescaped_correctly(server):
    document = server.open('// "\\\t\ud83d é😀\n' * 20000 + 'func.func @f() -> i32 { return %nope : i32 }')
    assert [error["range"]["start"] for error in document.get_errors()] == [{"line": 20000, "character": 31}]


def test_non_utf8_document_is_reported_and_checked(server):
    item = {"uri": "untitled:latin", "version": 1, "text": "// Größe\n" + VALID}
    message = {"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": item}}
    server.send_bytes(json.dumps(message, ensure_ascii=False).encode("latin-1"))
    server.wait_until(lambda: server.published_diagnostics)
    assert "not UTF-8" in server.notifications[0]["params"]["message"]
    assert server.published_diagnostics["untitled:latin"]["diagnostics"] == []


def test_slow_check_reports_progress(tmp_path):
    with Client(capabilities={"window": {"workDoneProgress": True}}) as server:
        # Replacing a stopped worker takes a second.
        os.kill(server.get_worker_pids()[0], signal.SIGSTOP)
        document = server.open(VALID + "// padding\n" * 100000, tmp_path / "large model.mlir")
        server.wait_until(lambda: server.notifications)
        assert server.notifications[0]["method"] == "window/workDoneProgress/create"
        assert document.wait_for_diagnostics() == []
        server.request("shutdown")
        progress_values = [item["params"]["value"] for item in server.notifications if item["method"] == "$/progress"]
        assert [(value["kind"], value.get("title")) for value in progress_values] in (
            [("begin", "Checking large model.mlir"), ("end", None)],
            # Under load, the check may finish before the client acknowledges the progress token.
            [],
        )


def test_out_of_range_position_is_clamped(server):
    document = server.open("func.func @f() {\n  return")
    out_of_range_position = {"line": 9, "character": 999}
    document.change([{"range": {"start": out_of_range_position, "end": out_of_range_position}, "text": "\n}"}], document.text + "\n}")
    assert document.wait_for_diagnostics() == []


def test_diagnostics_include_version_and_related_information(server):
    document = server.open("func.func @f(«%x»: i32) -> f32 {\n  return %x : f32\n}", "custom-scheme://host/a%20b")
    [error] = document.get_errors()
    assert error["relatedInformation"][0]["location"] == {"uri": document.uri, "range": document.ranges[0]}
    for _ in range(50):
        document.replace("i32", "f32")
        document.replace("f32", "i32")
    document.change([], document.text)
    document.wait_for_diagnostics()
    for message in server.notifications:
        published = message["params"]
        assert len(published["diagnostics"]) == (published["version"] % 2 or published["version"] == 102)
    document.close()
    server.wait_until(lambda: server.published_diagnostics[document.uri]["diagnostics"] == [])


def test_cancelled_request_fails_and_outdated_request_completes(server):
    document = server.open(VALID.replace("return %x", "return %¦x"))
    document.wait_for_diagnostics()
    os.kill(server.get_worker_pids()[0], signal.SIGSTOP)
    position_params = {"textDocument": {"uri": document.uri}, "position": document.cursors[0]}
    cancelled_id = server.start_request("textDocument/hover", position_params)
    server.notify("$/cancelRequest", {"id": cancelled_id})
    assert server.wait_for_response(cancelled_id)["error"]["code"] == -32800
    # A hover request that precedes an edit is computed on the previous version.
    outdated_id = server.start_request("textDocument/hover", position_params)
    document.replace("func.func", "\n\nfunc.func")
    assert server.wait_for_result(outdated_id)["range"]["start"] == {"line": 1, "character": 9}
    server.notify("$/cancelRequest", {"id": outdated_id})
    assert document.wait_for_diagnostics() == []


def test_bytecode_round_trip_preserves_edits_and_resources(server, tmp_path):
    """Uses the request sequence with which the upstream MLIR extension opens and saves a .mlirbc file."""
    path = tmp_path / "modèle 1.mlirbc"
    resource = '{-# dialect_resources: { builtin: { w: "0x040000000100000002000000" } } #-}'
    source = f'{VALID}"a.b"() {{w = dense_resource<w> : tensor<2xi32>}} : () -> ()\n{resource}'
    opt_command = [get_llvm_tool("mlir-opt"), "--allow-unregistered-dialect"]
    run_process([*opt_command, "--emit-bytecode", "-o", path], input=source.encode(), check=True)
    uri = path.as_uri().replace("file://", "mlir.bytecode-mlir:")
    document = server.open(server.request("mlir/convertFromBytecode", {"uri": uri})["output"], uri)
    assert document.get_errors() == []
    document.replace("@f", "@renamed")
    bytecode = base64.b64decode(server.request("mlir/convertToBytecode", {"uri": uri})["output"])
    printed = run_process(opt_command, input=bytecode, capture_output=True, check=True).stdout.decode()
    assert "@renamed" in printed and "0x040000000100000002000000" in printed


def test_bytecode_conversion_rejects_invalid_input(server, tmp_path):
    (tmp_path / "cut.mlirbc").write_bytes(b"ML\xefR\x0d")
    for method, uri, reason in [
        ("From", (tmp_path / "none").as_uri(), "No such file"),
        ("From", (tmp_path / "cut.mlirbc").as_uri(), "failed to convert"),
        ("To", server.open(VALID + "// -----\n" + VALID).uri, "// -----"),
        ("To", server.open(VALID.replace("return %x", "return %y")).uri, "undeclared"),
    ]:
        with pytest.raises(LspError, match=reason):
            server.request(f"mlir/convert{method}Bytecode", {"uri": uri})


def test_lit_test_mode_processes_messages_sequentially():
    item = {"uri": "test:///a.mlir", "version": 1, "text": "%one = arith.constant true"}
    messages = [
        {"id": 0, "method": "initialize", "params": {}},
        {"method": "textDocument/didOpen", "params": {"textDocument": item}},
        {"id": 1, "method": "textDocument/hover", "params": {"textDocument": item, "position": {"line": 0, "character": 1}}},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    script = "// RUN: a comment\n" + "\n// -----\n".join(json.dumps(message, indent=1) for message in messages)
    result = run_mlird("-lit-test", stdin=script)
    assert result.returncode == 0
    assert result.stdout.index("publishDiagnostics") < result.stdout.index('\n  "id": 1,\n') < result.stdout.index("%one : i1")
    assert "textDocument/didOpen" in result.stderr
    quiet_result = run_mlird("--input-style=delimited", "--log=error", "--stdio", stdin=script)
    assert quiet_result.stderr == "" and '"id":2' in quiet_result.stdout


def test_pending_requests_complete_at_end_of_input():
    body = b'{"jsonrpc": "2.0", "id": 5, "method": "initialize", "params": {}}'
    result = run_process([MLIRD], input=b"Content-Length: %d\r\n\r\n%b" % (len(body), body), capture_output=True)
    assert result.returncode == 1 and b'"id":5,"result"' in result.stdout
