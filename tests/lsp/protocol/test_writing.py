"""Tests that `-o`, `--write` and saving bytecode cause no data loss."""

import base64
import errno
import os
import resource
import subprocess

import pytest

from support.cli import run_mlird
from support.paths import MLIRD, get_llvm_tool

FORMATTED = "func.func @f() {\n  return\n}\n"
UNFORMATTED = FORMATTED.replace("  return", "return")
DEAD_OP = FORMATTED.replace("  return", "  %unused = arith.constant 1 : i32\n  return")
REWRITES = pytest.mark.parametrize(
    "arguments, text", [(["format"], UNFORMATTED), (["fix", "--action=remove-dead-code"], DEAD_OP)], ids=["format", "fix"]
)


@pytest.mark.parametrize("output_name", ["in.mlir", "symlink", "hard_link"])
def test_preview_does_not_overwrite_its_input(tmp_path, output_name):
    source = tmp_path / "in.mlir"
    source.write_text(DEAD_OP)
    (tmp_path / "symlink").symlink_to(source)
    (tmp_path / "hard_link").hardlink_to(source)
    options = ["--pipeline=cse", "-o", tmp_path / output_name]
    result = run_mlird("preview", source, *options)
    assert result.returncode == 2 and "is the input file" in result.stderr
    with source.open() as stdin:
        assert subprocess.run([MLIRD, "preview", "-", *options], stdin=stdin, timeout=120).returncode == 2
    assert source.read_text() == DEAD_OP


@pytest.mark.parametrize("output", ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_output_to_descriptor_appends_to_stream(tmp_path, output, mode):
    expected = run_mlird("preview", "-", "--pipeline=cse", stdin=FORMATTED).stdout
    with open(tmp_path / "log", mode, buffering=0) as log:
        log.write(b"before\n")
        command = [MLIRD, "preview", "-", "--pipeline=cse", "-o", output]
        subprocess.run(command, input=FORMATTED.encode(), stdout=log, check=True, timeout=120)
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == f"before\n{expected}after\n"


@REWRITES
def test_write_preserves_concurrent_modification(tmp_path, arguments, text):
    source = tmp_path / "in.mlir"
    source.write_text(text)
    # mlird prints these warnings after it reads `source`. They exceed a pipe's capacity, so it blocks until they are read.
    (tmp_path / "mlird.json").write_text("{" + ",\n".join(f'"unknown{index}": 0' for index in range(3000)) + "}")
    with subprocess.Popen([MLIRD, *arguments, "--write", source], stderr=subprocess.PIPE) as process:
        process.stderr.read(1)
        source.write_text("// saved\n")
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 2 and b"modified after mlird read it" in errors
    assert source.read_text() == "// saved\n" and sorted(os.listdir(tmp_path)) == ["in.mlir", "mlird.json"]


@REWRITES
def test_write_preserves_hard_links(tmp_path, arguments, text):
    (tmp_path / "a.mlir").write_text(text)
    (tmp_path / "b.mlir").hardlink_to(tmp_path / "a.mlir")
    assert run_mlird(*arguments, "--write", tmp_path / "a.mlir").returncode == 0
    assert (tmp_path / "b.mlir").read_text() == FORMATTED and (tmp_path / "b.mlir").samefile(tmp_path / "a.mlir")
    assert sorted(os.listdir(tmp_path)) == ["a.mlir", "b.mlir"]


def test_failed_write_leaves_hard_linked_file_unchanged(tmp_path):
    (tmp_path / "a.mlir").write_text(UNFORMATTED)
    (tmp_path / "b.mlir").hardlink_to(tmp_path / "a.mlir")
    result = subprocess.run(
        [MLIRD, "format", "--write", tmp_path / "a.mlir"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(UNFORMATTED), len(UNFORMATTED))),
        capture_output=True,
        timeout=120,
    )
    assert result.returncode == 2 and (tmp_path / "a.mlir").read_text() == UNFORMATTED


@REWRITES
def test_write_preserves_extended_attributes(tmp_path, arguments, text):
    source = tmp_path / "in.mlir"
    source.write_text(text)
    try:
        os.setxattr(source, "user.origin", b"a\0b")
    except OSError as error:
        assert error.errno == errno.ENOTSUP
        pytest.skip("the file system has no extended attributes")
    assert run_mlird(*arguments, "--write", source).returncode == 0
    assert source.read_text() == FORMATTED and os.getxattr(source, "user.origin") == b"a\0b"


LOOP = """\
func.func @f(%n: index) {
  scf.for %i = %n to %n step %n {
  } loc("kernel.py":4:2)
  return
}
"""


@pytest.mark.parametrize("version", [0, 1, 4, 5, 6])
def test_saved_bytecode_preserves_version_and_omits_path(shared_server, tmp_path, version):
    path, opt = tmp_path / "model.mlirbc", get_llvm_tool("mlir-opt")
    command = [opt, "--emit-bytecode", f"--emit-bytecode-version={version}", "-o", path]
    subprocess.run(command, input=LOOP.encode(), check=True, timeout=120)
    uri = path.as_uri().replace("file://", "mlird-bytecode:")
    document = shared_server.open(shared_server.request("mlir/convertFromBytecode", {"uri": path.as_uri()})["output"], uri)
    document.replace("    return", "    %added = arith.constant 7 : i32\n    return")
    bytecode = base64.b64decode(shared_server.request("mlir/convertToBytecode", {"uri": uri})["output"])
    assert bytecode[4] >> 1 == version and b"model.mlirbc" not in bytecode and b"mlird" not in bytecode
    printed = subprocess.run([opt, "--mlir-print-debuginfo"], input=bytecode, capture_output=True, check=True, timeout=120).stdout
    assert b"arith.constant 7" in printed and b'"kernel.py":4:2' in printed
