"""Puts every source on one clock: seconds from the lesson's start."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time

from django.utils import timezone

from classroom.models.lessons import LONGEST_LESSON_SECONDS, Lesson
from classroom.models.sources import Source


@dataclass(frozen=True)
class LessonClock:
    """`shifts` holds the seconds to add to each source's times, for the sources that have been read."""

    shifts: dict[int, float]
    origin: float | None  # Unix seconds, where a start time or a log tells
    limit: float
    recorded_from: float
    recorded_until: float


def local_time(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(unix_seconds, timezone.get_default_timezone())


def lesson_clock(lesson: Lesson, sources: Iterable[Source]) -> LessonClock:
    spans = [
        (source, source.first_time, source.last_time)
        for source in sources
        if source.first_time is not None and source.last_time is not None
    ]
    dated = [(source, first // 1) for source, first, _last in spans if source.is_absolute]
    # An observer who tries the tablet hours early must not push the files out of the lesson.
    firsts = [first for source, first in dated if not source.is_tapped] or [first for _source, first in dated]
    if lesson.start_time is not None:
        firsts = [lesson.unix_time(lesson.start_time)]
    elif lesson.earliest_time and lesson.unix_time() <= lesson.earliest_time < lesson.unix_time(time.max):
        firsts.append(lesson.earliest_time)
    origin = min(firsts, default=None)
    shifts = {source.pk: source.offset - (origin or 0) * source.is_absolute for source, *_ in spans}
    limit = lesson.minutes * 60 if lesson.minutes else LONGEST_LESSON_SECONDS
    start = min((first + shifts[source.pk] for source, first, _last in spans), default=0)
    end = max((last + shifts[source.pk] for source, _first, last in spans), default=0)
    return LessonClock(shifts, origin, limit, min(max(start, 0), limit), min(max(end, 0), limit))
