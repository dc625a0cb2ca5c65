"""Typed request parameters, and the list of targets."""

import pytest

from support.cli import run_mlird
from support.lsp import LspError

SOURCE = "func.func @f(%x: i32) -> i32 {\n  return %x : i32\n}\n"
POSITION = {"line": 1, "character": 10}


@pytest.mark.parametrize(
    ("method", "params", "expected_message"),
    [
        ("textDocument/hover", {}, "'params.position' is required"),
        ("textDocument/hover", {"position": {"line": "1", "character": 0}}, "'params.position.line' must be a number"),
        ("textDocument/rename", {"position": POSITION, "newName": 3}, "'params.newName' must be a string"),
        ("textDocument/selectionRange", {"positions": [POSITION, 3]}, "'params.positions[1]' must be an object"),
        ("textDocument/formatting", {"options": {"insertSpaces": 1}}, "'params.options.insertSpaces' must be a boolean"),
        ("workspace/executeCommand", {"command": "mlird.runLine", "arguments": [{}]}, "'params.arguments[0].textDocument' is required"),
    ],
)
def test_malformed_parameter_error_names_the_member(shared_server, method, params, expected_message):
    document = shared_server.open(SOURCE)
    with pytest.raises(LspError) as error:
        document.request(method, **params)
    assert error.value.code == -32602
    assert expected_message in str(error.value)


def test_server_and_cli_list_the_same_targets(shared_server):
    targets = shared_server.request("mlird/targets", None)["targets"]
    names = [target["name"] for target in targets]
    assert names == ["hls", "emithls", "spirv", "spirv-asm", "spirv-binary", "glsl", "llvm-ir"]
    assert targets[3] == {
        "name": "spirv-asm",
        "label": "SPIR-V assembly",
        "language": "spirv-asm",
        "fileSuffix": ".spvasm",
        "commentToken": ";",
        "usesSpirvEnvironment": True,
        "binaryTarget": "spirv-binary",
    }
    assert [line.split()[0] for line in run_mlird("targets").stdout.splitlines()] == names
