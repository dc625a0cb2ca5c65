"""Compares generated programs with their results after a chain of actions, and with their previews."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from support.actions import ActionApplication, apply_random_chains
from support.differential.batching import Outcome
from support.differential.reference import run_reference
from support.differential.targets import HLS, Rejection, Target, request_preview
from support.generator import Feature, Program, generate_program
from support.lsp import Client

CHAIN_LENGTH = 4


@dataclass(frozen=True)
class Failure:
    """A wrong result, crash or leak. `stage` is an action, a target or "reference", and `text` is its input."""

    seed: int
    stage: str
    message: str
    text: str

    def __str__(self) -> str:
        return f"seed {self.seed}: {self.stage}: {self.message.splitlines()[0]}"


@dataclass(frozen=True)
class _Case:
    program: Program
    expected: int
    chain: list[ActionApplication]

    @property
    def transformed_text(self) -> str:
        return self.chain[-1].text if self.chain else self.program.text


class Harness:
    """Accumulates the failures and the counts of all batches that it checks."""

    def __init__(self, client: Client, targets: Sequence[Target]) -> None:
        self.client = client
        self.targets = targets
        self.failures: list[Failure] = []
        self.program_count = 0
        self.action_counts: Counter[str] = Counter()
        # For each target: the programs that it executed, and those that it rejected, by message.
        self.executed_counts: Counter[str] = Counter()
        self.rejection_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def check_seeds(self, seeds: Sequence[int]) -> None:
        """Checks the programs of `seeds` as one batch."""
        programs = [generate_program(seed) for seed in seeds]
        self.program_count += len(programs)
        cases = []
        with self._measure_time("actions"):
            inputs = [self._lower_to_emithls(program) if program.seed % 16 == 15 else program for program in programs]
            chains = apply_random_chains(inputs, CHAIN_LENGTH)
        with self._measure_time("reference"):
            outcomes = self._compute_results([program.text for program in programs])
            for program, expected, chain in zip(inputs, outcomes, chains):
                if isinstance(expected, int):
                    cases.append(_Case(program, expected, chain))
                else:
                    self.failures.append(Failure(program.seed, "reference", str(expected), program.text))
            cases = self._check_chains(cases)
        for target in self.targets:
            with self._measure_time(target.name):
                self._check_target(target, cases)

    def format_summary(self) -> str:
        lines = [f"{self.program_count} programs, {len(self.failures)} failures"]
        lines.append("  actions: " + ", ".join(f"{name} {count}" for name, count in sorted(self.action_counts.items())))
        for target in self.targets:
            rejections = self.rejection_counts[target.name]
            lines.append(f"  {target.name}: {self.executed_counts[target.name]} executed, {rejections.total()} rejected")
            lines += [f"    {count} x {message}" for message, count in rejections.most_common()]
        costs = [f"{stage} {1000 * seconds / self.program_count:.0f}" for stage, seconds in self.seconds.items()]
        return "\n".join([*lines, "  milliseconds per program: " + ", ".join(costs)])

    @contextmanager
    def _measure_time(self, stage: str) -> Iterator[None]:
        start = time.monotonic()
        yield
        self.seconds[stage] += time.monotonic() - start

    def _lower_to_emithls(self, program: Program) -> Program:
        """Returns the `emithls` preview of `program`, or `program` itself if that target does not accept it."""
        if program.features & (HLS.unsupported_features | Feature.EMITHLS):
            return program
        text = request_preview(self.client, program.text, target="emithls")
        if isinstance(text, Rejection):
            return program
        return replace(program, text=text, features=program.features | Feature.EMITHLS, has_distinct_arguments=False)

    def _compute_results(self, texts: Sequence[str]) -> list[Outcome | Rejection]:
        """Returns the reference result of each text. Upstream has no emithls, so that runs as HLS C++."""
        hls_outcomes = iter(HLS.run_programs(self.client, [text for text in texts if "emithls." in text]))
        cpu_outcomes = iter(run_reference([text for text in texts if "emithls." not in text]))
        return [next(hls_outcomes if "emithls." in text else cpu_outcomes) for text in texts]

    def _check_chains(self, cases: Sequence[_Case]) -> list[_Case]:
        """Reports each chain that changes the result. Returns `cases`, with such chains removed."""
        valid_cases = [case for case in cases if not any(step.error for step in case.chain)]
        outcomes = self._compute_results([case.transformed_text for case in valid_cases])
        passed_seeds = {case.program.seed for case, actual in zip(valid_cases, outcomes) if actual == case.expected}
        for case in cases:
            self.action_counts.update(step.action for step in case.chain)
            if case.program.seed not in passed_seeds:
                self.failures.append(self._find_failing_step(case))
        return [case if case.program.seed in passed_seeds else replace(case, chain=[]) for case in cases]

    def _find_failing_step(self, case: _Case) -> Failure:
        text = case.program.text
        for step in case.chain:
            actual = step.error or self._compute_results([step.text])[0]
            if actual != case.expected:
                return Failure(case.program.seed, str(step), f"expected {case.expected}, got {actual}", text)
            text = step.text
        return Failure(case.program.seed, "reference", f"expected {case.expected} in a batch as alone", text)

    def _check_target(self, target: Target, cases: Sequence[_Case]) -> None:
        # A program with emithls ops has already run on its only target, as its own reference.
        cases = [case for case in cases if not case.program.features & (target.unsupported_features | Feature.EMITHLS)]
        # Half of the previews take the output of the actions, unless unrolling has made it expensive.
        texts = [
            case.transformed_text
            if case.program.seed % 2 and len(case.transformed_text) < 3 * len(case.program.text)
            else case.program.text
            for case in cases
        ]
        for case, text, actual in zip(cases, texts, target.run_programs(self.client, texts)):
            if isinstance(actual, Rejection):
                self.rejection_counts[target.name][re.sub(r"[%@]\w+", "_", actual.message.splitlines()[0])[:160]] += 1
                continue
            self.executed_counts[target.name] += 1
            if actual != case.expected:
                self.failures.append(Failure(case.program.seed, target.name, f"expected {case.expected}, got {actual}", text))
