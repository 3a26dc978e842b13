"""An admin's pages for retention and the audit."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.rules import allowed
from classroom.models.accounts import User
from classroom.models.audit import AuditEntry
from classroom.models.erasure import Erasure
from classroom.models.lessons import Lesson
from classroom.models.postures import Postures
from classroom.models.rooms import Room
from classroom.models.school import RETENTION_TIMES, Enrolment, Person, School, SchoolClass, Study
from classroom.models.sources import Source
from classroom.privacy.audit import about
from classroom.privacy.erasure.retention import Overdue, held_back_by_clock
from classroom.privacy.postures import save_school
from classroom.school.site_clock import doubted_time, trusted_now, vouch_for_clock
from frontend.forms.pages import ask_first, bind, form_page, page_of, require_admin


def _lesson(lesson: Lesson) -> str:
    """Not its title, which is the teacher's own text."""
    return f"{lesson.school_class}, {date_format(lesson.date)}"


_FILES = Source.objects.select_related("lesson__school_class")
SUBJECTS: dict[str, tuple[Any, QuerySet[Any], Callable[[Any], str]]] = {
    "lessons": (gettext_lazy("Lesson"), Lesson.objects.select_related("school_class"), _lesson),
    "videos": (gettext_lazy("Video"), _FILES, lambda source: _lesson(source.lesson)),
    "sources": (gettext_lazy("File"), _FILES, lambda source: _lesson(source.lesson)),
    "people": (gettext_lazy("Person"), Person.objects.all(), str),
    "enrolments": (
        gettext_lazy("Enrolment"),
        Enrolment.objects.select_related("person"),
        lambda row: row.person,
    ),
    "classes": (gettext_lazy("Class"), SchoolClass.objects.all(), str),
    "studies": (gettext_lazy("Study"), Study.objects.all(), str),
    "users": (gettext_lazy("Account"), User.objects.all(), str),
    "erasures": (
        gettext_lazy("Erasure"),
        Erasure.objects.select_related("person"),
        lambda row: row.person or "",
    ),
    "rooms": (gettext_lazy("Room"), Room.objects.all(), str),
}


class RetentionForm(forms.ModelForm):
    class Meta:
        model = School
        fields = [*RETENTION_TIMES, "reads_posture"]


class StudentField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        classes = ", ".join(dict.fromkeys(each.school_class.name for each in obj.enrolments.all()))
        return f"{obj.name} ({classes})" if classes else obj.name


class AuditFilter(forms.Form):
    user = forms.ModelChoiceField(
        User.objects.all(), label=gettext_lazy("Who"), required=False, empty_label=gettext_lazy("Anyone")
    )
    action = forms.ChoiceField(
        label=gettext_lazy("Did"),
        choices=[("", gettext_lazy("Anything")), *AuditEntry.Action.choices],
        required=False,
    )
    subject = forms.ChoiceField(
        label=gettext_lazy("With"),
        choices=[
            ("", gettext_lazy("Anything")),
            *((key, label) for key, (label, *_rest) in SUBJECTS.items()),
        ],
        required=False,
    )
    person = StudentField(
        Person.objects.filter(user=None).prefetch_related("enrolments__school_class"),
        label=gettext_lazy("Student"),
        required=False,
        empty_label=gettext_lazy("Anyone"),
    )
    with_lessons = forms.BooleanField(label=gettext_lazy("Their lessons and classes too"), required=False)


def retention(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    form = bind(request, RetentionForm, instance=School.current())

    def write() -> HttpResponse:
        counts = Overdue.under(form.instance, trusted_now()).counts()
        counts["postures"] = 0 if form.instance.reads_posture else Postures.objects.count()
        if any(counts.values()) and (page := ask_first(request, "privacy/shorter.html", **counts)):
            return page
        save_school(form.instance)
        messages.success(request, _("Saved."))
        return redirect("retention")

    return form_page(request, form, write, "privacy/retention.html")


def clock(request: HttpRequest) -> HttpResponse:
    require_admin(request)

    def write() -> HttpResponse:
        vouch_for_clock()
        return redirect("home")

    context = {**held_back_by_clock(), "days": doubted_time().days, "now": timezone.now()}
    return form_page(request, bind(request, forms.Form), write, "privacy/clock.html", **context)


def audit(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    form, entries = AuditFilter(request.GET, label_suffix=""), allowed(request.user, AuditEntry)
    asked: dict[str, Any] = (
        {name: value for name, value in form.cleaned_data.items() if value} if form.is_valid() else {"pk": 0}
    )
    with_lessons = bool(asked.pop("with_lessons", False))
    if person := asked.pop("person", None):
        entries = entries.filter(about(person.pk, with_lessons=with_lessons))
    page = page_of(request, entries.filter(**asked).select_related("user"))
    return render(
        request, "privacy/audit.html", {"form": form, "page": page, "entries": _described(list(page))}
    )


def _described(entries: Sequence[AuditEntry]) -> list[tuple[AuditEntry, str, str, Person | None]]:
    """Each with the kind of its subject and, while that exists, what it is called now."""
    rows: dict[str, dict[Any, Model]] = {
        subject: queryset.in_bulk([entry.row for entry in entries if entry.subject == subject and entry.row])
        for subject, (_label, queryset, _name) in SUBJECTS.items()
    }
    students = Person.objects.in_bulk([entry.person for entry in entries if entry.person])
    described = []
    for entry in entries:
        kind, name = entry.subject.replace("-", " ").capitalize(), ""
        if entry.row and entry.subject in SUBJECTS:
            kind, _queryset, name_of = SUBJECTS[entry.subject]
            name = name_of(row) if (row := rows[entry.subject].get(entry.row)) else _("since deleted")
        described.append((entry, kind, name, students.get(entry.person or 0)))
    return described
