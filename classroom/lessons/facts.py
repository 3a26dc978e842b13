"""What a lesson takes from the school: its roster and codes, its room, the detector and the weights.

A lesson follows the school until it has data. From then on only its teacher's redo changes these facts.
"""

import enum
from collections.abc import Collection

from django.db.models import QuerySet

from classroom.jobs.queue import reread_logs
from classroom.lessons.models import Lesson, site_time_zone
from classroom.lessons.seating import copy_seat, take_roster
from classroom.participation.weights import learned_by_teachers_of
from classroom.rooms.models import SHAPE_FIELDS, TUNED_FIELDS
from classroom.school.models import SchoolClass
from classroom.sources.matching import rematching


class Part(enum.StrEnum):
    ROSTER = "roster"
    SEATS = "seats"
    ROOM = "room"
    DETECTOR = "detector"
    TIME_ZONE = "time_zone"
    WEIGHTS = "weights"
    POSTURE = "posture"


# A lesson's start time and seats were given for the zone and the furniture of its own day.
FOLLOWED = [Part.ROSTER, Part.ROOM, Part.DETECTOR, Part.WEIGHTS]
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
            teaching = lesson.school_class.enrolments.teachers().on(lesson.date).exclude(code="")
            lesson.teacher_codes = sorted(map(list, teaching.values_list("code", "person")))
        if Part.SEATS in parts:
            _take_seats(lesson)
    for part, fields in ((Part.ROOM, SHAPE_FIELDS), (Part.DETECTOR, TUNED_FIELDS)):
        if part in parts:
            lesson.room_facts = lesson.room_facts | {name: getattr(lesson.room, name) for name in fields}
    if Part.ROOM in parts:
        lesson.zone_facts = list(lesson.room.zones.values("name", "x1", "y1", "x2", "y2"))
    if Part.TIME_ZONE in parts:
        lesson.time_zone = site_time_zone()
    if Part.WEIGHTS in parts:
        lesson.learned_weights = learned_by_teachers_of(lesson)
    lesson.save(update_fields=KEPT_FIELDS)


def _take_seats(lesson: Lesson) -> None:
    seats = {seat.label: seat for seat in lesson.room.seats.all()}
    for placement in lesson.placements.filter(seat_label__in=seats):
        copy_seat(placement, seats[placement.seat_label])
        placement.save()
