"""Inter-observer agreement (event matching and Cohen's kappa), and merging observers' logs."""

import statistics
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Generic, TypeVar

from analytics.scoring import Observation, observed_spans
from analytics.spans import Spans, intersect, total
from analytics.thresholds import SCORING
from analytics.tracks import SECOND_TOLERANCE

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Agreement(Generic[K]):
    """An entry is one student in one logged visit. The lists hold the time and student of unmatched ones."""

    both: int
    only_first: list[tuple[float, K]]
    only_second: list[tuple[float, K]]
    seconds: float
    kappa: float | None
    median_lag: float | None  # how much later the second is

    @property
    def positive(self) -> float | None:
        """The share of either's entries that the other has too."""
        entries = 2 * self.both + len(self.only_first) + len(self.only_second)
        return 2 * self.both / entries if entries else None


def agreement(
    first: Sequence[Observation[K]],
    second: Sequence[Observation[K]],
    *,
    students: int,
    lesson: tuple[float, float],
) -> Agreement[K]:
    """Over the time in which both observed. Kappa's unit is one student in 20 s."""
    shared = intersect(*(observed_spans(log) or [lesson] for log in (first, second)))
    pairs = _match(first, second)
    lags = [second[theirs].start - first[ours].start for (theirs, _student), ours in pairs.items()]
    only_first = _unmatched(first, {(ours, student) for (_theirs, student), ours in pairs.items()}, shared)
    only_second = _unmatched(second, pairs, shared)

    units = max(
        students * total(shared) / (2 * SCORING.between_observers_seconds),
        len(pairs) + len(only_first) + len(only_second),
    )
    kappa = None
    if units:
        ours, theirs = ((len(pairs) + len(only)) / units for only in (only_first, only_second))
        if by_chance := ours * (1 - theirs) + theirs * (1 - ours):
            kappa = 1 - (len(only_first) + len(only_second)) / units / by_chance
    return Agreement(
        len(pairs), only_first, only_second, total(shared), kappa, statistics.median(lags) if lags else None
    )


def join_logs(logs: Sequence[Sequence[Observation[K]]]) -> list[Observation[K]]:
    """Every visit that anyone logged, once, at the time that the earliest log gives it."""
    with_visits = [log for log in logs if any(row.students for row in log)]
    # A log that states no span covers the whole lesson.
    keeps_spans = all(map(observed_spans, with_visits))
    joined: list[Observation[K]] = []
    for log in logs:
        pairs = _match(joined, log)
        for index, row in enumerate(log):
            same = next((pairs[index, each] for each in row.students if (index, each) in pairs), None)
            if same is not None:
                more = [each for each in row.students if (index, each) not in pairs]
                joined[same] = replace(
                    joined[same], students=tuple(dict.fromkeys([*joined[same].students, *more]))
                )
            elif keeps_spans or not row.is_observed_span:
                joined.append(row)
    return sorted(dict.fromkeys(joined), key=lambda row: row.start)


def start_of_sitting(entries: Sequence[float], visits: Sequence[float], length: float) -> float:
    """When the lesson began, in a log that may also hold an observer's practice entries.

    The candidates are the first entry and each one after a long pause. The one with the most visits in the
    next `length` seconds wins. A tie between different visits goes to the later, as practice comes first.
    """
    times, visits = sorted(entries), sorted(visits)
    starts = [
        times[0],
        *(later for earlier, later in pairwise(times) if later - earlier >= SCORING.pause_seconds),
    ]

    def rank(start: float) -> tuple[int, int, float]:
        first = bisect_left(visits, start)
        return bisect_left(visits, start + length) - first, first, -start

    return max(starts, key=rank)


def _match(first: Sequence[Observation[K]], second: Sequence[Observation[K]]) -> dict[tuple[int, K], int]:
    """For a row of `second` and a student, the row of `first`. One to one, the closest starts first."""
    rows_of = defaultdict(list)
    for index, row in sorted(enumerate(first), key=lambda each: each[1].start):
        for student in row.students:
            rows_of[student].append(index)
    close = []
    for theirs, row in enumerate(second):
        for student in row.students:
            at = bisect_left(rows_of[student], row.start, key=lambda index: first[index].start)
            for ours in rows_of[student][max(0, at - 3) : at + 3]:
                apart = max(row.start - first[ours].end, first[ours].start - row.end)
                if apart <= SCORING.between_observers_seconds + SECOND_TOLERANCE:
                    close.append((abs(row.start - first[ours].start), ours, theirs, student))
    pairs: dict[tuple[int, K], int] = {}
    taken = set()
    for _gap, ours, theirs, student in sorted(close, key=lambda each: each[:3]):
        if (ours, student) not in taken and (theirs, student) not in pairs:
            pairs[theirs, student] = ours
            taken.add((ours, student))
    return pairs


def _unmatched(
    log: Sequence[Observation[K]], matched: Collection[tuple[int, K]], shared: Spans
) -> list[tuple[float, K]]:
    return [
        (row.start, student)
        for index, row in enumerate(log)
        for student in row.students
        if (index, student) not in matched and any(start <= row.start <= end for start, end in shared)
    ]
