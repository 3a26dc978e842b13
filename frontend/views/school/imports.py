"""The browser keeps the file and sends it twice, for the preview and to confirm, so it is never stored."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audit import Action, note
from classroom.core.plans import Plan, by_heading, run_import
from classroom.imports.rosters.consent import plan_consent
from classroom.imports.rosters.enrolment import plan_roster
from classroom.models.school import SchoolClass
from frontend.forms.pages import DAY_ORDER, DateInput, bind, require_admin, signed_in


class ImportForm(forms.Form):
    file = forms.FileField(label=gettext_lazy("File"))
    school_class = forms.ModelChoiceField(
        SchoolClass.objects.none(),
        label=gettext_lazy("Class"),
        required=False,
        empty_label=gettext_lazy("As the file says"),
    )
    day_first = forms.NullBooleanField(label=gettext_lazy("Dates put the day first"))

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["day_first"].widget.choices = DAY_ORDER
        cast(forms.ModelChoiceField, self.fields["school_class"]).queryset = SchoolClass.objects.running()


class RosterForm(ImportForm):
    day = forms.DateField(
        label=gettext_lazy("Students join and leave on"),
        required=False,
        widget=DateInput,
        help_text=gettext_lazy("If empty, today. A class's first students have always been in it."),
    )
    others_leave = forms.BooleanField(
        label=gettext_lazy("Students who are not in the file leave its classes"), required=False
    )


def import_roster(request: HttpRequest) -> HttpResponse:
    lead = _(
        "A table with a name column, or first and last names; an export from Google Classroom, PowerSchool, "
        "Canvas or Moodle; or a OneRoster zip. Only names, ids, classes, codes and dates are read."
    )
    plan = partial(plan_roster, answers=request.POST.getlist("answers"))
    return _import_page(request, RosterForm, plan, title=_("Import a roster"), lead=lead)


def import_consent(request: HttpRequest) -> HttpResponse:
    lead = _(
        "A table with a name or student number, and yes or no under recording, identification, posture, "
        "platform and research. It may add given by, given on and valid until. An empty cell changes nothing."
    )
    plan = partial(plan_consent, by=signed_in(request))
    return _import_page(request, ImportForm, plan, title=_("Import consent"), lead=lead)


def _import_page(
    request: HttpRequest, form_class: type[ImportForm], make_plan: Callable[..., Plan], **context: Any
) -> HttpResponse:
    require_admin(request)
    form = bind(request, form_class, initial={"school_class": request.GET.get("class")})
    if form.is_valid():
        try:
            plan, is_applied = run_import(
                partial(make_plan, **form.cleaned_data), request.POST.get("confirm", "")
            )
        except forms.ValidationError as error:
            form.add_error(None, error)
        else:
            if is_applied:
                note(request, Action.CHANGED)
                messages.success(request, _("The file is imported."))
                chosen = form.cleaned_data["school_class"]
                then = reverse("class", args=[chosen.pk]) if chosen else reverse("classes")
                return HttpResponse(headers={"HX-Redirect": then})
            context |= {"plan": plan, "changes": by_heading(plan.changes), "notes": by_heading(plan.notes)}
            context["unanswered"] = sum(not offer.answer for offer in plan.offers)
    return render(request, "school/import.html", {"form": form, **context})
