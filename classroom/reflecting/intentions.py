"""Which intention a lesson reports on."""

import datetime
from typing import Any

from django.db.models import Q

from classroom.access import allowed
from classroom.lessons.models import Lesson
from classroom.reflecting.models import Intention


def intention_before(user: Any, lesson: Lesson) -> Intention | None:
    """That of the same teacher's previous lesson with this class. Lessons without data are passed over."""
    same = Lesson.objects.filter(school_class=lesson.school_class_id, teachers__in=lesson.teachers.all())
    candidates = same.filter(Q(analysis__isnull=False) | Q(intention__isnull=False), date__lte=lesson.date)
    places = [_place(*row) for row in candidates.values_list("date", "start_time", "pk").distinct()[:20]]
    earlier = [each for each in places if each < _place(lesson.date, lesson.start_time, lesson.pk)]
    return (
        allowed(user, Intention).filter(lesson=max(earlier)[-1]).select_related("lesson").first()
        if earlier
        else None
    )


def _place(
    date: datetime.date, start: datetime.time | None, pk: int
) -> tuple[datetime.date, datetime.time, int]:
    return date, start or datetime.time.min, pk
