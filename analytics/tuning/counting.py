"""Vectorised scoring: the counts of `analytics.scoring.score` for many limits and folds at once."""

from collections.abc import Sequence

import numpy as np

from analytics.lessons import Lesson
from analytics.scoring import observed_spans
from analytics.tracks import METRE_TOLERANCE, Floats, Integers
from analytics.tuning.folds import Folds

STOPS, HITS, MISSES, INSIDE, OUTSIDE = range(5)


class ObservedVisits:
    """A lesson's observed visits as arrays."""

    def __init__(self, lesson: Lesson, folds: Folds) -> None:
        self.lesson, self.folds = lesson, folds
        visits, students = [row for row in lesson.observations if row.students], lesson.students
        named = [[student in row.students for student in students] for row in visits]
        self.named = np.array(named, bool).reshape(len(visits), len(students))
        self._named_counts = np.array([len(set(row.students)) for row in visits], np.int64)[:, None]
        windows = np.array([row.window for row in visits]).reshape(-1, 2)
        self._opens, self._closes = windows[:, 0], windows[:, 1]
        self._fold_of_visit = folds.of(lesson, np.array([row.start for row in visits]))
        self._spans = observed_spans(lesson.observations)

    def runs(self, stops: Floats) -> tuple[np.ndarray, np.ndarray]:
        """For each observed visit, the slice of one teacher's stops that match it, as first and end."""
        return np.searchsorted(stops[:, 1], self._opens), np.searchsorted(
            stops[:, 0], self._closes, side="right"
        )

    def is_observed(self, stops: Floats) -> np.ndarray:
        is_observed = np.full(len(stops), not self._spans)
        for start, end in self._spans:
            is_observed |= (stops[:, 0] <= end) & (stops[:, 1] >= start)
        return is_observed

    def count(self, teachers: Sequence[tuple[Floats, Floats]], limits: Sequence[float]) -> Integers:
        """By fold, limit and kind of count. Each teacher is given as their stops and a detector's costs."""
        counts = np.zeros((len(self.folds.names), len(limits), 5), np.int64)
        guessed = np.zeros((*self.named.shape, len(limits)), bool)
        for stops, costs in teachers:
            near = costs[..., None] <= np.array(limits) + METRE_TOLERANCE
            first, last = self.runs(stops)
            near_so_far = np.zeros((len(stops) + 1, *near.shape[1:]), np.int32)
            np.cumsum(near, axis=0, out=near_so_far[1:])
            guessed |= near_so_far[last] > near_so_far[first]
            opened, closed = (np.bincount(ends, minlength=len(stops) + 1) for ends in (first, last))
            is_unmatched = np.cumsum(opened - closed)[:-1, None] == 0
            is_observed, fold_of_stop = (
                self.is_observed(stops)[:, None],
                self.folds.of(self.lesson, stops[:, 0]),
            )
            np.add.at(counts[..., STOPS], fold_of_stop, is_observed * 1)
            np.add.at(counts[..., OUTSIDE], fold_of_stop, near.sum(axis=1) * (is_unmatched & is_observed))
        hits = (guessed & self.named[..., None]).sum(axis=1)
        for kind, values in (
            (HITS, hits),
            (MISSES, self._named_counts - hits),
            (INSIDE, guessed.sum(axis=1) - hits),
        ):
            np.add.at(counts[..., kind], self._fold_of_visit, values)
        return counts
