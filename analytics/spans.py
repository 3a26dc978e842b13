"""Interval arithmetic on spans of time, each a pair of start and end."""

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


def intersect(first: Iterable[tuple[float, float]], second: Iterable[tuple[float, float]]) -> Spans:
    ours, theirs, shared = union(first), union(second), []
    while ours and theirs:
        start, end = max(ours[-1][0], theirs[-1][0]), min(ours[-1][1], theirs[-1][1])
        if start < end:
            shared.append((start, end))
        (ours if ours[-1][0] >= theirs[-1][0] else theirs).pop()
    return shared[::-1]


def total(spans: Iterable[tuple[float, float]]) -> float:
    """Time that several spans cover counts once."""
    return sum((end - start for start, end in union(spans)), 0.0)
