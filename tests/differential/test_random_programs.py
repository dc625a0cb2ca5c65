"""Generated programs compute the same result after a chain of actions, and on each preview target.

MLIRD_RANDOM_PROGRAMS sets the program count, and MLIRD_RANDOM_SEED the first seed. MLIRD_RANDOM_TARGETS is a
comma-separated subset of the targets, and may be empty. With `-s`, the counts are printed after each batch.
"""

import os

import pytest

from support.actions import ALL_ACTIONS
from support.differential.harness import Harness
from support.differential.targets import TARGETS

BATCH_SIZE = 100
DEFAULT_PROGRAM_COUNT = 200
FIRST_SEED = int(os.environ.get("MLIRD_RANDOM_SEED", 0))
PROGRAM_COUNT = int(os.environ.get("MLIRD_RANDOM_PROGRAMS", DEFAULT_PROGRAM_COUNT))


def select_targets():
    targets = {target.name: target for target in TARGETS}
    return [targets[name] for name in os.environ.get("MLIRD_RANDOM_TARGETS", ",".join(targets)).split(",") if name]


@pytest.mark.timeout(600 + 3 * PROGRAM_COUNT)
def test_actions_and_previews_preserve_the_result(server, tmp_path):
    harness = Harness(server, select_targets())
    seeds = range(FIRST_SEED, FIRST_SEED + PROGRAM_COUNT)
    for start in range(0, PROGRAM_COUNT, BATCH_SIZE):
        reported_count = len(harness.failures)
        harness.check_seeds(seeds[start : start + BATCH_SIZE])
        for failure in harness.failures[reported_count:]:
            path = tmp_path / f"{failure.seed}-{failure.stage.split()[0]}.mlir"
            # The message is last, so that the line numbers in it stay valid.
            path.write_text(f"{failure.text}\n// {failure.stage}: " + failure.message.replace("\n", "\n// ") + "\n")
            print(f"{failure} ({path})")
        print(harness.format_summary(), flush=True)

    assert [str(failure) for failure in harness.failures] == []
    if PROGRAM_COUNT >= DEFAULT_PROGRAM_COUNT:
        assert ALL_ACTIONS - set(harness.action_counts) == set()
        for target in harness.targets:
            assert harness.executed_counts[target.name] > 4 * harness.rejection_counts[target.name].total()
