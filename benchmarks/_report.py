"""A benchmark's printed table, and its exit status."""

import os
import time
from collections.abc import Callable
from pathlib import Path


def test_data() -> Path:
    return Path(os.environ.get("DESKROUND_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class Report:
    def __init__(self) -> None:
        self.status = 0

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def figure(self, label: str, value: float, note: str = "") -> None:
        print(f"  {label:<58}{value:>9.3f}  {note}".rstrip(), flush=True)

    def at_least(self, label: str, value: float, target: float) -> None:
        self._target(label, value, f"at least {target:g}", value >= target)

    def at_most(self, label: str, value: float, target: float) -> None:
        self._target(label, value, f"at most {target:g}", value <= target)

    def absent(self, what: str) -> None:
        self.heading(f"Not measured: {what}")
        self.status = 1

    def _target(self, label: str, value: float, target: str, is_met: bool) -> None:
        self.figure(label, value, f"target {target}: {'met' if is_met else 'MISSED'}")
        self.status |= not is_met
