"""Applies actions to many programs in one process, each step from text to text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from support.generator import Program
from support.paths import BUILD
from support.processes import run_process

ALL_ACTIONS = frozenset(
    """hoist-if hoist-invariants inline-loop collapse-loops unroll-fully unroll-by peel-first peel-last
    interchange-loops fuse-loops tile-loops sink if-to-select remove-dead-code extract-function inline-call
    hoist-allocation mark-noalias distribute-loop promote-accumulator split-reduction add-iter-arg to-scf to-affine
    to-parallel to-loops generalize copy-to-local""".split()
)


@dataclass(frozen=True)
class ActionApplication:
    """One application of a legal action, with the resulting text or the verifier error."""

    action: str
    line: int
    factor: int | None
    text: str = ""
    error: str = ""

    def __str__(self) -> str:
        return f"{self.action}{f' by {self.factor}' if self.factor else ''} at line {self.line}"


def _run_driver(requests: Sequence[dict[str, object]]) -> tuple[list[Any], int]:
    """Returns the responses to `requests` up to the first crash, and the driver's exit status."""
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    executable = BUILD / "tests/compiler/transforms/mlird-try-actions"
    result = run_process([executable], input=lines.encode(), capture_output=True, check=False)
    return [json.loads(line) for line in result.stdout.split(b"\n")[:-1]], result.returncode


def _request_applications(requests: Sequence[dict[str, object]]) -> list[list[ActionApplication]]:
    responses, status = _run_driver(requests)
    applications = [[ActionApplication(**application) for application in response] for response in responses]
    if len(applications) < len(requests):
        applications.append([ActionApplication("an action", 0, None, error=f"crashed with status {status}")])
        applications += _request_applications(requests[len(applications) :])
    return applications


def apply_all_available_actions(texts: Sequence[str]) -> list[list[ActionApplication]]:
    """Returns, for each of `texts`, the application of each legal action at each loop, branch and call."""
    return _request_applications([{"text": text} for text in texts])


def apply_random_chains(programs: Sequence[Program], length: int) -> list[list[ActionApplication]]:
    """Returns, for each program, up to `length` random actions, each applied to the result of the previous one."""
    return _request_applications([
        {"text": p.text, "seed": p.seed, "length": length, "noalias": "kernel" if p.has_distinct_arguments else None}
        for p in programs
    ])


def collect_op_names(texts: Sequence[str]) -> list[set[str]]:
    """Returns the names of the ops in each text. The set is empty if the text does not verify."""
    responses, status = _run_driver([{"query": "ops", "text": text} for text in texts])
    assert status == 0
    return [set(names) for names in responses]


def get_modeled_op_names() -> set[str]:
    """Returns the allowlist: the ops whose semantics the analyses model."""
    return set(_run_driver([{"query": "modeledOps"}])[0][0])
