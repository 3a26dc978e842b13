"""Grid search over the stop parameters, Shou et al.'s two choices from it, and their cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from analytics.detectors import Detector, Method
from analytics.lessons import Lesson
from analytics.scoring import Score
from analytics.stops import StopParameters
from analytics.surroundings import Surroundings
from analytics.tracks import Integers
from analytics.tuning.counting import HITS, MISSES, STOPS, ObservedVisits
from analytics.tuning.folds import Folds, make_folds

DURATIONS = tuple(range(3, 28, 3))
RADII = tuple(tenths / 10 for tenths in range(2, 19, 2))
RANGES = tuple(tenths / 10 for tenths in range(1, 20, 2))
DEFAULT_CUT_OFF = 0.2


@dataclass(frozen=True)
class Trial:
    parameters: StopParameters
    stops: int
    score: Score


@dataclass(frozen=True)
class Validation:
    """A choice made without one fold, and its result on that fold: None if nothing qualified."""

    fold: int
    held_out: str
    choice: str
    trial: Trial | None


@dataclass(frozen=True)
class Search:
    """Counts are kept per fold, so that any cut-off can be validated without detecting again."""

    settings: list[StopParameters]
    folds: Folds
    counts: Integers  # by fold, setting and kind of count

    @classmethod
    def of_usual_grid(cls, max_gap: float, folds: Folds, counts: Integers) -> "Search":
        return cls(
            [StopParameters(*values, max_gap) for values in product(DURATIONS, RADII, RANGES)], folds, counts
        )

    def grid(self, *, without_fold: int | None = None) -> list[Trial]:
        counts = self.counts.sum(axis=0) - (0 if without_fold is None else self.counts[without_fold])
        return list(map(_trial, self.settings, counts.tolist()))

    def on_fold(self, fold: int, setting: StopParameters) -> Trial:
        return _trial(setting, self.counts[fold, self.settings.index(setting)].tolist())

    def nothing_found(self, fold: int) -> Score:
        return Score(misses=int(self.counts[fold, 0, [HITS, MISSES]].sum()))

    def cross_validate(self, cut_off: float) -> list[Validation]:
        if len(self.folds.names) < 2:
            return []
        return [
            Validation(fold + 1, held_out, choice, chosen and self.on_fold(fold, chosen.parameters))
            for fold, held_out in enumerate(self.folds.names)
            for choice, chosen in choose(self.grid(without_fold=fold), cut_off).items()
        ]


def search(
    lessons: Sequence[Lesson],
    max_gap: float,
    *,
    methods: Sequence[Method] = (Method.RANGE,),
    folds: Folds | None = None,
    durations: Sequence[float] = DURATIONS,
    radii: Sequence[float] = RADII,
    ranges: Sequence[float] = RANGES,
    on_lesson_done: Callable[[], object] = lambda: None,
) -> dict[Method, Search]:
    """Score every setting on lessons that each have a log. Stops depend on neither method nor range."""
    folds = folds or make_folds(lessons)
    finders = [Detector(StopParameters(*values, max_gap=max_gap)) for values in product(durations, radii)]
    counts = np.zeros((len(methods), len(folds.names), len(finders), len(ranges), 5), np.int64)
    for log in (ObservedVisits(lesson, folds) for lesson in lessons):
        for column, finder in enumerate(finders):
            teachers = [finder.surroundings(log.lesson, teacher) for teacher in log.lesson.teachers]
            for row, method in enumerate(methods):
                counts[row, :, column] += _count(log, Detector(method=method), teachers, ranges)
        on_lesson_done()
    settings = [StopParameters(*values, max_gap=max_gap) for values in product(durations, radii, ranges)]
    return {
        method: Search(settings, folds, own.reshape(len(folds.names), -1, 5))
        for method, own in zip(methods, counts, strict=True)
    }


def count_detector(
    logs: Sequence[ObservedVisits], detector: Detector, limits: Sequence[float] = ()
) -> Integers:
    """By fold, limit and kind of count. Without `limits`, at the detector's own."""
    counts = []
    for log in logs:
        teachers = [detector.surroundings(log.lesson, teacher) for teacher in log.lesson.teachers]
        counts.append(_count(log, detector, teachers, limits or [detector.limit]))
    return np.sum(counts, axis=0)


def _count(
    log: ObservedVisits, detector: Detector, teachers: Sequence[Surroundings], limits: Sequence[float]
) -> Integers:
    return log.count([(each.stops, detector.costs(each)) for each in teachers], limits)


def score_of(counts: Integers) -> Score:
    return Score(*counts[HITS:].tolist())


def choose(grid: Sequence[Trial], cut_off: float) -> dict[str, Trial | None]:
    """The absolute and the conditional choice. A tie goes to precision, then to the first in the grid."""
    useful = [trial for trial in grid if trial.score.hits]
    return {
        "absolute": max(
            useful,
            key=lambda trial: (round(trial.score.precision + trial.score.recall, 12), trial.score.precision),
            default=None,
        ),
        "conditional": max(
            (trial for trial in useful if trial.score.precision > cut_off),
            key=lambda trial: (trial.score.recall, trial.score.precision),
            default=None,
        ),
    }


def _trial(parameters: StopParameters, counts: list[int]) -> Trial:
    return Trial(parameters, counts[STOPS], Score(*counts[HITS:]))
