"""Tests that every legal action produces valid IR and preserves comments."""

import itertools
import re
from collections import Counter

import pytest

from support.markers import apply_edits
from support.paths import CASES, CORPUS, MLIRD_OPT, find_corpus_files
from support.processes import run_process

SEPARATOR = "\n// -----\n"
CANDIDATE_PATTERN = re.compile(r"(scf|affine|emithls)\.(for|if|while|parallel|index_switch|pragma\.pipeline)\b|call( @|\")|\.func\b")
# These actions may erase ops together with their comments.
DELETING_ACTIONS = ("remove-dead-code", "inline-loop", "unroll-fully", "peel-first", "peel-last")


def strip_comments(text):
    return re.sub("//.*", "", text)


def collect_comments(text):
    return set(re.findall(r"//.*", re.sub(r'"[^"\n]*"', "", text)))


def apply_legal_actions(server, text):
    """Yields a description and the resulting text of each legal action in `text`."""
    document = server.open(text)
    lines = enumerate(text.split("\n"))
    for line_index, line, match in ((n, line, match) for n, line in lines for match in CANDIDATE_PATTERN.finditer(strip_comments(line))):
        cursor = {"line": line_index, "character": match.start()}
        context = {"diagnostics": [], "only": ["refactor"]}
        for action in document.request("textDocument/codeAction", range={"start": cursor, "end": cursor}, context=context):
            if "disabled" not in action:
                name = f"{action['kind']} at {line[match.start():][:100]}"
                response = server.wait_for_response(server.start_request("codeAction/resolve", action))
                assert "error" not in response, f"{name}: {response['error']['message']}"
                yield name, apply_edits(text, response["result"]["edit"]["documentChanges"][0]["edits"])
    document.close()


def run_verifier(text):
    command = [MLIRD_OPT, "--split-input-file", "--allow-unregistered-dialect", "--mlir-disable-threading", "-o", "/dev/null"]
    return run_process(command, input=text, capture_output=True, text=True, errors="replace")


def check_actions(server, chunks):
    results = []
    for chunk in chunks:
        for name, text in apply_legal_actions(server, chunk):
            if not name.split()[0].endswith(DELETING_ACTIONS):
                assert not collect_comments(chunk) - collect_comments(text), f"{name}\n{text}"
            results.append((name, chunk, text))
    if results and run_verifier(SEPARATOR.join(text for *_, text in results)).returncode != 0:
        # A chunk may contain an unrelated invalid function, so verify only the results of valid chunks.
        for chunk in chunks:
            if run_verifier(chunk).returncode == 0:
                result = run_verifier(SEPARATOR.join(text for _, source, text in results if source is chunk))
                assert result.returncode == 0, result.stderr
    return Counter(name.split()[0] for name, *_ in results)


@pytest.mark.parametrize("path", find_corpus_files(), ids=[str(path.relative_to(CORPUS)) for path in find_corpus_files()])
def test_actions_produce_valid_ir_on_corpus(shared_server, path):
    text = path.read_text(errors="replace").translate(str.maketrans("", "", "¦«»"))
    chunks = [chunk for chunk in re.split(r"(?m)^.*// -----.*\n", text) if CANDIDATE_PATTERN.search(chunk)]
    check_actions(shared_server, chunks)


def create_printer(*flags):
    return lambda text: run_process([MLIRD_OPT, *flags], input=text, capture_output=True, text=True, check=True).stdout


def insert_interleaved_comments(text):
    """Returns `text` with a comment and a newline in place of every third run of spaces."""
    counter = itertools.count()
    return re.sub(" +", lambda whitespace: f" // {n}\n\t " if (n := next(counter)) % 3 == 0 else whitespace[0], strip_comments(text))


LAYOUTS = {
    "commented": lambda text: "".join(f"// above {n}\n{line} // beside {n}\n" for n, line in enumerate(text.splitlines())),
    "scattered": insert_interleaved_comments,
    "on one line": lambda text: " ".join(strip_comments(text).split()),
    "generic with locations": create_printer("--mlir-print-op-generic", "--mlir-print-debuginfo"),
    "printed with locations": create_printer("--mlir-print-debuginfo", "--mlir-print-local-scope"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_actions_produce_valid_ir_in_every_layout(shared_server, layout):
    paths = sorted((CASES / "loops").glob("*.mlir"))
    is_sample = "locations" in layout
    counts = check_actions(shared_server, [LAYOUTS[layout](path.read_text()) for path in paths[:: 4 if is_sample else 1]])
    assert len(counts) >= (8 if is_sample else 14), counts
