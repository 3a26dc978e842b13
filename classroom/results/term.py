"""A class's lessons side by side, from their stored briefs. Consent is applied again here."""

import datetime
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.db.models import QuerySet

from analytics.measures.coverage import can_tell_spread, is_clip
from analytics.measures.visits import evenness, has_lengths
from analytics.participation import fusion
from classroom.models.consent import consenting, with_platform_records, with_posture
from classroom.models.lessons import Lesson, with_teacher_outside
from classroom.models.participation import Rating
from classroom.models.results import StudentResult
from classroom.results.participation.stored import features_allowed
from classroom.results.participation.weights import weights_of
from classroom.results.reflection import Status

MOST_LESSONS = 200
LESSONS_RUNNING = 3
NOT_ENROLLED = ""


@dataclass(frozen=True)
class TermLesson:
    id: int
    title: str
    date: datetime.date
    seconds: float
    share_watched: float


class Term:
    """Arrays are (student, lesson): students in the order of their names, and lessons in that of time.

    Each lesson's figures are those of its reflection. A clip counts towards no run and no trend.
    """

    def __init__(self, lessons: QuerySet[Lesson]) -> None:
        analysed = lessons.filter(analysis__isnull=False).exclude(
            pk__among=with_teacher_outside(consenting())
        )
        latest = analysed.order_by("-date", "-start_time", "-pk")[:MOST_LESSONS]
        rows = latest.values_list("pk", "title", "date", "analysis__seconds", "analysis__share_watched")
        self.lessons = [TermLesson(*row) for row in rows][::-1]
        self._columns = {each.id: column for column, each in enumerate(self.lessons)}

        results = StudentResult.objects.filter(analysis__in=self._columns)
        people = consenting().filter(pk__in=results.values("student"))
        self.students: dict[int, str] = dict(people.values_list("pk", "name"))
        self._rows = {student: row for row, student in enumerate(self.students)}
        found = results.filter(student__in=self.students).values_list(
            "student", "analysis", "status", "visits", "seconds", "features"
        )
        students, lesson_ids, statuses, visits, seconds, packed = list(zip(*found, strict=True)) or [()] * 6
        cells = [self._rows[each] for each in students], [self._columns[each] for each in lesson_ids]

        shape = len(self.students), len(self.lessons)
        self.statuses = np.full(shape, NOT_ENROLLED, "U7")
        self.visits, self.seconds, self.levels = np.zeros(shape, int), np.zeros(shape), np.zeros(shape, int)
        self.statuses[cells], self.visits[cells], self.seconds[cells] = statuses, visits, seconds
        lengths, self._shares = (
            np.array([(each.seconds, each.share_watched) for each in self.lessons]).reshape(-1, 2).T
        )
        usual = float(np.median(lengths[self._shares > 0])) if self._shares.any() else 0
        self.is_clip = is_clip(lengths, beside=usual)
        self.levels[cells] = self._levels(features_allowed(students, packed), np.array(lesson_ids))
        self._overrule()

    def row_of(self, student: int) -> int:
        return self._rows[student]

    def column_of(self, lesson: int) -> int:
        return self._columns[lesson]

    @cached_property
    def is_counted(self) -> np.ndarray:
        return np.isin(self.statuses, [Status.VISITED.value, Status.MISSED.value])

    @cached_property
    def _can_tell_spread(self) -> np.ndarray:
        unknown = (self.statuses == Status.UNKNOWN).sum(axis=0)
        return can_tell_spread(self._shares, self.is_counted.sum(axis=0), unknown)

    @cached_property
    def is_comparable(self) -> np.ndarray:
        return self._can_tell_spread & ~self.is_clip

    @cached_property
    def missed_running(self) -> dict[int, int]:
        """Those still in the class who had no visit in their latest lessons. Absence breaks no run."""
        runs = {}
        for student, statuses, is_counted in zip(self.students, self.statuses, self.is_counted, strict=True):
            counted = statuses[is_counted & ~(self.is_clip & (statuses == Status.MISSED))][::-1]
            run = int(np.cumprod(counted == Status.MISSED).sum())
            if run >= LESSONS_RUNNING and statuses[-1] != NOT_ENROLLED:
                runs[student] = run
        return runs

    @cached_property
    def evenness(self) -> list[float | None]:
        return [
            evenness(self.seconds[is_counted, column].tolist(), self.visits[is_counted, column].tolist())
            for column, is_counted in enumerate((self.is_counted & self._can_tell_spread).T)
        ]

    @property
    def evenness_trend(self) -> list[float | None]:
        return [
            None if is_short else each for each, is_short in zip(self.evenness, self.is_clip, strict=True)
        ]

    @cached_property
    def has_lengths(self) -> list[bool]:
        return [
            has_lengths(*each) for each in zip(self.seconds.T.tolist(), self.visits.T.tolist(), strict=True)
        ]

    @cached_property
    def mean_levels(self) -> list[float | None]:
        sums, counts = self.levels.sum(axis=0).tolist(), (self.levels > 0).sum(axis=0).tolist()
        return [round(total / count, 2) if count else None for total, count in zip(sums, counts, strict=True)]

    def reached(self, column: int) -> tuple[int, int]:
        """How many had a visit, of how many who were there."""
        statuses = self.statuses[:, column]
        is_there = ~np.isin(statuses, [NOT_ENROLLED, Status.ABSENT.value])
        return int((statuses == Status.VISITED).sum()), int(is_there.sum())

    def _levels(self, features: np.ndarray, lessons: np.ndarray) -> np.ndarray:
        levels = np.zeros(len(lessons), int)
        for lesson, learned in Lesson.objects.filter(pk__in=self._columns).values_list(
            "pk", "learned_weights"
        ):
            rows = lessons == lesson
            levels[rows] = fusion.levels(features[rows], weights_of(learned).weights)
        return levels

    def _overrule(self) -> None:
        ratings = Rating.objects.filter(
            lesson__in=self._columns, student__among=with_posture() | with_platform_records()
        )
        for student, lesson, level in ratings.values_list("student", "lesson", "level"):
            cell = self._rows.get(student), self._columns[lesson]
            if student in self._rows and self.statuses[cell] not in (Status.ABSENT, NOT_ENROLLED):
                self.levels[cell] = level
