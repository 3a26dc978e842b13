"""The way to a first reflection, for whoever cannot start by dropping a video: admins and researchers."""

from typing import NamedTuple

from django.urls import reverse
from django.utils.translation import gettext as _

from classroom.access.rules import To, allowed, manages_school
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis
from classroom.models.school import Enrolment, SchoolClass


class Step(NamedTuple):
    text: str
    url: str  # empty where it is someone else's to do, or not possible yet
    is_done: bool


def checklist(user: User) -> list[Step]:
    """Empty once every step is done."""
    steps = _set_up() if manages_school(user) else []
    if user.is_researcher:
        steps += _first_lesson(user) if steps or allowed(user, SchoolClass, To.ADD_LESSONS).exists() else []
    elif steps:
        has_lesson = Analysis.objects.filter(share_watched__gt=0).exists()
        steps.append(Step(_("A teacher or a researcher adds the first lesson"), "", has_lesson))
    return [] if all(step.is_done for step in steps) else steps


def _set_up() -> list[Step]:
    first, students = SchoolClass.objects.order_by("pk").first(), Enrolment.objects.students()
    class_page, consent_page = (_url(name, first) for name in ("class", "consent"))
    return [
        Step(_("Make a class"), reverse("classes"), bool(first)),
        Step(_("Add its students"), class_page, students.exists()),
        Step(_("Invite its teacher"), reverse("accounts"), User.objects.filter(is_teacher=True).exists()),
        Step(_("Add the teacher to the class"), class_page, Enrolment.objects.teachers().exists()),
        Step(
            _("Record who has consented"), consent_page, students.filter(person__among=consenting()).exists()
        ),
    ]


def _first_lesson(user: User) -> list[Step]:
    lessons = allowed(user, Lesson)
    latest, ready = lessons.first(), lessons.filter(analysis__share_watched__gt=0)
    school_class = allowed(user, SchoolClass, To.ADD_LESSONS).first()
    return [
        Step(_("Make a lesson"), _url("new-lesson", school_class), bool(latest)),
        Step(_("Add its video, position log or observer's log"), _url("lesson", latest), ready.exists()),
    ]


def _url(name: str, row: Lesson | SchoolClass | None) -> str:
    return reverse(name, args=[row.pk]) if row else ""
