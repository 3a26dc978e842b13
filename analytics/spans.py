"""Stretches of time, as pairs of start and end."""

from collections.abc import Iterable

Spans = list[tuple[float, float]]


def union(spans: Iterable[tuple[float, float]]) -> Spans:
    joined: Spans = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def intersect(first: Spans, second: Spans) -> Spans:
    overlaps = ((max(ours[0], theirs[0]), min(ours[1], theirs[1])) for ours in first for theirs in second)
    return union(span for span in overlaps if span[0] < span[1])


def total(spans: Iterable[tuple[float, float]]) -> float:
    """Time that several spans cover counts once."""
    return sum((end - start for start, end in union(spans)), 0.0)
