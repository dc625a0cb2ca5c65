"""Collects samples, and prints them as Markdown tables."""

import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.client import UnexpectedResponseError

Samples = Iterable[tuple[str, float]]


@dataclass
class Options:
    server: Path
    scale: float
    rows: re.Pattern[str]
    workload_names: list[str]
    thorough: bool
    stock: bool
    errors: list[str] = field(default_factory=list)

    def selects_any(self, *rows: str) -> bool:
        return any(self.rows.search(row) for row in rows)


class Results:
    """The samples of each row: seconds, or megabytes in the rows about memory."""

    def __init__(self, options: Options, label: str) -> None:
        self._options = options
        self._label = label
        self.samples: dict[str, list[float]] = {}
        self._failed: set[str] = set()

    def measure(self, rows: Sequence[str], run_once: Callable[[], Samples], repetitions: int = 0) -> bool:
        """Calls `run_once` `repetitions` times, or 3 to 21 times until a deadline if 0. Returns False on failure."""
        if not self._options.selects_any(*rows):
            return True
        deadline = time.monotonic() + (3 if self._options.thorough else 0.3)
        try:
            for repetition in range(repetitions or 21):
                if not repetitions and repetition >= 3 and time.monotonic() > deadline:
                    break
                for row, value in run_once():
                    self.samples.setdefault(row, []).append(value)
        except UnexpectedResponseError as reason:
            self._failed.update(rows)
            self._options.errors.append(f"{self._label}, {rows[0]}: {reason}")
            return False
        return True

    def has_row(self, row: str) -> bool:
        return self._options.selects_any(row) and (row in self.samples or row in self._failed)

    def get_median(self, row: str) -> float | None:
        return statistics.median(self.samples[row]) if row in self.samples and row not in self._failed else None

    def format_cell(self, row: str, summarize: Callable[[list[float]], float] = statistics.median) -> str:
        if row in self._failed:
            return "failed"
        if row not in self.samples:
            return ""
        value = summarize(self.samples[row])
        return f"{value:,.0f} MB" if row.startswith("memory") else f"{format_number(value * 1000)} ms"


def format_number(value: float) -> str:
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def format_ratio(slow: float | None, fast: float | None) -> str:
    return f"{format_number(slow / fast)}x" if slow and fast else ""


def format_target_status(target: str, met: bool) -> str:
    return target if met else f"{target}: **missed**"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    widths = [max(3, *(len(row[column]) for row in [header, *rows])) for column in range(len(header))]
    print(f"\n### {title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(format_cell.ljust(width) for format_cell, width in zip(row, widths)) + " |", flush=True)
