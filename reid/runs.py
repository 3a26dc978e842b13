"""Sightings sorted into numbered sets: tracklets, chains of them, or people."""

from functools import cached_property

import numpy as np


class Runs:
    """Numbered from 0 by first appearance. Sightings are in order of time, and so are each run's rows."""

    def __init__(self, labels: np.ndarray) -> None:
        _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
        self.numbers = np.argsort(np.argsort(firsts))[inverse]
        self.firsts = np.sort(firsts)
        self.lengths = np.bincount(self.numbers)
        self.order = np.argsort(self.numbers, kind="stable")
        self.lasts = self.order[np.cumsum(self.lengths) - 1]

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        return np.split(self.order, np.cumsum(self.lengths))[:-1]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.numbers, values) / self.lengths

    def previous(self) -> np.ndarray:
        """For each sighting, the one before it in its run. A first one has itself."""
        before = np.empty_like(self.order)
        before[self.order] = np.roll(self.order, 1)
        before[self.firsts] = self.firsts
        return before

    def cut_before(self, is_cut: np.ndarray) -> "Runs":
        begins = is_cut.copy()
        begins[self.firsts] = True
        labels = np.empty_like(self.order)
        labels[self.order] = np.cumsum(begins[self.order])
        return Runs(labels)
