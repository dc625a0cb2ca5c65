"""Tests the responses that depend on the client's capabilities."""

from support.lsp import CAPABILITIES, Client


def test_signature_offsets_are_utf16_with_utf8_positions():
    with Client(capabilities={**CAPABILITIES, "general": {"positionEncodings": ["utf-8"]}}) as client:
        document = client.open("%y = arith.addi %a, %a : ¦")
        response = document.request_at_cursor("textDocument/signatureHelp")
        signature = response["signatures"][0]
        assert "⟨" in signature["label"]
        assert signature["label"][slice(*signature["parameters"][response["activeParameter"]]["label"])] == "result type"


def test_plaintext_client_receives_no_markdown():
    with Client(capabilities={"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}) as client:
        contents = client.open("%y = arith.ad¦di %a, %a : i32").request_at_cursor("textDocument/hover")["contents"]
        assert contents["kind"] == "plaintext" and "arith.addi %lhs, %rhs" in contents["value"]
        assert "`" not in contents["value"]


def test_pull_client_receives_diagnostics_on_request():
    with Client(capabilities={"textDocument": {"diagnostic": {}}}) as client:
        assert "diagnosticProvider" in client.capabilities
        document = client.open("%y = arith.constant 0 : f32")
        assert [item["severity"] for item in document.request("textDocument/diagnostic")["items"]] == [1]
        document.replace("0", "0.0")
        assert 1 not in [item["severity"] for item in document.request("textDocument/diagnostic")["items"]]
        assert client.published_diagnostics == {}
