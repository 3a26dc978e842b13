"""Group-by operations on arrays, such as detections by tracklet, track or identity."""

from functools import cached_property

import numpy as np
from scipy import sparse


class Groups:
    """Numbered from 0 by first appearance. Rows are in order of time, and so are each group's."""

    def __init__(self, labels: np.ndarray) -> None:
        _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
        self.numbers = np.argsort(np.argsort(firsts))[inverse]
        self.firsts = np.sort(firsts)
        self.lengths = np.bincount(self.numbers)
        self.order = np.argsort(self.numbers, kind="stable")
        self.lasts = self.order[np.cumsum(self.lengths) - 1]

    @classmethod
    def crossed(cls, *labels: np.ndarray) -> "Groups":
        """The rows that agree in all of these labels."""
        return cls(np.unique(np.column_stack(labels), axis=0, return_inverse=True)[1])

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        return np.split(self.order, np.cumsum(self.lengths))[:-1]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.numbers, values) / self.lengths

    def previous(self) -> np.ndarray:
        """For each row, the one before it in its group. A first one has itself."""
        before = np.empty_like(self.order)
        before[self.order] = np.roll(self.order, 1)
        before[self.firsts] = self.firsts
        return before

    def cut_before(self, is_cut: np.ndarray) -> "Groups":
        begins = is_cut.copy()
        begins[self.firsts] = True
        labels = np.empty_like(self.order)
        labels[self.order] = np.cumsum(begins[self.order])
        return Groups(labels)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)


def sums_by(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    members = np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))
    return sparse.csr_array(members, shape=(count, len(groups))) @ values


def pairs_within(lows: np.ndarray, highs: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a span and one of the sorted `times` that falls in it."""
    first, last = np.searchsorted(times, lows, side="right"), np.searchsorted(times, highs, side="right")
    counts = last - first
    spans = np.repeat(np.arange(len(lows)), counts)
    return spans, np.arange(counts.sum()) - (np.cumsum(counts) - counts - first)[spans]


def rows_by_number(rows: np.ndarray, numbers: np.ndarray) -> list[np.ndarray]:
    return [rows[own] for own in Groups(numbers[rows]).rows] if len(rows) else []
