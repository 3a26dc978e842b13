"""A lesson that begins with its video. Whatever else it needs is made on the way."""

import datetime
from collections.abc import Collection, Mapping

from django.db import transaction
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.access.rules import To, allowed
from classroom.jobs.queue import reread_logs
from classroom.models.accounts import User
from classroom.models.consent import Consent
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school.consent.services import give_consent
from classroom.school.lessons.facts import Part, take_facts
from classroom.school.lessons.services import save_lesson
from classroom.school.services import add_students, save_class, save_enrolments

# Metres. The video's own take their place.
UNDRAWN_ROOM = {"width": 8, "depth": 8}


@transaction.atomic
def start_class(name: str, teacher: User) -> SchoolClass:
    school_class = save_class(SchoolClass(name=name))
    teaching = Enrolment(school_class=school_class, person=teacher.person, role=Enrolment.Role.TEACHER)
    save_enrolments(school_class, [teaching])
    return school_class


@transaction.atomic
def lesson_for_video(school_class: SchoolClass, day: datetime.date, teacher: User) -> Lesson:
    """That day's lesson if it is still empty, so that an upload which broke off goes on. Else a new one."""
    empty = allowed(teacher, Lesson, To.TEACH).filter(school_class=school_class, date=day, is_finished=False)
    if lesson := empty.filter(sources=None).order_by("start_time", "pk").first():
        return lesson
    if school_class.room is None:
        school_class.room = Room.objects.create(name=_("%s's room") % teacher.name[:80], **UNDRAWN_ROOM)
        save_class(school_class)
    title = _("Lesson on %s") % date_format(day, "l j F")
    lesson = Lesson(school_class=school_class, date=day, title=title)
    return save_lesson(lesson, teachers=[teacher.person], by=teacher)


@transaction.atomic
def fill_class(lesson: Lesson, students: Mapping[str, Collection[str]], *, given_by: str, by: User) -> None:
    """`students` holds each name with the scopes that were agreed to. They join this lesson too."""
    school_class = lesson.school_class
    known = set(school_class.enrolments.values_list("person", flat=True))
    add_students(school_class, [(name, "") for name in students])
    added = Person.objects.filter(enrolments__school_class=school_class).exclude(pk__in=known)
    give_consent(
        [
            Consent(person=person, scope=scope, given_by=given_by, recorded_by=by)
            for person, scopes in zip(added.order_by("pk"), students.values(), strict=True)
            for scope in scopes
        ]
    )
    take_facts(lesson, [Part.ROSTER])
    reread_logs([lesson])
