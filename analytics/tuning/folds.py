"""What cross-validation holds out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.lessons import Lesson, natural_order
from analytics.tracks import Floats, Integers

MOST_FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """Whole lessons, dealt out in turn. A single lesson is cut into stretches at the times `cuts`."""

    names: list[str]
    of_lesson: dict[str, int]
    cuts: Floats

    def of(self, lesson: Lesson, times: Floats) -> Integers:
        return self.of_lesson[lesson.name] + np.searchsorted(self.cuts, times, side="right")


def make_folds(lessons: Sequence[Lesson]) -> Folds:
    if len(lessons) == 1:
        return _stretches(lessons[0])
    names = sorted((lesson.name for lesson in lessons), key=natural_order)
    count = min(MOST_FOLDS, len(names))
    return Folds(
        ["; ".join(names[fold::count]) for fold in range(count)],
        {name: index % count for index, name in enumerate(names)},
        np.empty(0),
    )


def _stretches(lesson: Lesson) -> Folds:
    """Consecutive stretches with about as many observed visits each, cut halfway between two."""
    starts = np.unique([row.start for row in lesson.observations if row.students])
    parts = np.array_split(starts, max(1, min(MOST_FOLDS, len(starts))))
    cuts = [(parts[index][-1] + part[0]) / 2 for index, part in enumerate(parts[1:])]
    names = [f"stretch {number} of {len(parts)}" for number in range(1, len(parts) + 1)]
    return Folds(names, {lesson.name: 0}, np.array(cuts))
