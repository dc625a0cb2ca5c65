"""Compares the diagnostics of mlird and mlir-opt on each chunk of the corpus."""

import json
import os
import re
from collections import defaultdict
from random import Random

import pytest

from support.mutation import generate_mutation, pad_regions
from support.cli import run_mlird
from support.paths import CORPUS, find_corpus_files, get_llvm_tool
from support.processes import run_process

pytestmark = pytest.mark.skipif(not CORPUS, reason="MLIRD_CORPUS is not set")
SHARD_COUNT = 4
SAMPLE_SIZE = int(os.environ.get("MLIRD_SAMPLE", 1500))
SEED = int(os.environ.get("MLIRD_SEED", 0))
SEPARATOR = "// -----\n"
OUTPUT_MARKER = "//== next chunk"


def read_chunks(path):
    # Disable `expected-*` comments and `RUN:` lines, which would suppress errors.
    text = path.read_text(errors="replace").replace("expected-", "expectd--").replace("RUN:", "RAN:")
    chunks = re.split(r"^.*// ----- *$\n?", text, flags=re.M)
    return [chunk + "\n" for chunk in chunks if "// -----" not in chunk]


def run_reference_verifier(chunks):
    """Returns (is valid, error lines) from mlir-opt for each of `chunks`, or None for a chunk that crashes it."""
    command = [get_llvm_tool("mlir-opt"), "--split-input-file", f"--output-split-marker={OUTPUT_MARKER}"]
    command += ["--allow-unregistered-dialect", "--mlir-disable-threading", "--mlir-print-op-generic"]
    result = run_process(command, input=SEPARATOR.join(chunks), capture_output=True, text=True, errors="replace")
    if result.returncode < 0:
        half = len(chunks) // 2
        return run_reference_verifier(chunks[:half]) + run_reference_verifier(chunks[half:]) if half else [None]
    errors = defaultdict(set)
    for start, line in re.findall(r"^(?:within split at <stdin>:(\d+) offset |<stdin>):(\d+):\d+: error", result.stderr, re.M):
        errors[int(start or 1)].add(int(line) - (int(start or 1) > 1))
    reference_results, start = [], 1
    for chunk, output in zip(chunks, result.stdout.split(OUTPUT_MARKER), strict=True):
        reference_results.append((bool(output.strip()), errors[start]))
        start += chunk.count("\n") + (start > 1)
    return reference_results


def collect_diagnostics(texts, directory):
    for index, text in enumerate(texts):
        (directory / f"{index}.mlir").write_text(text)
    diagnostics = defaultdict(list)
    for diagnostic in json.loads(run_mlird("check", "--format", "json", ".", cwd=directory).stdout):
        diagnostics[int(re.findall(r"\d+", diagnostic["file"])[-1])].append(diagnostic)
    return diagnostics


def find_mismatches(labeled_chunks, directory, same_line=True, pad_chunk=lambda chunk: chunk):
    diagnostics = collect_diagnostics([pad_chunk(chunk) for _, chunk in labeled_chunks], directory)
    chunks = [chunk for _, chunk in labeled_chunks]
    reference_results = [reference_result for first in range(0, len(chunks), 100) for reference_result in run_reference_verifier(chunks[first : first + 100])]
    for index, ((name, _), reference_result) in enumerate(zip(labeled_chunks, reference_results, strict=True)):
        if reference_result is None:
            continue
        is_valid, lines = reference_result
        errors = {d["line"]: d["message"] for d in diagnostics[index] if d["severity"] == "error"}
        has_unknown_dialects = any(d.get("code") in ("unknown-dialect", "misspelt-dialect") for d in diagnostics[index])
        if is_valid and errors:
            yield f"{name} ({directory}/{index}.mlir) is valid, but has {errors}"
        elif not is_valid and not has_unknown_dialects and (not errors or same_line and lines and not lines & errors.keys()):
            yield f"{name} ({directory}/{index}.mlir) fails at {lines}, but has {errors}"


def collect_labeled_chunks(paths):
    return [
        (f"{path.relative_to(CORPUS)} chunk {index}", chunk)
        for path in paths
        for index, chunk in enumerate(read_chunks(path))
        if "emithls." not in chunk
    ]


def sample_chunks(count):
    random = Random(SEED)
    chunks = [(name, chunk) for name, chunk in collect_labeled_chunks(find_corpus_files()) if 100 < len(chunk) < 6000]
    return random, random.sample(chunks, min(count, len(chunks)))


@pytest.mark.parametrize("shard", range(SHARD_COUNT))
def test_diagnostics_match_mlir_opt(shard, tmp_path):
    assert not "\n".join(find_mismatches(collect_labeled_chunks(find_corpus_files()[shard::SHARD_COUNT]), tmp_path))


def test_per_op_diagnostics_match_mlir_opt(tmp_path):
    _, chunks = sample_chunks(SAMPLE_SIZE)
    assert not "\n".join(find_mismatches(chunks, tmp_path, pad_chunk=pad_regions))


def test_diagnostics_match_mlir_opt_on_mutated_input(tmp_path):
    random, chunks = sample_chunks(SAMPLE_SIZE)
    mutated_chunks = []
    for name, chunk in chunks:
        begin, end, replacement = generate_mutation(chunk, random)
        mutated_chunks.append((name, chunk[:begin] + replacement + chunk[end:] + "\n"))
    # MLIR may report an incomplete op at the next op, so the lines can differ.
    assert not "\n".join(find_mismatches(mutated_chunks, tmp_path, same_line=False))


def test_parallel_chunk_diagnostics_match_separate_checks(tmp_path):
    chunks = [chunk for _, chunk in sample_chunks(SAMPLE_SIZE)[1]]
    diagnostics = collect_diagnostics([*chunks, SEPARATOR.join(chunks)], tmp_path)
    errors = {index: [(d["line"], d["message"]) for d in diagnostics[index] if d["severity"] == "error"] for index in diagnostics}
    expected, line_offset = [], 0
    for index, chunk in enumerate(chunks):
        expected += [(line_offset + line, message) for line, message in errors.get(index, [])]
        line_offset += chunk.count("\n") + 1
    assert errors[len(chunks)] == expected
