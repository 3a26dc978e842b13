"""What a lesson takes from the school: its roster and codes, its room, the detector and the weights.

A lesson follows the school until it has data. From then on only its teacher's redo changes these facts.
"""

from collections.abc import Collection
from typing import Any

from django.db import models
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from classroom.jobs.queue import reread_logs
from classroom.models.lessons import Lesson, site_time_zone
from classroom.models.participation import LearnedWeights
from classroom.models.rooms import SHAPE_FIELDS, TUNED_FIELDS
from classroom.models.school import SchoolClass
from classroom.school.lessons.matching import rematching
from classroom.school.lessons.seating import copy_seat, take_codes, take_roster


class Part(models.TextChoices):
    ROSTER = "roster", _("Who is in the class")
    CODES = "codes", _("What logs call them")
    SEATS = "seats", _("Where the seats stand")
    ROOM = "room", _("The room's size and zones")
    DETECTOR = "detector", _("What counts as a visit")
    TIME_ZONE = "time_zone", _("The time zone")
    WEIGHTS = "weights", _("How levels are weighed")
    POSTURE = "posture", _("How posture is read")


# Seats stay where they stood when the lesson was made, and there is no posture before there is data.
FOLLOWED = [part for part in Part if part not in (Part.SEATS, Part.POSTURE)]
KEPT_FIELDS = ["time_zone", "room_facts", "zone_facts", "teacher_codes", "learned_weights"]


def seating_changed(school_class: SchoolClass) -> None:
    follow_school(school_class.lessons.all())


def follow_school(lessons: QuerySet[Lesson]) -> None:
    for lesson in lessons.filter(is_finished=False):
        take_facts(lesson, FOLLOWED)
        reread_logs([lesson])  # One that could not be read may fit now.


def take_facts(lesson: Lesson, parts: Collection[Part]) -> None:
    """From the school as it is now."""
    with rematching(lesson):
        if Part.ROSTER in parts:
            take_roster(lesson)
        if Part.CODES in parts:
            take_codes(lesson)
        if Part.SEATS in parts:
            _take_seats(lesson)
        for part in parts:
            vars(lesson).update(fields_from_school(lesson, part))
    lesson.save(update_fields=KEPT_FIELDS)


def fields_from_school(lesson: Lesson, part: Part) -> dict[str, Any]:
    """What the lesson's own fields would be with this part taken from the school."""

    def room_facts(names: list[str]) -> dict[str, Any]:
        return {"room_facts": lesson.room_facts | {name: getattr(lesson.room, name) for name in names}}

    match part:
        case Part.CODES:
            teaching = lesson.school_class.enrolments.teachers().on(lesson.date).exclude(code="")
            return {"teacher_codes": sorted(map(list, teaching.values_list("code", "person")))}
        case Part.ROOM:
            zones = list(lesson.room.zones.values("name", "x1", "y1", "x2", "y2"))
            return room_facts(SHAPE_FIELDS) | {"zone_facts": zones}
        case Part.DETECTOR:
            return room_facts(TUNED_FIELDS)
        case Part.TIME_ZONE:
            return {"time_zone": site_time_zone()}
        case Part.WEIGHTS:
            return {"learned_weights": learned_by_teachers_of(lesson)}
    return {}


def _take_seats(lesson: Lesson) -> None:
    seats = {seat.label: seat for seat in lesson.room.seats.all()}
    for placement in lesson.placements.filter(seat_label__in=seats):
        copy_seat(placement, seats[placement.seat_label])
        placement.save()


def learned_by_teachers_of(lesson: Lesson) -> dict[str, Any] | None:
    """Of co-teachers, the first who has learned weights."""
    rows = LearnedWeights.objects.filter(teacher__in=lesson.teachers.all())
    row = min(rows, key=lambda each: (each.weights is None, each.pk), default=None)
    return {"weights": row.weights, "trial": row.trial} if row else None
