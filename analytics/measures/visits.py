"""The visits that one student or group had, and how evenly visits were spread."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from analytics.spans import Spans, total, union


@dataclass(frozen=True)
class Received:
    visits: int
    seconds: float
    seconds_to_first: float | None
    longest_wait: float


@dataclass(frozen=True)
class Spread:
    """Over the students who could have been visited. Each is None where it is not defined."""

    gini_of_visits: float | None
    gini_of_time: float | None
    entropy_bits: float | None
    evenness: float | None


def within(visits: Iterable[tuple[float, float]], start: float, end: float) -> Spans:
    """Cut to the span. A moment at a join belongs to the later span."""
    return [
        (max(begins, start), min(ends, end))
        for begins, ends in visits
        if begins < end and (ends > start or begins >= start)
    ]


def received(visits: Iterable[tuple[float, float]], start: float, end: float) -> Received:
    inside = within(visits, start, end)
    edges = [start, *(edge for span in union(inside) for edge in span), end]
    waits = [later - earlier for earlier, later in zip(edges[::2], edges[1::2], strict=True)]
    return Received(len(inside), total(inside), waits[0] if inside else None, max(waits))


def spread(students: Sequence[Received]) -> Spread:
    counts = [each.visits for each in students]
    bits = entropy_bits(counts) if any(counts) else None
    evenness = bits / np.log2(len(counts)).item() if bits is not None and len(counts) > 1 else None
    return Spread(gini(counts), gini([each.seconds for each in students]), bits, evenness)


def entropy_bits(amounts: ArrayLike) -> float:
    # scipy.stats has this, but takes half a second to import, which every process would pay.
    return float(entr(np.divide(amounts, np.sum(amounts))).sum() / np.log(2))


def gini(values: Sequence[float]) -> float | None:
    """0 if all are equal, and 1 - 1/n if one has everything."""
    if not any(values):
        return None
    ranks = 2 * np.arange(len(values)) - len(values) + 1
    return max(0.0, float(ranks @ np.sort(values) / (len(values) * sum(values))))


def evenness(seconds: Sequence[float], visits: Sequence[int]) -> float | None:
    """1 less the Gini coefficient of each student's time, or of their visits where those have no lengths."""
    has_lengths = all(time for time, count in zip(seconds, visits, strict=True) if count)
    uneven = gini(seconds if has_lengths else visits)
    return None if uneven is None else round(1 - uneven, 3)


def moves(groups: Iterable[str]) -> dict[tuple[str, str], int]:
    """From the group of each stop in turn, where "" is a stop at none."""
    return dict(Counter(pair for pair in pairwise(filter(None, groups)) if pair[0] != pair[1]))
