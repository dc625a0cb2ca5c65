"""Tests that the diagnostics after edits and a full verification equal those of a newly opened document."""

import contextlib
import os
import random as random_module

import pytest

from support.mutation import generate_mutation, pad_regions
from support.markers import MarkedText
from support.lsp import Client, Document
from support.paths import CASES, ROOT, find_corpus_files

ROUND_COUNT = int(os.environ.get("MLIRD_EDIT_ROUNDS", 30))
FILES = sorted(CASES.glob("[els]*/*.mlir")) + sorted((ROOT / "tests/lsp/incremental").glob("*.mlir")) * 20
CORPUS_FILES = [path for path in find_corpus_files() if 200 < path.stat().st_size < 12_000]


def open_unmarked_text(server, text, name):
    marked = MarkedText("")
    marked.text = text
    return Document(server, f"untitled:{name}.mlir", marked)


@pytest.fixture(params=[{}, {"MLIRD_MAX_LEAF_SIZE": "0"}], ids=["default threshold", "zero threshold"])
def server(request):
    """With a threshold of zero, every op that has a region is checked incrementally."""
    with Client(env=request.param) as client:
        yield client


def serialize_diagnostics(document):
    return repr(document.wait_for_diagnostics()).replace(document.uri, "")


@pytest.mark.parametrize("seed", range(3))
def test_incremental_diagnostics_match_reopened_document(server, seed, tmp_path):
    random = random_module.Random(seed + int(os.environ.get("MLIRD_SEED", 0)))
    for round_number in range(ROUND_COUNT):
        path = random.choice(random.choice([FILES, CORPUS_FILES or FILES]))
        text = path.read_text(errors="replace").replace("expected-", "expectd-") + "\nmodule {}\nmodule {}\n"
        document = open_unmarked_text(server, pad_regions(text, random) if round_number % 4 else text, f"edited-{round_number}")
        undo_stack = []
        for edit_index in range(25):
            previous_text = document.text
            document.wait_for_diagnostics()
            for _ in range(random.choice([1, 1, 2])):
                if undo_stack and random.random() < 0.45:
                    document.edit(*undo_stack.pop())
                else:
                    begin, end, replacement = generate_mutation(document.text, random)
                    undo_stack.append((begin, begin + len(replacement), document.text[begin:end]))
                    document.edit(begin, end, replacement)
            reopened = open_unmarked_text(server, document.text, f"fresh-{round_number}-{edit_index}")
            expected = serialize_diagnostics(reopened)
            # The wait for a full verification fails with an AssertionError at the client's timeout.
            with contextlib.suppress(AssertionError):
                server.wait_until(lambda: serialize_diagnostics(document) == expected)
            if serialize_diagnostics(document) != expected or "is unchecked" in expected:
                (tmp_path / "before.mlir").write_text(previous_text)
                (tmp_path / "after.mlir").write_text(document.text)
                edited, opened = ([(d["range"]["start"]["line"] + 1, d["message"]) for d in item.wait_for_diagnostics()] for item in (document, reopened))
                pytest.fail(f"{path}, in {tmp_path}: only edited {set(edited) - set(opened)}; only reopened {set(opened) - set(edited)}")
            reopened.close()
        document.close()


@pytest.mark.parametrize("invalid_op", ["arith.addi %x, %missing : i32", "arith.extsi %x : i32 to i8"])
def test_parallel_check_of_large_file_reports_all_errors(server, invalid_op):
    """Each segment of the file loads a dialect on first use, and contains one error."""
    ops = ["math.absi %x : i32", "llvm.add %x, %x : i32", "spirv.IAdd %x, %x : i32", '"acme.op"(%x) : (i32) -> i32'] * 3
    lines = ["func.func @f(%x: i32) {"]
    for segment, op in enumerate(ops):
        lines += [f"  %v{segment}_{n} = {op}" for n in range(2500)] + [f"  %bad{segment} = {invalid_op}"]
    document = open_unmarked_text(server, "\n".join([*lines, "  return", "}"]), "large")
    assert [error["range"]["start"]["line"] for error in document.get_errors()] == [2501 * (n + 1) for n in range(len(ops))]


def test_alias_edit_diagnostics_match_reopened_document(server):
    users = "!row = tuple<!t>\nfunc.func @f(%a: !t, %b: !row) -> tensor<4xf32> {\n  return %a : !t\n}\n"
    document = open_unmarked_text(server, f"!t = tensor<4xf32>\n{users}", "alias")
    error_lines = {"tensor<4xf3>": 0, "tensor<4xf>": 0, "tensor<4xf16>": 3, "tensor< 4xf16>": 3, "tensor<4xf32>": None}
    for edit_index, (alias_value, line) in enumerate(error_lines.items()):
        document.edit(len("!t = "), document.text.index("\n"), alias_value)
        assert [error["range"]["start"]["line"] for error in document.get_errors()] == ([] if line is None else [line])
        reopened = open_unmarked_text(server, document.text, f"alias-{edit_index}")
        assert [d["message"] for d in document.wait_for_diagnostics()] == [d["message"] for d in reopened.wait_for_diagnostics()]
