"""Measures the repairs and the type completion on seeded samples of the corpus. `pytest-3 -s` prints the rates.

`MLIRD_SAMPLE_SIZE` sets the number of chunks in a sample.
"""

import os
import random
import re
from collections import Counter

import pytest

from support.markers import apply_edits
from support.paths import CORPUS, find_corpus_files, get_llvm_tool
from support.processes import run_process

pytestmark = pytest.mark.skipif(not CORPUS, reason="MLIRD_CORPUS is not set")
SAMPLE_SIZE = int(os.environ.get("MLIRD_SAMPLE_SIZE", 100))
SCALAR = r"(?:[if](?:16|32|64)|index)"


def replace_scalar(match):
    return match[1] + ("i64" if match[2] == "i32" else "f64" if match[2] == "f32" else "f32" if match[2][0] == "f" else "i32")


# Each kind of mistake, as a pattern and its replacement.
MISTAKES = {
    "wrong annotation": (rf"(%\w+\]? : (?:\w+<[\dx?]*x)?)({SCALAR})(?=>?$)", replace_scalar),
    "missing cast": (r"(?s)^ *(%\w+) = arith\.(?:index_cast|ext[suf]i?|trunc[if]|[su]itofp|fpto[su]i) (%\w+) :[^\n]*\n(.*)", lambda m: re.sub(m[1] + r"\b", m[2], m[3])),
    "integer or float op": (r"(arith\.(?:add|sub|mul))([if])\b(?=[^<\n]*:)", lambda m: m[1] + "if"[m[2] == "i"]),
    "wrong cast op": (r"arith\.(extsi|trunci|extf|truncf)\b", lambda m: "arith." + {"extsi": "trunci", "trunci": "extsi", "extf": "truncf", "truncf": "extf"}[m[1]]),
    "integer literal": (r"(arith\.constant -?\d+)\.0+(?:e\+00)?( : f)", r"\1\2"),
    "missing terminator": (r"^ *(?:(?:func\.)?return|(?:scf|affine|linalg)\.yield %).*\n", ""),
    "wrong result type": (rf"(func\.func .*\) -> \(?(?:\w+<[\dx?]*x)?)({SCALAR})(?=.*\{{$)", replace_scalar),
    "wrong call": (r"(call @\w+\()%\w+(?:, )?(.*\) : \()[^,()]+(?:, )?", r"\1\2"),
    "half-added iter_arg": (r"(iter_args\(%\w+ = (%\w+))", r"\1, %added = \2"),
    "undefined constant": (r"^ *%c(\d+) = arith\.constant \1 : index\n", ""),
    "undefined callee": (r"(?<=call @)\w+(?=\()", "undefined_callee"),
}


def is_accepted_by_mlir_opt(text):
    return run_process([get_llvm_tool("mlir-opt"), "--allow-unregistered-dialect", "-o", os.devnull], input=text, text=True, capture_output=True).returncode == 0


@pytest.fixture(scope="module")
def chunks():
    """Returns the corpus chunks of under 6 KB that have a function, without comments, in a seeded order."""
    texts = (path.read_text(errors="replace") for path in find_corpus_files())
    parts = (part for text in texts for part in text.split("// -----") if "expected-" not in part and "func.func" in part)
    found = [text for part in parts if len(text := re.sub(r"(?m)^\s*//.*\n| +//.*", "", part)) < 6000]
    random.Random(0).shuffle(found)
    return found


def open_if_valid(server, text):
    """Returns the document of `text`, or None if it has an error or an unregistered dialect."""
    document = server.open(text)
    if all(item["severity"] != 1 and item.get("code") != "unknown-dialect" for item in document.wait_for_diagnostics()):
        return document
    document.close()
    return None


def test_planted_mistakes_are_repaired(shared_server, chunks):
    generator, planted, repaired = random.Random(0), Counter(), Counter()
    for kind, (pattern, replacement) in MISTAKES.items():
        for text in chunks:
            if planted[kind] >= SAMPLE_SIZE // len(MISTAKES):
                break
            matches = list(re.finditer(pattern, text, re.M))
            if not matches or not (document := open_if_valid(shared_server, text)):
                continue
            match = generator.choice(matches)
            document.edit(*match.span(), replacement(match) if callable(replacement) else match.expand(replacement))
            if errors := document.get_errors():
                planted[kind] += 1
                fixes = document.request("textDocument/codeAction", range=errors[0]["range"], context={"diagnostics": [], "only": ["quickfix"]})
                edits = (fix["edit"]["documentChanges"][0]["edits"] for fix in fixes if "edit" in fix)
                if any(is_accepted_by_mlir_opt(apply_edits(document.text, edit)) for edit in edits):
                    repaired[kind] += 1
                else:
                    print("not repaired:", kind, "|", errors[0]["message"][:100], "|", document.text.splitlines()[errors[0]["range"]["start"]["line"]][:120])
            document.close()
    print({kind: f"{repaired[kind]}/{count}" for kind, count in planted.items()}, f"{repaired.total()}/{planted.total()}")
    assert planted and repaired.total() >= 0.8 * planted.total()


def split_types(text):
    """Returns the outermost types in `text`, without whitespace."""
    types, depth = [""], 0
    for character in text.replace("->", ","):
        depth += (character == "<") - (character == ">")
        if depth == 0 and character in ",()":
            types.append("")
        elif not character.isspace():
            types[-1] += character
    return {name for name in types if name}


def is_determined(document, name_index):
    """Returns whether the op is a call, or has operands and only results whose type is that of an operand, its
    element type, `i1` or `index`. Reads the types from the generic form of the valid op."""
    hover = document.request("textDocument/hover", position=document.get_position(name_index))
    generic = hover and re.search(r'(?m)^"([\w.]+)"\(.* : \((.*?)\) -> (\(.*\)|[^\n]*)$', hover["contents"]["value"])
    if not generic:
        return False
    operands = split_types(generic[2])
    elements = {element for name in operands for element in re.findall(rf"[x<]({SCALAR}|bf16|i8)[,>]", name)}
    return generic[1].endswith("call") or bool(operands) and split_types(generic[3]) <= operands | elements | {"i1", "index"}


def test_first_completion_is_original_type(shared_server, chunks):
    # An op on one line, whose last `:` is outside brackets.
    pattern = re.compile(r"(?m)^ *(?:%[^=\n]*= )?\"?(?P<name>[a-z])[^\n]* : (?P<types>(?:[^:\n(){}\[\]]|\([^:\n()]*\)|\[[^:\n]*\])+?) *$")
    generator, totals, hits, chunk_count = random.Random(0), Counter(), Counter(), 0
    for text in chunks:
        if chunk_count == SAMPLE_SIZE:
            break
        if not (document := open_if_valid(shared_server, text)):
            continue
        chunk_count += 1
        matches = [match for match in pattern.finditer(text) if not match["types"].endswith((",", "->", " to"))]
        for match in generator.sample(matches, min(len(matches), 4)):
            group = "determined" if is_determined(document, match.start("name")) else "other"
            begin, end = match.span("types")
            document.edit(begin, end, "")
            document.wait_for_diagnostics()
            items = document.request("textDocument/completion", position=document.get_position(begin))["items"]
            totals[group] += 1
            if items and "".join(items[0]["label"].split()) == "".join(match["types"].split()):
                hits[group] += 1
            elif group == "determined":
                print("missed:", match[0].strip()[:170], "|", items and items[0]["label"][:80])
            document.edit(begin, begin, match["types"])
        document.close()
    print({group: f"{hits[group]}/{count}" for group, count in totals.items()})
    assert totals["determined"] and hits["determined"] >= 0.85 * totals["determined"]
