"""Which of a class's lessons a moment or a register's day belongs to."""

import datetime
from bisect import bisect_right
from collections import defaultdict
from typing import Any

from django.utils.formats import date_format

from analytics.readers.platform.entries import Occasion
from classroom.access.rules import To, allowed
from classroom.access.words import Reader
from classroom.models.lessons import LONGEST_LESSON_SECONDS, Lesson
from classroom.models.school import SchoolClass
from classroom.school.lessons.clock import lesson_clock

REGISTER_OPENS_EARLY = 15 * 60


class Timetable:
    """It knows colleagues' lessons too, so that their records never land in the user's own."""

    def __init__(self, user: Any, school_class: SchoolClass) -> None:
        self.own = allowed(user, Lesson, To.CHANGE).filter(school_class=school_class).in_bulk()
        self._reader = Reader(user)
        self.on_day: dict[datetime.date, list[Lesson]] = defaultdict(list)
        self.untimed: dict[datetime.date, list[Lesson]] = defaultdict(list)
        self._spans = []
        for lesson in school_class.lessons.prefetch_related("sources"):
            self.on_day[lesson.date].append(lesson)
            clock = lesson_clock(lesson, lesson.sources.all())
            length = clock.limit if lesson.minutes else clock.recorded_until
            if clock.origin is not None and length:
                self._spans.append((clock.origin, clock.origin + length, lesson.pk))
            elif lesson.pk in self.own:
                self.untimed[lesson.date].append(lesson)
        self._spans.sort()
        self._starts = [start for start, _end, _lesson in self._spans]

    def label(self, lesson: Lesson) -> str:
        start = f" {lesson.start_time:%H:%M}" if lesson.start_time else ""
        return f"{date_format(lesson.date, 'j M Y')}{start}, {self._reader.words(lesson)}"

    def at(self, time: float) -> int | None:
        """Where lessons meet or overlap, the one that began last."""
        first = bisect_right(self._starts, time - LONGEST_LESSON_SECONDS)
        begun = self._spans[first : bisect_right(self._starts, time)]
        return next((lesson for _start, end, lesson in reversed(begun) if time < end), None)

    def of(self, occasion: Occasion, *, is_only_one_that_day: bool) -> int | None:
        lessons = self.on_day.get(occasion.day, []) if occasion.day else []
        if len(lessons) == 1 and (is_only_one_that_day or occasion.time is None):
            return lessons[0].pk
        if occasion.time is None:
            return None
        return self.at(occasion.time) or self.at(occasion.time + REGISTER_OPENS_EARLY)
