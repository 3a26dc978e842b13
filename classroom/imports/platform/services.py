"""Importing, listing and removing platform records, for the pages and the API alike."""

from collections.abc import Mapping
from typing import Any, cast

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import transaction
from django.db.models import Count, Q

from analytics.readers import ReadOptions
from analytics.readers.platform import read_platform_file
from classroom.access.rules import To, allowed, may
from classroom.access.scrubbing import Scrubber, scrubber_for
from classroom.core.plans import reading, run_import
from classroom.imports.platform.people import importable
from classroom.imports.platform.plan import RecordsPlan
from classroom.jobs.queue import update_results
from classroom.models.lessons import Lesson
from classroom.models.platform import PlatformRecord
from classroom.models.school import Person, SchoolClass


def import_file(
    user: Any,
    school_class: SchoolClass,
    *,
    file: File,
    day_first: bool | None = None,
    time_zone: str = "",
    answers: Mapping[str, str],
    confirm: str = "",
) -> tuple[RecordsPlan, bool]:
    """The plan, and whether it was applied. Reading comes first, so that the database is not held for it."""
    try:
        with reading(file) as path:
            options = ReadOptions(time_zone=time_zone or settings.TIME_ZONE, day_first=day_first)
            read = read_platform_file(path, options, name=str(file.name), is_zone_given=bool(time_zone))
    except ValidationError as error:
        students = Person.objects.filter(pk__in=school_class.enrolments.students().values("person"))
        hide = Scrubber.hiding(students.exclude(pk__in=importable(user, school_class)))
        raise ValidationError([hide(message) for message in error.messages]) from None
    plan, is_applied = run_import(lambda: RecordsPlan(read, user, school_class, answers), confirm)
    return cast(RecordsPlan, plan), is_applied


def items_of(user: Any, lesson: Lesson) -> list[dict[str, Any]]:
    """The empty item stands for the students of whom a log holds no such event."""
    grouped = allowed(user, PlatformRecord).filter(lesson=lesson).values("platform", "activity", "item")
    counted = grouped.annotate(
        records=Count("pk"),
        students=Count("student", distinct=True),
        students_taking_part=Count("student", distinct=True, filter=Q(took_part__gt=0)),
    )
    scrub = scrubber_for(lesson)
    return [{**row, "item": scrub(row["item"])} for row in counted.order_by("platform", "activity", "item")]


@transaction.atomic
def remove_records(user: Any, lesson: Lesson, **only: str) -> None:
    """`only` may give a platform, an activity, and an item as `items_of` names it."""
    records = lesson.platform_records.all()
    own = records if may(user, lesson, To.TEACH) else records.filter(imported_by=user)
    chosen = own.filter(**{name: value for name, value in only.items() if name != "item"})
    if "item" in only:
        scrub, items = scrubber_for(lesson), set(chosen.values_list("item", flat=True))
        chosen = chosen.filter(item__in=[item for item in items if scrub(item) == only["item"]])
    if chosen.delete()[0]:
        # Having no event says nothing once the classmates' events are gone.
        logged = set(records.exclude(time=None).values_list("activity", flat=True))
        records.filter(item="").exclude(activity__in=logged).delete()
        update_results(lesson)
