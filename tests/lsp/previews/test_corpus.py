"""Tests previews on the corpus. MLIRD_PREVIEW_FILES sets the sample size."""

import os
import random
import shlex

import pytest

from support.paths import CORPUS, MLIRD_OPT, find_corpus_files
from support.processes import run_process

pytestmark = pytest.mark.skipif(not CORPUS, reason="needs MLIRD_CORPUS")


def open_sampled_files(server, pattern):
    files = find_corpus_files(pattern)
    for path in random.Random(2).sample(files, min(len(files), int(os.environ.get("MLIRD_PREVIEW_FILES", 80)))):
        document = server.open_file(path)
        yield path, document, [lens["command"] for lens in document.request("textDocument/codeLens")]
        document.close()


def test_function_slice_of_valid_chunk_is_valid(server):
    checked_count, failures = 0, []
    for path, document, lenses in open_sampled_files(server, "**/*.mlir"):
        for position in [lens["arguments"][0]["position"] for lens in lenses if lens["title"] == "HLS"][:10]:
            checked_count += 1
            slice_preview = document.request("mlird/preview", pipeline="", position=position)
            if slice_preview["status"] == "ok":
                continue
            if document.request("mlird/preview", pipeline="", position=position, scope="chunk")["status"] == "ok":
                failures.append(f"{path}:{position['line'] + 1}: {slice_preview['diagnostics'][0]['message']}")
    assert checked_count > 0 and not failures, "\n".join(failures)


def test_run_line_pipeline_matches_mlird_opt_output(server):
    checked_count, failures = 0, []
    for path, document, lenses in open_sampled_files(server, "llvm/**/*.mlir"):
        line = document.text.split("\n")[0]
        if len(lenses) < 2 or lenses[1]["title"] != "Preview pipeline" or not line.startswith("// RUN: mlir-opt "):
            continue
        flags, *piped_commands = line.removeprefix("// RUN: mlir-opt ").replace("%s", "").split("|")
        if any(substring in line for substring in ("test-", "mlir-print", "verify-diag", "\\", ">")) or "opt" in "".join(piped_commands):
            continue
        # Skip location-dependent output, since previews replace locations, and sroa, which is nondeterministic.
        if "loc(" in document.text or "runtime-verification" in line or "sroa" in line:
            continue
        command = [MLIRD_OPT, path, *shlex.split(flags)]
        command += [f"-{flag}" for flag in ("split-input-file", "allow-unregistered-dialect") if flag not in flags]
        expected = run_process(command, capture_output=True, text=True)
        if expected.returncode == 0:
            checked_count += 1
            preview = document.request("mlird/preview", pipeline=lenses[1]["arguments"][0]["pipeline"])
            if preview["text"] != expected.stdout:
                failures.append(f"{path}: {line}: {preview['diagnostics'][:1]}")
    assert checked_count > 0 and not failures, f"of {checked_count}:\n" + "\n".join(failures)
