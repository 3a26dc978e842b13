"""Importing a platform's records, which works as a roster's import does, and what a lesson holds of them."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audit import Action, note
from classroom.access.rules import To, get_allowed
from classroom.core.plans import by_heading
from classroom.imports.platform import wording
from classroom.imports.platform.plan import RecordsPlan
from classroom.imports.platform.services import import_file, items_of, remove_records
from classroom.models.lessons import Lesson
from classroom.models.platform import ActivityKind
from classroom.models.school import SchoolClass
from frontend.forms.pages import DAY_ORDER, bind, confirm_deletion

ITEM_FIELDS = ("platform", "activity", "item")


class RecordsForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("File"))
    day_first = forms.NullBooleanField(label=gettext_lazy("Dates put the day first"))
    time_zone = forms.CharField(label=gettext_lazy("Time zone"), required=False, max_length=100)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["day_first"].widget.choices = DAY_ORDER
        self.fields["time_zone"].help_text = (
            _("For times that give none. The school's is %s.") % settings.TIME_ZONE
        )


def import_records(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.ADD_LESSONS)
    form = bind(request, RecordsForm)
    context = {"form": form, "school_class": school_class}
    if form.is_valid():
        answers = {key: str(request.POST[key]) for key in request.POST}
        try:
            plan, is_applied = import_file(
                request.user,
                school_class,
                answers=answers,
                confirm=answers.get("confirm", ""),
                **form.cleaned_data,
            )
        except forms.ValidationError as error:
            form.add_error(None, error)
        else:
            if is_applied:
                note(request, Action.CHANGED)
                messages.success(request, _("The records are imported."))
                return HttpResponse(headers={"HX-Redirect": reverse("class-lessons", args=[pk])})
            context |= _preview(plan, form.cleaned_data["time_zone"] or settings.TIME_ZONE)
    return render(request, "platform/import.html", context)


def _preview(plan: RecordsPlan, zone: str) -> dict[str, Any]:
    kinds = {each.key.partition("-")[2]: each for each in plan.questions if each.about == "activity"}
    return {
        "plan": plan,
        "platform": wording.PLATFORMS[plan.file.platform],
        "zone": zone if plan.file.assumes_zone else "",
        "untimed": [(lesson, wording.needs_time(lesson, plan.timetable)) for lesson in plan.untimed],
        "people": [each for each in plan.questions if each.about == "person"],
        "columns": [
            (each, kinds.get(each.key.partition("-")[2])) for each in plan.questions if each.about == "lesson"
        ],
        "changes": by_heading(plan.changes),
        "notes": by_heading(plan.notes),
    }


def lesson_records(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    if "remove" in request.GET:
        only = {field: str(request.GET[field]) for field in ITEM_FIELDS if field in request.GET}

        def remove() -> None:
            remove_records(request.user, lesson, **only)
            note(request, Action.DELETED)

        return confirm_deletion(
            request,
            remove,
            name=only.get("item", _("this lesson's platform records")) or _("these records"),
            consequence=_("Participation is worked out again without them. You can import the file again."),
            back=request.path,
            then=request.path,
        )
    items = [
        row
        | {
            "platform_name": wording.PLATFORMS.get(row["platform"], row["platform"]),
            "activity_name": ActivityKind(row["activity"]).label,
            "query": urlencode({"remove": "item", **{field: row[field] for field in ITEM_FIELDS}}),
        }
        for row in items_of(request.user, lesson)
    ]
    return render(request, "platform/lesson.html", {"lesson": lesson, "items": items})
