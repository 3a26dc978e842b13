import datetime
from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.access.rules import To, could_be_shared_with, may
from classroom.core.writes import save_row
from classroom.jobs.queue import reread_logs, update_results
from classroom.models.accounts import User
from classroom.models.lessons import Lesson, Phase, Share
from classroom.models.school import Person, SchoolClass
from classroom.school.lessons.facts import FOLLOWED, KEPT_FIELDS, take_facts
from classroom.school.lessons.matching import rematching
from classroom.school.lessons.seating import take_roster


def teachers_of(school_class: SchoolClass, day: datetime.date | None = None) -> QuerySet[Person]:
    """Those who can teach its lesson on that day, or today."""
    teaching = school_class.enrolments.able_to_teach().not_left_by(day or timezone.localdate())
    return Person.objects.filter(pk__in=teaching.values("person"))


@transaction.atomic
def save_lesson(lesson: Lesson, *, teachers: Iterable[Person], by: User) -> Lesson:
    chosen, is_new = set(teachers), lesson.pk is None
    has_moved = not Lesson.objects.filter(pk=lesson.pk, date=lesson.date).exists()
    _check_teachers(lesson, chosen, has_moved=has_moved, by=by)
    if lesson.start_time is not None and not lesson.minutes:
        raise ValidationError(_("With a start time, give the lesson's length too."))
    if is_new:
        if lesson.school_class.room is None:
            raise ValidationError(_("This class has no room yet. An admin gives it one on the class's page."))
        lesson.room, lesson.made_by = lesson.school_class.room, by
    else:
        _check_length(lesson)
        lesson.refresh_from_db(fields=["is_finished", "vacated_seats", *KEPT_FIELDS])
    with rematching(save_row(lesson)):
        lesson.teachers.set(chosen)
        if not lesson.is_finished:
            take_facts(lesson, FOLLOWED)
        elif has_moved:
            take_roster(lesson)
    if is_new and not may(by, lesson, To.CHANGE):
        raise ValidationError(_("You must be one of the lesson's teachers."))
    reread_logs([lesson])
    return lesson


def _check_teachers(lesson: Lesson, chosen: set[Person], *, has_moved: bool, by: User) -> None:
    school_class, before = lesson.school_class, set(lesson.teachers.all()) if lesson.pk else set()
    if has_moved and school_class.ends_on and lesson.date > school_class.ends_on:
        raise ValidationError(
            _("The last day of %(name)s is %(day)s, so it can have no later lesson.")
            % {"name": school_class.name, "day": date_format(school_class.ends_on)}
        )
    if not chosen or not chosen - before <= set(teachers_of(school_class, lesson.date)):
        raise ValidationError(_("Choose at least one of those who teach this class on that day."))
    staying = school_class.enrolments.teachers().not_left_by(lesson.date).values_list("person", flat=True)
    if has_moved and (gone := [each for each in chosen if each.pk not in staying]):
        raise ValidationError(_("%s has left this class by that day.") % gone[0].name)
    if before and chosen != before and not may(by, lesson, To.TEACH):
        # Being one of its teachers opens the reflection, and that is for the teacher to give.
        raise ValidationError(_("Only a lesson's own teachers can change who taught it."))
    for other in before - chosen:
        has_work = lesson.ratings.filter(teacher=other) or lesson.sources.filter(uploaded_by=other.user)
        if has_work and other.can_teach and other.user != by:
            raise ValidationError(
                _("%s has files or levels in this lesson, so only they can take themselves off it.") % other
            )


def _check_length(lesson: Lesson) -> None:
    if not lesson.minutes or Lesson.objects.filter(pk=lesson.pk, minutes=lesson.minutes).exists():
        return
    if late := lesson.phases.filter(end__gt=lesson.minutes * 60).last():
        raise ValidationError(
            _("A phase runs until minute %g. Remove it before you shorten the lesson.") % _minute(late.end)
        )


@transaction.atomic
def save_phase(phase: Phase) -> None:
    lesson = save_row(phase).lesson
    if lesson.minutes and phase.end > lesson.minutes * 60:
        raise ValidationError(
            _("The lesson ends at minute %d, and a phase cannot end later.") % lesson.minutes
        )
    if other := lesson.phases.filter(start__lt=phase.end, end__gt=phase.start).exclude(pk=phase.pk).first():
        raise ValidationError(
            _("Phases cannot overlap, and there is one from minute %(start)g to %(end)g.")
            % {"start": _minute(other.start), "end": _minute(other.end)}
        )
    update_results(lesson)


@transaction.atomic
def delete_phase(phase: Phase) -> None:
    phase.delete()
    update_results(phase.lesson)


def share(lesson: Lesson, user: User) -> Share:
    if not could_be_shared_with(lesson).filter(pk=user.pk).exists():
        raise ValidationError(_("Choose another teacher, or a researcher whose study has this class."))
    return Share.objects.get_or_create(lesson=lesson, user=user)[0]


def _minute(seconds: float) -> float:
    return round(seconds / 60, 2)
