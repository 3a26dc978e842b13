"""A user puts names on a survey's seats. From then on its camera gives positions."""

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.inputs.sources.nameable import check_nameable
from classroom.inputs.surveys.drawing import is_latest, take_room
from classroom.inputs.surveys.job import placed_sources
from classroom.inputs.surveys.seats import SurveyedSeat, seats_of, stored
from classroom.inputs.videos import camera, corrections
from classroom.inputs.videos.keys import key_of
from classroom.jobs.queue import reread_logs
from classroom.models.accounts import User
from classroom.models.lessons import Lesson
from classroom.models.rooms import Seat
from classroom.models.school import Person
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Correction, Figure, Video
from classroom.pipeline import Work
from classroom.school.lessons.matching import rematching
from classroom.school.lessons.seating import copy_seat
from classroom.school.usual_seats import present_students, set_usual_seats
from reid.identity.marks import Mark


@transaction.atomic
def confirm_names(
    video: Video,
    *,
    students: Mapping[int, Person],
    teachers: Mapping[Person, Collection[Figure]],
    absent: Collection[Person] = (),
    by: User,
) -> None:
    """`students` is by the seat's place in the survey. It replaces what was confirmed this way before."""
    survey, lesson = _ready_survey(video), video.source.lesson
    seats = seats_of(survey)
    _check(video, seats, students, teachers, absent)
    cards = {teacher: list(map(corrections.Card, figures)) for teacher, figures in teachers.items()}
    if any(one.is_beside(other) for own in cards.values() for one, other in combinations(own, 2)):
        raise ValidationError(_("Two of those people are in the picture together. Only one is the teacher."))
    for number, seat in enumerate(seats):
        seat.is_teachers = any(_is_in(card, seat) for own in cards.values() for card in own)
        if seat.is_teachers and number in students:
            raise ValidationError(
                _("The one who is named %s is ticked as the teacher too.") % students[number].name
            )
    in_room = take_room(lesson, survey, [seat for seat in seats if not seat.is_teachers])
    survey.seats, survey.is_confirmed = stored(seats), True
    survey.save()
    seated = {student.pk: seats[number] for number, student in students.items()}
    _seat(lesson, seated, in_room, absent, is_only_view=not placed_sources(video))
    if lesson.room.is_drawn and lesson.room == lesson.school_class.room and is_latest(lesson):
        _keep_as_usual(lesson, {pk: in_room.get(seat.label) for pk, seat in seated.items()})
    marks = [Mark(seat.time, tuple(seat.box), key_of(pk)) for pk, seat in seated.items()]  # type: ignore[arg-type]
    for teacher, own in cards.items():
        marks += [mark for card in own for mark in card.marked(key_of(teacher.pk))]
    video.corrections.filter(action=Correction.Action.NAME_SEATS).delete()
    corrections.record(video, Correction.Action.NAME_SEATS, marks, by=by)
    reread_logs([lesson])


def _ready_survey(video: Video) -> RoomSurvey:
    video.check_review_is_open()
    survey = RoomSurvey.objects.filter(video=video, doubt="").first()
    if survey is None or not survey.has_sitters or camera.has_floor_points(video):
        raise ValidationError(_("This video has no seats to name. Name its people on its review page."))
    others = RoomSurvey.objects.filter(video__source__lesson=video.source.lesson, is_confirmed=True)
    is_stale = not survey.is_confirmed and (
        survey.placed_sources != placed_sources(video)
        or others.exclude(video__in=survey.placed_sources).exists()
    )
    if is_stale or video.source.jobs.unfinished(Work.SURVEY):
        raise ValidationError(_("The seats are being found again. Open this page again in a moment."))
    return survey


def _check(
    video: Video,
    seats: list[SurveyedSeat],
    students: Mapping[int, Person],
    teachers: Mapping[Person, Collection[Figure]],
    absent: Collection[Person],
) -> None:
    taught_by = set(video.source.lesson.teachers.all())
    check_nameable(video.source, [*students.values(), *teachers, *absent])
    if not students.keys() <= set(range(len(seats))):
        raise ValidationError(_("That seat is not in this video."))
    if taught_by & {*students.values(), *absent} or not teachers.keys() <= taught_by:
        raise ValidationError(_("Give seats to students, and the teacher's pictures to a teacher."))
    if twice := [each for each, times in Counter([*students.values(), *absent]).items() if times > 1]:
        raise ValidationError(_("%s is in two seats, or is both seated and absent.") % twice[0].name)
    chosen = [figure for figures in teachers.values() for figure in figures]
    if any(figure.found_person.source_id != video.pk for figure in chosen) or len(set(chosen)) < len(chosen):
        raise ValidationError(_("Choose each teacher's own pictures, from this video."))
    if not chosen and not placed_sources(video):
        raise ValidationError(_("Tick the pictures that show the teacher. Without them there are no visits."))


def _is_in(card: corrections.Card, seat: SurveyedSeat) -> bool:
    mark = card.boxes.mark(card.boxes.nearest(seat.time), "")
    return (
        abs(mark.time - seat.time) < 0.01
        and max(abs(a - b) for a, b in zip(mark.box, seat.box, strict=True)) < 1
    )


def _seat(
    lesson: Lesson,
    seated: Mapping[int, SurveyedSeat],
    in_room: Mapping[str, Seat],
    absent: Collection[Person],
    *,
    is_only_view: bool,
) -> None:
    """Whoever is not in the picture has no seat, so that they are unknown and never missed."""
    taken = {seat.label for seat in seated.values() if seat.label}
    with rematching(lesson):
        for placement in lesson.placements.all():
            if seat := seated.get(placement.student_id):
                # The camera that placed them first saw the teacher from the same side.
                if is_only_view or not placement.position or placement.seat_label != seat.label:
                    copy_seat(placement, in_room.get(seat.label))
                    placement.x, placement.y = seat.x, seat.y
            elif is_only_view or placement.seat_label in taken:
                copy_seat(placement, None)
            placement.is_absent |= any(each.pk == placement.student_id for each in absent)
            placement.is_set_by_user = True
            placement.save()


def _keep_as_usual(lesson: Lesson, seats: Mapping[int, Seat | None]) -> None:
    """Next week's names are proposed from these. Someone who was away keeps their seat if it stayed free."""
    taken, changes = set(seats.values()), {}
    for each in present_students(lesson.school_class).select_related("seat"):
        if each.person_id in seats or each.seat in taken:
            changes[each.pk] = seats.get(each.person_id)
    set_usual_seats(lesson.school_class, changes)
