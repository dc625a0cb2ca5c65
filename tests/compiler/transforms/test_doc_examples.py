"""Tests that the manual has an example for each action, and that each example matches the output of `mlird fix`."""

import re
import shlex

import pytest

from support.actions import ALL_ACTIONS
from support.cli import run_mlird
from support.paths import ROOT

MANUAL = (ROOT / "docs" / "actions.md").read_text()
EXAMPLES = re.findall(r"```mlir\n([^`]*)```\s+`mlird fix FILE ([^`]*)` gives:\s+```mlir\n([^`]*)```", MANUAL)


@pytest.mark.parametrize(("source", "arguments", "expected"), EXAMPLES, ids=[example[1] for example in EXAMPLES])
def test_documented_example_matches_fix_output(source, arguments, expected):
    assert run_mlird("fix", "-", *shlex.split(arguments), stdin=source).stdout == expected


def test_example_pattern_matches_all_code_blocks():
    assert MANUAL.count("```mlir") == 2 * len(EXAMPLES)


def test_every_action_has_documented_example():
    assert {re.search(r"--action (\S+)", arguments)[1] for _, arguments, _ in EXAMPLES} == ALL_ACTIONS
