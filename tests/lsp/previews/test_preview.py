"""Tests `mlird/preview`, `mlird preview` and the preview code lenses."""

import base64
import subprocess

import pytest

from support.cli import run_mlird
from support.lsp import Client, LspError
from support.markers import get_range_text
from support.paths import MLIRD_OPT
from support.processes import run_process

SOURCE = """\
func.func @other() {
  return
}
func.func @sum(%m: memref<4xi32>, %x: i32) {
  %unused = arith.constant {note = "größe 😀"} 7 : i32
  affine.for %i = 0 to 4 {
    ¦%twice = arith.addi %x, %x : i32
    affine.store %twice, %m[%i] : memref<4xi32>
  }
  return
}
"""
UNMARKED = SOURCE.replace("¦", "")
SPLIT = UNMARKED + "// -----\n// Only a comment.\n// -----\nfunc.func @sum() {\n  return\n}\n"
RECURSIVE = "func.func @again(%x: i32) {\n  ¦call @again(%x) : (i32) -> ()\n  return\n}\n"


def test_source_map_links_output_lines_to_ops(shared_server):
    document = shared_server.open(SOURCE)
    preview = document.request_at_cursor("mlird/preview", pipeline="lower-affine")
    assert (preview["version"], preview["language"], preview["function"]["name"]) == (1, "mlir", "sum")
    assert "@other" not in preview["text"]
    pairs = [(document.get_range_text(entry["source"]), get_range_text(preview["text"], entry["output"])) for entry in preview["map"]]

    def find_sources(substring):
        return [source for source, output in pairs if substring in output]

    assert find_sources("func.func") == ["func.func @sum(%m: memref<4xi32>, %x: i32) {"]
    assert find_sources("note") == ['%unused = arith.constant {note = "größe 😀"} 7 : i32']
    assert find_sources("scf.for") == ["affine.for %i = 0 to 4 {"]
    assert find_sources("memref.store") == ["affine.store %twice, %m[%i] : memref<4xi32>"]


def test_preview_scope_follows_function_and_position(shared_server):
    document = shared_server.open(SPLIT)

    def get_function_presence(**params):
        text = document.request("mlird/preview", pipeline="cse", **params)["text"]
        return ["@other" in text, "@sum(%" in text, "@sum()" in text]

    last_position = document.get_position(document.text.rindex("return"))
    assert get_function_presence() == [True, True, True]
    assert get_function_presence(function="sum") == [False, True, False]
    assert get_function_presence(function="sum", position=last_position) == [False, False, True]
    assert get_function_presence(function="other", position=last_position) == [True, False, False]
    assert get_function_presence(position=document.get_position(0), scope="chunk") == [True, True, False]


def test_preview_reports_invalid_source_and_parameters(shared_server):
    document = shared_server.open(SOURCE.replace("%x, %x", "%x, «%y»"))
    preview = document.request_at_cursor("mlird/preview", pipeline="cse")
    assert (preview["status"], preview["text"]) == ("broken", "")
    assert [diagnostic["range"] for diagnostic in preview["diagnostics"]] == document.ranges
    missing_function_preview = document.request("mlird/preview", pipeline="cse", function="sun")
    assert missing_function_preview["status"] == "refused" and "did you mean 'sum'" in missing_function_preview["diagnostics"][0]["message"]
    invalid_params = [{}, {"target": "hls", "shapes": ["x=y"]}, {"target": "hsl"}, {"target": "spirv", "spirvEnvironment": "big"}]
    for params in invalid_params:
        with pytest.raises(LspError) as error:
            document.request("mlird/preview", **params)
        assert error.value.code == -32602


def test_preview_error_is_published_until_preview_closes(server):
    document = server.open(RECURSIVE)

    def get_preview_diagnostics():
        return [d for d in server.published_diagnostics[document.uri]["diagnostics"] if d.get("code") == "preview"]

    assert document.get_errors() == []
    assert document.request_at_cursor("mlird/preview", target="hls", id="right")["status"] == "refused"
    server.wait_until(get_preview_diagnostics)
    assert document.get_range_text(get_preview_diagnostics()[0]["range"]).startswith("call @again")
    server.notify("mlird/closePreview", {"textDocument": {"uri": document.uri}, "id": "right"})
    server.wait_until(lambda: not get_preview_diagnostics())


def test_binary_preview_is_base64_encoded(shared_server, tmp_path):
    preview = shared_server.open(SOURCE).request_at_cursor("mlird/preview", target="spirv-binary")
    output = tmp_path / "sum.spv"
    assert run_mlird("preview", "-", "--target=spirv-binary", "--function=sum", "-o", output, stdin=UNMARKED).returncode == 0
    assert preview["encoding"] == "base64" and base64.b64decode(preview["text"]) == output.read_bytes()


def test_previews_share_no_context_state(server):
    document = server.open('llvm.func @¦f(%a: !llvm.struct<"s", (i32)>) {\n  llvm.return\n}\n')
    assert "{ i32 }" in document.request_at_cursor("mlird/preview", target="llvm-ir")["text"]
    document.replace("i32", "i64")
    assert "{ i64 }" in document.request_at_cursor("mlird/preview", target="llvm-ir")["text"]


@pytest.mark.parametrize("pipeline", ["canonicalize,cse", "func.func()", 'fixpoint{stages="lower-affine,canonicalize"}'])
def test_pipeline_output_is_identical_in_server_cli_and_mlird_opt(shared_server, pipeline):
    command = [MLIRD_OPT, "--split-input-file", f"--pass-pipeline={pipeline}"]
    expected = run_process(command, input=SPLIT, capture_output=True, text=True, check=True).stdout
    assert run_mlird("preview", "-", "--pipeline", pipeline, stdin=SPLIT).stdout == expected
    assert shared_server.open(SPLIT).request("mlird/preview", pipeline=pipeline)["text"] == expected


