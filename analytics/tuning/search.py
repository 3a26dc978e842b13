"""The grid search, the two ways to choose from it, and their cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from analytics.lessons import Lesson
from analytics.scoring import Score
from analytics.stops import StopParameters, detect_stop_rows
from analytics.tracks import METRE_TOLERANCE, Integers
from analytics.tuning.folds import Folds, make_folds
from analytics.visits import distances

DURATIONS = tuple(range(3, 28, 3))
RADII = tuple(tenths / 10 for tenths in range(2, 19, 2))
RANGES = tuple(tenths / 10 for tenths in range(1, 20, 2))
DEFAULT_CUT_OFF = 0.2

_STOPS, _HITS, _MISSES, _INSIDE, _OUTSIDE = range(5)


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

    def grid(self) -> list[Trial]:
        return self._trials(self.counts.sum(axis=0))

    def cross_validate(self, cut_off: float) -> list[Validation]:
        if len(self.folds.names) < 2:
            return []
        validations = []
        for fold, held_out in enumerate(self.folds.names):
            training = self._trials(self.counts.sum(axis=0) - self.counts[fold])
            for choice, chosen in choose(training, cut_off).items():
                tested = None
                if chosen:
                    counts = self.counts[fold, self.settings.index(chosen.parameters)]
                    tested = _trial(chosen.parameters, counts.tolist())
                validations.append(Validation(fold + 1, held_out, choice, tested))
        return validations

    def _trials(self, counts: Integers) -> list[Trial]:
        return list(map(_trial, self.settings, counts.tolist()))


def search(
    lessons: Sequence[Lesson],
    max_gap: float,
    *,
    durations: Sequence[float] = DURATIONS,
    radii: Sequence[float] = RADII,
    ranges: Sequence[float] = RANGES,
    on_lesson_done: Callable[[], object] = lambda: None,
) -> Search:
    """Score every setting on lessons that each have an observation log."""
    folds = make_folds(lessons)
    detectors = [
        StopParameters(duration, radius, max_gap=max_gap) for duration, radius in product(durations, radii)
    ]
    settings = [StopParameters(*values, max_gap=max_gap) for values in product(durations, radii, ranges)]
    counts = np.zeros((len(folds.names), len(settings), 5), np.int64)
    for lesson in lessons:
        counts += _count_lesson(lesson, detectors, ranges, folds).reshape(counts.shape)
        on_lesson_done()
    return Search(settings, folds, counts)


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
    return Trial(parameters, counts[_STOPS], Score(*counts[_HITS:]))


def _count_lesson(
    lesson: Lesson, detectors: Sequence[StopParameters], ranges: Sequence[float], folds: Folds
) -> Integers:
    """`analytics.scoring.score` for all ranges and observations at once, since stops ignore the range."""
    students = lesson.students
    visits = [row for row in lesson.observations if row.students]
    named = np.array([[student in row.students for student in students] for row in visits], bool)
    named = named.reshape(len(visits), len(students), 1)
    named_counts = np.array([len(set(row.students)) for row in visits], np.int64)[:, None]
    opens, closes = np.array([row.window for row in visits]).reshape(-1, 2).T
    fold_of_visit = folds.of(lesson, np.array([row.start for row in visits]))
    limits = np.array(ranges) + METRE_TOLERANCE

    counts = np.zeros((len(folds.names), len(detectors), len(ranges), 5), np.int64)
    for index, detector in enumerate(detectors):
        stops = detect_stop_rows(lesson.teacher, detector)
        near = distances(stops, students, seats=lesson.seats, tracks=lesson.tracks)[..., None] <= limits
        # Stops are in order and apart, so those that match an observation are the run first..last - 1.
        first = np.searchsorted(stops[:, 1], opens)
        last = np.searchsorted(stops[:, 0], closes, side="right")
        near_so_far = np.zeros((len(stops) + 1, *near.shape[1:]), np.int32)
        np.cumsum(near, axis=0, out=near_so_far[1:])
        guessed = near_so_far[last] > near_so_far[first]
        hits = (guessed & named).sum(axis=1)
        open_runs = np.bincount(first, minlength=len(stops) + 1) - np.bincount(last, minlength=len(stops) + 1)
        is_unmatched = np.cumsum(open_runs)[:-1, None] == 0

        fold_of_stop = folds.of(lesson, stops[:, 0])
        for kind, fold_of_row, values in (
            (_STOPS, fold_of_stop, 1),
            (_HITS, fold_of_visit, hits),
            (_MISSES, fold_of_visit, named_counts - hits),
            (_INSIDE, fold_of_visit, guessed.sum(axis=1) - hits),
            (_OUTSIDE, fold_of_stop, near.sum(axis=1) * is_unmatched),
        ):
            np.add.at(counts[:, index, :, kind], fold_of_row, values)
    return counts
