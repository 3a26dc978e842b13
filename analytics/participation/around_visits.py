"""Behaviour before and after the teacher's visits, beside that of unvisited classmates.

It shows association, not cause.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.spans import Spans, union
from analytics.thresholds import PARTICIPATION
from reid.posture.kinds import STEP_SECONDS

_WIDTH = PARTICIPATION.around_visit_seconds // STEP_SECONDS


@dataclass(frozen=True)
class AroundVisits:
    """Means over the visits. Classmates are those with no visit of their own in either window."""

    visits: int
    before: float
    after: float
    classmates_before: float | None
    classmates_after: float | None


def around_visits(signal: np.ndarray, visits: Sequence[Spans], *, is_event: bool) -> AroundVisits | None:
    """`signal` is (student, moment): 1, 0 or NaN. A window gives its mean, or whether it has an event."""
    steps = [[(int(a // STEP_SECONDS), int(b // STEP_SECONDS) + 1) for a, b in union(own)] for own in visits]
    is_visited = np.zeros(signal.shape, bool)
    for row, own in enumerate(steps):
        for first, end in own:
            is_visited[row, first:end] = True
    # The teacher hides whom they stand over, and another visit is no "before".
    signal = np.where(is_visited, np.nan, signal)

    visited, classmates = [], []
    for row, own in enumerate(steps):
        for first, end in own:
            opens, closes = max(first - _WIDTH, 0), end + _WIDTH
            windows = signal[:, opens:first], signal[:, end:closes]
            pairs = np.column_stack([_of_window(window, is_event) for window in windows])
            is_known = ~np.isnan(pairs).any(axis=1)
            if is_known[row]:
                visited.append(pairs[row])
                if (others := is_known & ~is_visited[:, opens:closes].any(axis=1)).any():
                    classmates.append(pairs[others].mean(axis=0))
    if len(visited) < PARTICIPATION.fewest_visits:
        return None
    before, after = np.mean(visited, axis=0).tolist()
    others_before, others_after = np.mean(classmates, axis=0).tolist() if classmates else (None, None)
    return AroundVisits(len(visited), before, after, others_before, others_after)


def _of_window(window: np.ndarray, is_event: bool) -> np.ndarray:
    known, hits = (~np.isnan(window)).sum(axis=1), np.nansum(window, axis=1)
    if is_event:  # a shorter window would have less chance of one
        return np.where(known == _WIDTH, hits > 0, np.nan)
    return np.where(known >= _WIDTH / 2, hits / known.clip(1), np.nan)
