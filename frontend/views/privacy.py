"""An admin's pages for retention and the audit."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access import allowed
from classroom.accounts.models import User
from classroom.audit.models import AuditEntry
from classroom.erasure.models import Erasure
from classroom.erasure.retention import Overdue
from classroom.lessons.models import Lesson
from classroom.postures.erasing import save_school
from classroom.postures.models import Postures
from classroom.rooms.models import Room
from classroom.school.models import Enrolment, Person, School, SchoolClass, Study
from classroom.sources.models import Source
from frontend.forms import ask_first, bind, form_page, page_of, require_admin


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


RETENTION_TIMES = ["video_days", "embedding_days"]


class RetentionForm(forms.ModelForm):
    class Meta:
        model = School
        fields = [*RETENTION_TIMES, "reads_posture"]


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
    row = forms.IntegerField(label=gettext_lazy("Number"), required=False, min_value=0, max_value=10**18)


def retention(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    form = bind(request, RetentionForm, instance=School.current())

    def write() -> HttpResponse:
        overdue = Overdue.under(form.instance)
        counts = {name: rows.count() for name, rows in vars(overdue).items()}
        counts["postures"] = 0 if form.instance.reads_posture else Postures.objects.count()
        if any(counts.values()) and (page := ask_first(request, "privacy/shorter.html", **counts)):
            return page
        save_school(form.instance)
        messages.success(request, _("Saved."))
        return redirect("retention")

    return form_page(request, form, write, "privacy/retention.html")


def audit(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    form, entries = AuditFilter(request.GET, label_suffix=""), allowed(request.user, AuditEntry)
    asked = (
        {name: value for name, value in form.cleaned_data.items() if value} if form.is_valid() else {"pk": 0}
    )
    page = page_of(request, entries.filter(**asked).select_related("user"))
    return render(
        request, "privacy/audit.html", {"form": form, "page": page, "entries": _described(list(page))}
    )


def _described(entries: Sequence[AuditEntry]) -> list[tuple[AuditEntry, str, str]]:
    """Each with the kind of its subject and, while that exists, what it is called now."""
    rows: dict[str, dict[Any, Model]] = {
        subject: queryset.in_bulk([entry.row for entry in entries if entry.subject == subject and entry.row])
        for subject, (_label, queryset, _name) in SUBJECTS.items()
    }
    described = []
    for entry in entries:
        kind, name = entry.subject.replace("-", " ").capitalize(), ""
        if entry.row and entry.subject in SUBJECTS:
            kind, _queryset, name_of = SUBJECTS[entry.subject]
            name = name_of(row) if (row := rows[entry.subject].get(entry.row)) else _("since deleted")
        described.append((entry, kind, name))
    return described
