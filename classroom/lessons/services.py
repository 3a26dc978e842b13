from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from classroom.access import To, could_be_shared_with, may
from classroom.accounts.models import User
from classroom.jobs.queue import reread_logs, update_results
from classroom.lessons.facts import FOLLOWED, KEPT_FIELDS, take_facts
from classroom.lessons.models import Lesson, Phase, Share
from classroom.lessons.seating import take_roster
from classroom.school.models import Person, SchoolClass
from classroom.sources.matching import rematching
from classroom.sources.services import delete_source
from classroom.sources.uploads import discard
from classroom.writes import save_row


def teachers_of(school_class: SchoolClass) -> QuerySet[Person]:
    return Person.objects.filter(pk__in=school_class.enrolments.teachers().values("person"))


@transaction.atomic
def save_lesson(lesson: Lesson, *, teachers: Iterable[Person], by: User) -> Lesson:
    chosen = set(teachers)
    if not chosen or not chosen <= set(teachers_of(lesson.school_class)):
        raise ValidationError(_("Choose at least one of this class's teachers."))
    if lesson.start_time is not None and not lesson.minutes:
        raise ValidationError(_("With a start time, give the lesson's length too."))
    if lesson.pk is None:
        if lesson.school_class.room is None:
            raise ValidationError(_("This class has no room yet. An admin gives it one on the class's page."))
        lesson.room = lesson.school_class.room
    elif chosen != set(lesson.teachers.all()) and not may(by, lesson, To.TEACH):
        # Being one of its teachers opens the reflection, and that is for the teacher to give.
        raise ValidationError(_("Only a lesson's own teachers can change who taught it."))
    if lesson.pk:
        lesson.refresh_from_db(fields=["is_finished", "vacated_seats", *KEPT_FIELDS])
    has_moved = not Lesson.objects.filter(pk=lesson.pk, date=lesson.date).exists()
    with rematching(save_row(lesson)):
        lesson.teachers.set(chosen)
        if not lesson.is_finished:
            take_facts(lesson, FOLLOWED)
        elif has_moved:
            take_roster(lesson)
    if not may(by, lesson, To.CHANGE):
        raise ValidationError(_("You must be one of the lesson's teachers."))
    reread_logs([lesson])
    return lesson


@transaction.atomic
def delete_lesson(lesson: Lesson) -> None:
    for upload in lesson.uploads.filter(source=None):
        discard(upload)
    for source in lesson.sources.all():
        delete_source(source)
    lesson.delete()


@transaction.atomic
def save_phase(phase: Phase) -> None:
    update_results(save_row(phase).lesson)


@transaction.atomic
def delete_phase(phase: Phase) -> None:
    phase.delete()
    update_results(phase.lesson)


def share(lesson: Lesson, user: User) -> Share:
    if not could_be_shared_with(lesson).filter(pk=user.pk).exists():
        raise ValidationError(_("Choose another teacher, or a researcher whose study has this class."))
    return Share.objects.get_or_create(lesson=lesson, user=user)[0]
