"""Tests legality results and failure reasons.

In the inputs, a line `// ACTION: yes` or `// ACTION: REASON` specifies the expected result for the next op.
"""

import re
from pathlib import Path

import pytest

from support.cli import run_mlird


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("legality").glob("*.mlir")), ids=lambda path: path.stem)
def test_action_legality_matches_annotations(path):
    expected, actual, pending = {}, {}, []
    for line_number, line in enumerate(path.read_text().splitlines(), 1):
        if annotation := re.fullmatch(r"\s*// ([a-z]+(?:-[a-z]+)+): (.*)", line):
            pending.append(annotation.groups())
            continue
        for action, expected_status in pending:
            result = run_mlird("fix", path, "--action", action, "--at", f"{line_number}:{len(line) - len(line.lstrip()) + 1}")
            expected[line_number, action] = expected_status
            actual[line_number, action] = "yes" if result.returncode == 0 else result.stderr.split("refused: ")[-1].strip()
        pending = []
    assert expected and actual == expected
