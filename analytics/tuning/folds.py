"""Grouped k-fold cross-validation: which periods, lessons or parts of a lesson are held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analytics.lessons import Lesson, natural_order
from analytics.thresholds import TUNING
from analytics.tracks import Floats, Integers

FoldBy = Literal["period", "lesson"]


@dataclass(frozen=True)
class Folds:
    """Whole periods or lessons, dealt out in turn. A lone lesson is cut into stretches at `cuts`."""

    kind: FoldBy | Literal["stretch"]
    names: list[str]
    of_lesson: dict[str, int]
    cuts: Floats

    def of(self, lesson: Lesson, times: Floats) -> Integers:
        return self.of_lesson[lesson.name] + np.searchsorted(self.cuts, times, side="right")


def make_folds(lessons: Sequence[Lesson], by: FoldBy = "period") -> Folds:
    """By period only where there are several to hold out."""
    if len(lessons) == 1:
        return _stretches(lessons[0])
    periods = {lesson.period for lesson in lessons}
    if len(periods) == 1 or "" in periods:
        by = "lesson"
    unit_of = {lesson.name: lesson.period if by == "period" else lesson.name for lesson in lessons}
    units = sorted(set(unit_of.values()), key=lambda unit: (natural_order(unit), unit))
    count = min(TUNING.most_folds, len(units))
    fold_of = {unit: index % count for index, unit in enumerate(units)}
    names = ["; ".join(units[fold::count]) for fold in range(count)]
    return Folds(by, names, {name: fold_of[unit] for name, unit in unit_of.items()}, np.empty(0))


def _stretches(lesson: Lesson) -> Folds:
    """Consecutive stretches with about as many observed visits each, cut halfway between two."""
    starts = np.unique([row.start for row in lesson.observations if row.students])
    parts = np.array_split(starts, max(1, min(TUNING.most_folds, len(starts))))
    cuts = [(parts[index][-1] + part[0]) / 2 for index, part in enumerate(parts[1:])]
    names = [f"stretch {number} of {len(parts)}" for number in range(1, len(parts) + 1)]
    return Folds("stretch", names, {lesson.name: 0}, np.array(cuts))
