"""Visits received by a student or group, and their spread by Gini coefficient and Shannon entropy."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from analytics.measures.coverage import Coverage
from analytics.spans import Spans, total, union


@dataclass(frozen=True)
class Received:
    visits: int
    seconds: float
    seconds_to_first: float | None
    longest_wait: float | None


@dataclass(frozen=True)
class Spread:
    """Over the students who could have been visited. Each is None where it is not defined."""

    gini_of_visits: float | None
    gini_of_time: float | None
    entropy_bits: float | None
    normalised_entropy: float | None
    evenness: float | None


def within(visits: Iterable[tuple[float, float]], start: float, end: float) -> Spans:
    """The visits that overlap the span, cut at its edges. A moment exactly at `end` is left out."""
    return [
        (max(begins, start), min(ends, end))
        for begins, ends in visits
        if begins < end and (ends > start or begins >= start)
    ]


def received(visits: Spans, coverage: Coverage) -> Received | None:
    """The count, time and waits of one student's or group's visits, which `within` has cut to the span.

    None if there were none, but too little was watched to be sure.
    """
    if not coverage.is_well_watched:
        return Received(len(visits), total(visits), None, None) if visits else None
    edges = [
        coverage.watched[0][0],
        *(edge for span in union(visits) for edge in span),
        coverage.watched[-1][1],
    ]
    waits = [max(later - earlier, 0.0) for earlier, later in zip(edges[::2], edges[1::2], strict=True)]
    return Received(len(visits), total(visits), waits[0] if visits else None, max(waits))


def spread(seconds: Sequence[float], visits: Sequence[int]) -> Spread:
    bits = entropy_bits(visits) if any(visits) else None
    normalised = bits / np.log2(len(visits)).item() if bits is not None and len(visits) > 1 else None
    of_time = gini(seconds) if has_lengths(seconds, visits) else None
    return Spread(gini(visits), of_time, bits, normalised, evenness(seconds, visits))


def has_lengths(seconds: Iterable[float], visits: Iterable[int]) -> bool:
    """Whether every visited student has some visit time. An observer may have logged only moments."""
    return all(time for time, count in zip(seconds, visits, strict=True) if count)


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
    uneven = gini(seconds if has_lengths(seconds, visits) else visits)
    return None if uneven is None else round(1 - uneven, 3)


def moves(groups: Iterable[str]) -> dict[tuple[str, str], int]:
    """Counts the moves from one group to another, given each stop's group in turn, or "" for none."""
    return dict(Counter(pair for pair in pairwise(filter(None, groups)) if pair[0] != pair[1]))
