"""Which intention a lesson reports on."""

import datetime
from typing import Any

from django.db.models import Q

from analytics.measures.coverage import is_clip, is_well_watched
from classroom.access.rules import allowed
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Intention

MOST_BACK = 20


def intention_before(user: Any, lesson: Lesson) -> Intention | None:
    """The same teacher's latest with this class, until a lesson was long and watched enough to check it."""
    same = Lesson.objects.filter(school_class=lesson.school_class_id, teachers__in=lesson.teachers.all())
    candidates = same.filter(Q(analysis__isnull=False) | Q(intention__isnull=False), date__lte=lesson.date)
    columns = "date", "start_time", "pk", "intention", "analysis__seconds", "analysis__share_watched"
    rows: list[Any] = [
        (_place(*row[:3]), *row[3:]) for row in candidates.values_list(*columns).distinct()[:MOST_BACK]
    ]
    longest_since: float | None = None
    for place, intention, seconds, share in sorted(rows, reverse=True):
        if place >= _place(lesson.date, lesson.start_time, lesson.pk):
            continue
        if intention:
            if longest_since is not None and not is_clip(longest_since, beside=seconds or 0):
                return None
            return allowed(user, Intention).filter(pk=intention).select_related("lesson__analysis").first()
        if is_well_watched(share):
            longest_since = max(seconds, longest_since or 0)
    return None


def seconds_recorded(intention: Intention) -> float:
    """Of the lesson after which it was set."""
    return intention.lesson.analysis.seconds if hasattr(intention.lesson, "analysis") else 0


def _place(
    date: datetime.date, start: datetime.time | None, pk: int
) -> tuple[datetime.date, datetime.time, int]:
    return date, start or datetime.time.min, pk
