"""Where a class's students usually sit. Lessons that have no data yet follow it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from analytics.names import name_order
from classroom.access.rules import allowed
from classroom.models.lessons import Placement
from classroom.models.rooms import Seat
from classroom.models.school import Enrolment, SchoolClass
from classroom.school.checks import check_enrolments, overlap
from classroom.school.lessons.facts import seating_changed


@dataclass(frozen=True)
class UsualSeat:
    enrolment: int
    name: str  # empty where the user may not be told
    seat: Seat | None


def present_students(school_class: SchoolClass) -> QuerySet[Enrolment]:
    """With those who are still to join."""
    return school_class.enrolments.students().not_left_by(timezone.localdate())


def seating_seen_by(user: Any, school_class: SchoolClass) -> list[UsualSeat]:
    """A seat tells a video whom to mask, so a teacher can move those without consent too, unnamed."""
    students = present_students(school_class).select_related("person", "seat")
    nameable = set(allowed(user, Enrolment).filter(school_class=school_class).values_list("pk", flat=True))
    named = [UsualSeat(each.pk, each.person.name, each.seat) for each in students if each.pk in nameable]
    others = [UsualSeat(each.pk, "", each.seat) for each in students if each.pk not in nameable]
    return named + sorted(others, key=lambda each: name_order(each.seat.label if each.seat else ""))


@transaction.atomic
def set_usual_seats(school_class: SchoolClass, seats: Mapping[int, Seat | None]) -> None:
    """`seats` is by the enrolment's id. Those that it leaves out stay as they are."""
    moved = [each for each in present_students(school_class).select_related("person") if each.pk in seats]
    if len(moved) < len(seats):
        raise ValidationError(_("Only a student who is in this class can have a seat in it."))
    for each in moved:
        each.seat = seats[each.pk]
    Enrolment.objects.bulk_update(moved, ["seat"])
    check_enrolments(school_class, moved)
    reseat_planned_lessons(school_class)


def reseat_planned_lessons(school_class: SchoolClass) -> None:
    """Lessons that are still to come, and have neither files nor seats of their own, take the usual ones."""
    now = timezone.localtime()
    to_come = Q(date__gt=now.date()) | Q(date=now.date()) & ~Q(start_time__lt=now.time())
    planned = school_class.lessons.filter(
        to_come, is_finished=False, sources=None, uploads=None, room=school_class.room
    ).exclude(placements__is_set_by_user=True)
    Placement.objects.filter(lesson__in=planned).update(seat_label="", x=None, y=None, group="")
    seating_changed(school_class)


def change_room(school_class: SchoolClass) -> None:
    """Keep the seats of the room that it has left, and take up those that it once had in this one."""
    elsewhere = Enrolment.seats_elsewhere.through.objects
    seated = school_class.enrolments.exclude(seat=None)
    elsewhere.bulk_create(elsewhere.model(enrolment=each, seat_id=each.seat_id) for each in seated)
    seated.update(seat=None)
    here = elsewhere.filter(enrolment__school_class=school_class, seat__room=school_class.room)
    earlier = {each.enrolment_id: [each.seat] for each in here.select_related("seat")}
    here.delete()
    _fill_seats(school_class, lambda student: earlier.get(student.pk, []))


def seat_by_code(school_class: SchoolClass) -> None:
    """A seat labelled with a student's code is theirs, as in a seats file."""
    seats = {seat.label.casefold(): [seat] for seat in Seat.objects.filter(room=school_class.room)}
    _fill_seats(school_class, lambda student: seats.get(student.code.casefold(), []))


def seat_in_order(school_class: SchoolClass) -> None:
    seats = list(Seat.objects.filter(room=school_class.room))
    _fill_seats(school_class, lambda _student: seats)


@transaction.atomic
def _fill_seats(school_class: SchoolClass, offered: Callable[[Enrolment], Iterable[Seat]]) -> None:
    """Each student without a seat gets the first on offer that is free for all of their time."""
    students, holders, given = list(present_students(school_class)), defaultdict(list), {}
    for each in students:
        holders[each.seat_id].append(each)
    for student in holders.pop(None, []):
        for seat in offered(student):
            if not any(overlap(student, holder) for holder in holders[seat.pk]):
                holders[seat.pk].append(student)
                given[student.pk] = seat
                break
    if given:
        set_usual_seats(school_class, given)
