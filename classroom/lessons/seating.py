"""Who belongs in a lesson, where they sat, and who was away."""

from collections import Counter
from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.jobs.queue import reread_logs
from classroom.lessons.models import Lesson, Placement
from classroom.rooms.models import Seat
from classroom.school.models import Person
from classroom.sources.matching import rematching


def take_roster(lesson: Lesson, *, keeps_codes: bool = False) -> None:
    """One placement for each student who was enrolled on the lesson's day."""
    enrolments = lesson.school_class.enrolments.students().on(lesson.date).select_related("seat")
    leavers = lesson.placements.exclude(student__in=enrolments.values("person"))
    # A date that is mistyped for a moment must not wipe what a teacher has noted.
    (leavers if lesson.is_finished else leavers.filter(is_absent=False, is_set_by_user=False)).delete()
    placements = {placement.student_id: placement for placement in lesson.placements.all()}
    taken = {placement.seat_label for placement in placements.values() if not placement.is_absent}
    joiners = []
    for enrolment in enrolments:
        placement = placements.get(enrolment.person_id) or Placement(
            lesson=lesson, student_id=enrolment.person_id
        )
        before, usual = (placement.code, placement.position), enrolment.seat
        if not (keeps_codes and placement.pk):
            placement.code = enrolment.code
        wants_seat = placement.position is None and not placement.is_set_by_user
        if wants_seat and usual and usual.room_id == lesson.room_id and usual.label not in taken:
            copy_seat(placement, usual)
        if placement.pk is None:
            joiners.append(placement)
        elif before != (placement.code, placement.position):
            placement.save()
    Placement.objects.bulk_create(joiners)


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
