"""Gives a lesson the room that its video shows."""

from collections import Counter
from itertools import count
from typing import cast

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.inputs.surveys.seats import SurveyedSeat
from classroom.models.lessons import Lesson
from classroom.models.rooms import TUNED_FIELDS, Room, Seat
from classroom.models.surveys import RoomSurvey
from classroom.school.lessons.facts import Part, follow_school, take_facts
from classroom.school.services import save_class


def take_room(lesson: Lesson, survey: RoomSurvey, seats: list[SurveyedSeat]) -> dict[str, Seat]:
    """It labels the seats, and gives the room's by their label. A measured room is never changed."""
    bounds = cast(list[float], survey.bounds)
    room = survey.room or _room_to_draw(lesson, bounds, survey.front)
    if room.is_drawn:
        _grow(room, bounds)
        _add_seats(room, [seat for seat in seats if not seat.label])
    if room != lesson.room or room.is_drawn:
        school_class = lesson.school_class
        if school_class.room != room and _follows_videos(lesson):
            school_class.room = room
            save_class(school_class)
        lesson.room = room
        lesson.save(update_fields=["room"])
        take_facts(lesson, [Part.ROOM])
        follow_school(room.lessons.all())
    survey.room, in_room = room, {each.label: each for each in room.seats.all()}
    for seat in seats:
        seat.label = seat.label if seat.label in in_room else ""
        if (known := in_room.get(seat.label)) and not seat.in_room:
            seat.in_room = [known.x, known.y, known.group]
    return in_room


def is_latest(lesson: Lesson) -> bool:
    return not lesson.school_class.lessons.filter(is_finished=True, date__gt=lesson.date).exists()


def _follows_videos(lesson: Lesson) -> bool:
    room = lesson.school_class.room
    return is_latest(lesson) and (room is None or room.is_drawn or not room.seats.exists())


def _room_to_draw(lesson: Lesson, bounds: list[float], front: str) -> Room:
    """Another layout is another room, so that earlier lessons and other classes keep theirs."""
    room = lesson.room
    is_used = room.lessons.filter(is_finished=True).exclude(pk=lesson.pk).exists()
    if is_used or room.plan or room.seats.exists() or room.zones.exists():
        name = _("%(name)s, as filmed on %(day)s") % {
            "name": lesson.school_class.name[:60],
            "day": date_format(lesson.date),
        }
        room = Room(name=name, **{field: getattr(room, field) for field in TUNED_FIELDS})
    room.min_x, room.min_y, room.width, room.depth = bounds[0], bounds[1], 1, 1
    room.is_drawn, room.y_points_up, room.front = True, False, front
    return room


def _grow(room: Room, bounds: list[float]) -> None:
    """A second camera may see more of it. A little more is only this week's error."""
    near, far = (room.min_x, room.min_y), (room.min_x + room.width, room.min_y + room.depth)
    low = [new if new < old - 1 else old for old, new in zip(near, bounds[:2], strict=True)]
    high = [new if new > old + 1 else old for old, new in zip(far, bounds[2:], strict=True)]
    if (*low, *high) != (*near, *far):
        room.min_x, room.min_y = (round(each, 2) for each in low)
        room.width, room.depth = (round(end - start, 2) for start, end in zip(low, high, strict=True))
    room.save()


def _add_seats(room: Room, seats: list[SurveyedSeat]) -> None:
    labels, groups = (set(room.seats.values_list(name, flat=True)) for name in ("label", "group"))
    free_labels = (label for number in count(1) if (label := str(number)) not in labels)
    free_groups = (name for number in count(1) if (name := _("Table %d") % number) not in groups)
    tables = {
        table: next(free_groups) for table, size in Counter(each.table for each in seats).items() if size > 1
    }
    for seat in seats:
        seat.label = next(free_labels)
    Seat.objects.bulk_create(
        Seat(room=room, label=each.label, x=each.x, y=each.y, group=tables.get(each.table, ""))
        for each in seats
    )
