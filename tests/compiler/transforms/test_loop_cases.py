"""Tests that every action preserves the return value in the header of each loop regression input."""

import re

import pytest

from support.actions import ALL_ACTIONS, apply_all_available_actions
from support.cli import run_mlird
from support.paths import CASES, MLIRD_OPT
from support.processes import run_process
from support.mlir_runner import run_programs_batched

TEXTS = {path.stem: path.read_text() for path in sorted((CASES / "loops").glob("*.mlir"))}
EXPECTED_VALUES = {name: int(re.search(r"^// main returns (-?\d+)", text, re.M)[1]) for name, text in TEXTS.items()}
SEPARATOR = "// -----\n"


def test_single_application_preserves_result():
    texts, expected = {}, {}
    actions = set()
    for name, applications in zip(TEXTS, apply_all_available_actions(list(TEXTS.values()))):
        for application in applications:
            assert not application.error, f"{name}: {application}: {application.error}"
            actions.add(application.action)
            texts[f"{name}: {application}"], expected[f"{name}: {application}"] = application.text, EXPECTED_VALUES[name]
    assert dict(zip(texts, run_programs_batched(list(texts.values())))) == expected
    assert len(actions) >= 14


def apply_with_fix_command(action, text):
    return run_mlird("fix", "-", "--action", action, stdin=text).stdout or text


def apply_with_pass(action, text):
    command = [MLIRD_OPT, "--split-input-file", f"--mlird-{action}"]
    return run_process(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("apply_action", [apply_with_fix_command, apply_with_pass])
def test_whole_file_application_preserves_result(apply_action):
    texts, expected, seen = {}, {}, set()
    for action in sorted(ALL_ACTIONS):
        for name, text in zip(TEXTS, apply_action(action, SEPARATOR.join(TEXTS.values())).split(SEPARATOR), strict=True):
            if text not in seen:
                seen.add(text)
                texts[f"{name}: {action}"], expected[f"{name}: {action}"] = text, EXPECTED_VALUES[name]
    assert dict(zip(texts, run_programs_batched(list(texts.values())))) == expected
    assert len(texts) > 5 * len(TEXTS)