def test_preview_command_accepts_bytecode_and_split_files():
    bytecode = run_process([MLIRD_OPT, "--emit-bytecode"], input=UNMARKED.encode(), stdout=subprocess.PIPE, check=True).stdout
    outputs = [run_mlird("preview", "-", "--pipeline=cse", stdin=source).stdout for source in (bytecode, UNMARKED)]
    assert outputs[0] == outputs[1] != ""
    assert run_mlird("preview", "-", "--target=hls", stdin=SPLIT).stdout.count("void sum(") == 2
    rejected = run_mlird("preview", "-", "--target=spirv-binary", stdin=SPLIT)
    assert rejected.returncode == 1 and "specify a function" in rejected.stderr


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["-"], 2, "expected --target, --pipeline, or both"),
        (["-", "--target=hsl"], 2, "did you mean 'hls'"),
        (["-", "--target=spirv", "--spirv-env=big"], 2, "'full' or 'minimal'"),
        (["missing.mlir", "--target=hls"], 2, "missing.mlir"),
        (["-", "--pipeline=cse", "--function=sun"], 1, "did you mean 'sum'"),
        (["-", "--pipeline=canonicalise"], 1, "mlird: error: unknown pass 'canonicalise'; did you mean 'canonicalize'?"),
    ],
)
def test_preview_command_reports_error_and_exit_status(arguments, status, message):
    result = run_mlird("preview", *arguments, stdin=UNMARKED)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_preview_accepts_long_line_and_rejects_deep_nesting():
    ops = " ".join(f"%v{index + 1} = arith.addi %v{index}, %v0 : i32" for index in range(60_000))
    result = run_mlird("preview", "-", "--pipeline=", stdin=f"func.func @f(%v0: i32) {{ {ops} return }}")
    assert result.stdout.count("arith.addi") == 60_000
    result = run_mlird("preview", "-", "--pipeline=cse", stdin="module {\n" * 30_000 + "}\n" * 30_000)
    assert result.returncode == 1 and "nesting depth exceeds the preview limit of 1000" in result.stderr


def test_pass_cannot_write_files(tmp_path):
    existing = tmp_path / "existing"
    existing.write_text("mine")
    for path in (existing, tmp_path / "new"):
        result = run_mlird("preview", "-", f"--pipeline=snapshot-op-locations{{filename={path}}}", stdin=UNMARKED)
        assert result.returncode == 1 and "pass 'snapshot-op-locations' failed" in result.stderr
    assert list(tmp_path.iterdir()) == [existing] and existing.read_text() == "mine"


def test_stages_request_lists_passes_with_options(shared_server):
    response = shared_server.request("mlird/stages", {})
    stages = {stage["name"]: stage for stage in response["stages"]}
    assert stages["fixpoint"]["options"] == ["max", "stages"]
    assert (stages["if-available"]["kind"], stages["cse"]["kind"]) == ("pipeline", "pass")
    assert stages["cse"]["description"] == "Eliminate common sub-expressions"
    assert {"name": "hls", "language": "cpp"} in response["targets"]


def test_code_lens_previews_its_function(shared_server):
    document = shared_server.open("func.func private @declared()\ntt.func @foreign() {\n  tt.return\n}\n// -----\n" + SPLIT)
    lenses = [lens["command"] for lens in document.request("textDocument/codeLens")]
    assert [(lens["title"], lens["arguments"][0]["function"]) for lens in lenses] == [
        (title, name) for name in ("other", "sum", "sum") for title in ("HLS", "SPIR-V")
    ]
    assert "void sum()" in shared_server.request("mlird/preview", lenses[4]["arguments"][0])["text"]


def test_preview_command_falls_back_to_show_document(tmp_path):
    capabilities = {"window": {"showDocument": {"support": True}}}
    with Client(capabilities=capabilities, env={"XDG_CACHE_HOME": str(tmp_path)}) as server:
        document = server.open("func.func @f() {\n  return\n}\n", tmp_path / "my kernel.mlir")
        command = document.request("textDocument/codeLens")[0]["command"]
        preview_path = tmp_path / "mlird" / "previews" / "my kernel.hls.cpp"
        assert server.request("workspace/executeCommand", command) == {"uri": preview_path.as_uri()}
        assert [item["params"] for item in server.notifications if item["method"] == "window/showDocument"] == [{"uri": preview_path.as_uri()}]
        assert "void f()" in preview_path.read_text()
        document.replace("return", "return %lost : i32")
        with pytest.raises(LspError, match="line 2: use of undeclared"):
            server.request("workspace/executeCommand", command)


def test_command_ids_are_unique_per_server(shared_server, server):
    first_commands, second_commands = (set(item.capabilities["executeCommandProvider"]["commands"]) for item in (shared_server, server))
    lenses = server.open("// RUN: mlir-opt %s -cse\n").request("textDocument/codeLens")
    assert lenses and {lens["command"]["command"] for lens in lenses} < second_commands and not first_commands & second_commands


def test_gpu_module_is_serialized_to_binary():
    kernel = "gpu.module @m {\n  gpu.func @k() kernel {\n    gpu.return\n  }\n}\n"
    result = run_mlird("preview", "-", "--pipeline=gpu-lower-to-nvvm-pipeline{cubin-format=isa}", stdin=kernel)
    assert "gpu.binary @m" in result.stdout and ".entry k" in result.stdout
