"""Tests the idle-time full verification, which reports errors that an incremental update misses."""

import os
import signal

import pytest

from support.mutation import pad_regions

AFFINE_BOUND = """\
func.func @f() {
  %c4 = arith.constant 4 : index
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to 8 {
    %size = arith.addi %c4, %c4 : index
    %m = memref.alloc(%size) : memref<?xf32>
    %n = memref.dim %m, %c0 : memref<?xf32>
    affine.for %j = 0 to %n {
      %x = affine.load %m[%j] : memref<?xf32>
      affine.store %x, %m[0] : memref<?xf32>
    }
  }
  return
}
"""
BLOCK_ADDRESS = """\
llvm.func @target() {
  llvm.br ^label
^label:
  llvm.blocktag <id = 1>
  llvm.return
}
llvm.func @user() -> !llvm.ptr {
  %0 = llvm.blockaddress <function = @target, tag = <id = 1>> : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
"""
# The text, the valid and the invalid substring, and the line of the error.
CASES = {
    "affine bound": (AFFINE_BOUND, "addi %c4, %c4", "addi %c4, %i", 7),
    "block address": (BLOCK_ADDRESS, "blocktag <id = 1>", "blocktag <id = 2>", 7),
}


def get_error_lines(document):
    return [error["range"]["start"]["line"] for error in document.get_errors()]


def wait_for_errors(document):
    document.client.wait_until(document.get_errors)
    return get_error_lines(document)


def open_and_introduce_error(server, name="block address", prefix=""):
    text, valid, invalid, _ = CASES[name]
    document = server.open(prefix + pad_regions(text))
    assert document.get_errors() == []
    document.replace(valid, invalid)
    return document


@pytest.mark.parametrize("name", CASES)
def test_indirect_error_is_reported_and_cleared(server, name):
    _, valid, invalid, line = CASES[name]
    document = open_and_introduce_error(server, name)
    assert wait_for_errors(document) == [line]
    document.edit(0, 0, "\n")
    assert get_error_lines(document) == [line + 1]
    document.replace(invalid, valid)
    assert document.get_errors() == []


def test_error_location_follows_moved_chunk(server):
    document = open_and_introduce_error(server, prefix="// -----\n")
    document.wait_for_diagnostics()
    document.edit(0, 0, "module {}\n")
    assert wait_for_errors(document) == [9]
    assert document.get_range_text(document.get_errors()[0]["range"]) == "llvm.blockaddress"


def test_verification_resumes_across_time_slices_and_requests(server):
    function_count = 3000
    prefix = "".join(f"func.func @f{index}() {{ return }}\n" for index in range(function_count))
    document = open_and_introduce_error(server, prefix=prefix)
    while not document.get_errors():
        assert document.request("textDocument/hover", position=document.get_position(2))
    assert get_error_lines(document) == [function_count + 7]


def test_unchanged_diagnostics_are_not_published_again(server):
    valid = server.open(BLOCK_ADDRESS)
    valid.replace("id = 1", "id =  1")
    # Documents are verified in the order in which they were opened.
    wait_for_errors(open_and_introduce_error(server))
    published = [item["params"] for item in server.notifications if item["method"] == "textDocument/publishDiagnostics"]
    assert [item["version"] for item in published if item["uri"] == valid.uri].count(valid.version) == 1


def test_error_is_reported_after_worker_is_killed(server):
    document = open_and_introduce_error(server)
    document.wait_for_diagnostics()
    os.kill(server.get_worker_pids()[0], signal.SIGKILL)
    assert wait_for_errors(document) == [7]
