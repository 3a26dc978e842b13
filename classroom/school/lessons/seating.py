"""Who belongs in a lesson, where they sat, and who was away."""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classroom.jobs.queue import reread_logs
from classroom.models.lessons import Lesson, Placement
from classroom.models.rooms import Seat
from classroom.models.school import Enrolment, Person
from classroom.school.lessons.matching import rematching

SEAT_FIELDS = ["seat_label", "x", "y", "group"]


def enrolled_in(lesson: Lesson) -> QuerySet[Enrolment]:
    return lesson.school_class.enrolments.students().on(lesson.date)


def leavers_of(lesson: Lesson) -> QuerySet[Placement]:
    leavers = lesson.placements.exclude(student__in=enrolled_in(lesson).values("person"))
    # A date that is mistyped for a moment must not wipe what a teacher has noted.
    return leavers if lesson.is_finished else leavers.filter(is_absent=False, is_set_by_user=False)


def joining_or_seated(lesson: Lesson) -> list[Placement]:
    """Unsaved placements: of newcomers, and of students who had no seat and now have a usual one."""
    staying = lesson.placements.exclude(pk__in=leavers_of(lesson))
    placements = {placement.student_id: placement for placement in staying}
    seats = {placement.seat_label for placement in placements.values() if not placement.is_absent}
    codes, changed = {placement.code.casefold() for placement in placements.values()}, []
    for enrolment in enrolled_in(lesson).select_related("seat"):
        code, usual = "" if enrolment.code.casefold() in codes else enrolment.code, enrolment.seat
        placement = placements.get(enrolment.person_id) or Placement(
            lesson=lesson, student_id=enrolment.person_id, code=code
        )
        wants_seat = placement.position is None and not placement.is_set_by_user
        if wants_seat and usual and usual.room_id == lesson.room_id and usual.label not in seats:
            copy_seat(placement, usual)
            seats.add(usual.label)
        elif placement.pk:
            continue
        changed.append(placement)
    return changed


def recoded(lesson: Lesson) -> list[tuple[Placement, str]]:
    """Each placement whose student now has another code for the lesson's day, with that code."""
    codes = dict(enrolled_in(lesson).values_list("person", "code"))
    placements = lesson.placements.filter(student__in=enrolled_in(lesson).values("person"))
    return [(each, codes[each.student_id]) for each in placements if each.code != codes[each.student_id]]


def take_roster(lesson: Lesson) -> None:
    """One placement for each student who was enrolled on the lesson's day."""
    changed = joining_or_seated(lesson)
    leavers_of(lesson).delete()
    Placement.objects.bulk_update([each for each in changed if each.pk], SEAT_FIELDS)
    Placement.objects.bulk_create(each for each in changed if not each.pk)


def take_codes(lesson: Lesson) -> None:
    changed = [Placement(pk=each.pk, code=code) for each, code in recoded(lesson)]
    Placement.objects.bulk_update(changed, ["code"])


def vacate_seats(student: Person) -> None:
    """Before a student leaves the roll. Otherwise their visits could pass to the nearest classmate."""
    seated = student.placements.filter(is_absent=False, lesson__is_finished=True).exclude(x=None)
    for each in seated.select_related("lesson"):
        seats = [*each.lesson.vacated_seats, [each.x, each.y, each.group]]
        Lesson.objects.filter(pk=each.lesson_id).update(vacated_seats=seats)


@transaction.atomic
def set_seating(lesson: Lesson, *, seats: Mapping[int, Seat | None], absent: Mapping[int, bool]) -> None:
    """Both map a placement's id to its new value. Placements that they leave out stay as they are."""
    with rematching(lesson):  # Observation logs can name students by their seats.
        for placement in lesson.placements.filter(pk__in=[*seats, *absent]):
            if placement.pk in seats:
                seat = seats[placement.pk]
                if seat and seat.room_id != lesson.room_id:
                    raise ValidationError(_("That seat is not in this lesson's room."))
                copy_seat(placement, seat)
                placement.is_set_by_user = True
            placement.is_absent = absent.get(placement.pk, placement.is_absent)
            placement.save()
    check_unshared(
        lesson.placements.filter(is_absent=False).exclude(seat_label="").values_list("seat_label", flat=True)
    )
    reread_logs([lesson])


def check_unshared(seat_labels: Iterable[str]) -> None:
    if shared := sorted(label for label, count in Counter(seat_labels).items() if count > 1):
        raise ValidationError(_("Two students cannot share a seat: %s.") % ", ".join(shared))


def copy_seat(placement: Placement, seat: Seat | None) -> None:
    placement.seat_label, placement.group = (seat.label, seat.group) if seat else ("", "")
    placement.x, placement.y = (seat.x, seat.y) if seat else (None, None)
