"""Confirmations that list what goes."""

import hashlib
from collections.abc import Callable
from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.access.words import Reader
from classroom.models.lessons import Lesson
from classroom.models.school import Enrolment, SchoolClass, Study
from classroom.models.sources import Source
from classroom.privacy.deletion_previews import Deletion, plan_deleting_lessons_of, plan_deletion
from frontend.forms.pages import bind, form_page, signed_in


def delete_lesson(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    plan = partial(plan_deletion, lesson, by=signed_in(request))
    title = Reader(request.user).words(lesson)
    return _confirm(request, plan, title, back=reverse("lesson", args=[pk]), then=reverse("home"))


def delete_source(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_allowed(request.user, Source, pk, To.CHANGE)
    plan = partial(plan_deletion, source, by=signed_in(request))
    name = Audience.of(request.user, source.lesson).file_name(source)
    return _confirm(request, plan, name, back=reverse("lesson", args=[source.lesson_id]))


def delete_class(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    plan = partial(plan_deletion, school_class, by=signed_in(request))
    return _confirm(
        request, plan, str(school_class), back=reverse("class", args=[pk]), then=reverse("classes")
    )


def delete_enrolment(request: HttpRequest, pk: int) -> HttpResponse:
    enrolment = get_allowed(request.user, Enrolment, pk, To.CHANGE)
    return _confirm(
        request,
        partial(plan_deletion, enrolment, by=signed_in(request)),
        _("the place of %s") % enrolment.person,
        back=reverse("class", args=[enrolment.school_class_id]),
        lead=_(
            "This is for someone added to the class by mistake. For someone who has left, give a last day."
        ),
    )


def delete_lessons_taught(request: HttpRequest, pk: int) -> HttpResponse:
    teaching = get_allowed(request.user, Enrolment, pk, To.CHANGE)
    return _confirm(
        request,
        partial(plan_deleting_lessons_of, teaching),
        _("the lessons of %(person)s in %(class)s")
        % {"person": teaching.person, "class": teaching.school_class},
        back=reverse("class", args=[teaching.school_class_id]),
    )


def delete_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_allowed(request.user, Study, pk, To.CHANGE)
    plan = partial(plan_deletion, study, by=signed_in(request))
    return _confirm(request, plan, study.name, back=reverse("studies"))


def _confirm(
    request: HttpRequest,
    plan: Callable[[], Deletion],
    name: str,
    *,
    back: str,
    then: str = "",
    lead: str = "",
) -> HttpResponse:
    context = {"title": _("Delete %s?") % name, "back": back}
    try:
        deletion = plan()
    except forms.ValidationError as refusal:
        return render(request, "school/not_deleted.html", {**context, "reasons": refusal.messages})

    def write() -> HttpResponse:
        now = plan()
        if request.POST.get("listed", _digest(now)) != _digest(now):
            raise forms.ValidationError(
                _("This has changed since you opened the page. Check the list again.")
            )
        now.carry_out()
        return redirect(then or back)

    form, listed = bind(request, forms.Form), _digest(deletion)
    return form_page(
        request,
        form,
        write,
        "school/delete.html",
        deletion=deletion,
        listed=listed,
        lead=lead,
        deletes=True,
        **context,
    )


def _digest(deletion: Deletion) -> str:
    return hashlib.sha256(repr(deletion.goes).encode()).hexdigest()[:16]
