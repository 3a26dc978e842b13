"""An admin's list of every student, and the merging of two entries for one child."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.names import folded, name_words
from classroom.access.rules import To, get_allowed
from classroom.core.plans import by_heading, run_import
from classroom.models.school import Enrolment, Person
from classroom.privacy.merging import MergePlan
from classroom.school.roll import students_by_name, students_with_classes, whereabouts
from frontend.forms.pages import ROWS_PER_PAGE, require_admin, signed_in

MOST_OFFERED = 20


class SearchForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name"), required=False)
    only = forms.ChoiceField(
        label=gettext_lazy("Show"),
        required=False,
        choices={
            "": gettext_lazy("Everyone"),
            "namesakes": gettext_lazy("Those who share a name"),
            "unplaced": gettext_lazy("Those in no class now"),
        },
    )


class MergeForm(forms.Form):
    other = forms.ModelChoiceField(Person.objects.students())


def roll(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    form, by_name = SearchForm(request.GET, label_suffix=""), students_by_name()
    form.is_valid()
    only, students = form.cleaned_data.get("only"), students_with_classes()
    if only == "unplaced":
        students = students.exclude(
            pk__in=Enrolment.objects.not_left_by(timezone.localdate()).values("person")
        )
    wanted = set(_matching(by_name, form.cleaned_data.get("name", "")))
    if only == "namesakes":
        wanted &= {pk for same in by_name.values() if len(same) > 1 for pk in same}
    in_order = [pk for pk in students.values_list("pk", flat=True) if pk in wanted]
    page = Paginator(in_order, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows = [
        (each, whereabouts(each), len(by_name[name_words(each.name)]) > 1)
        for each in students.filter(pk__in=page.object_list)
    ]
    return render(request, "school/roll.html", {"form": form, "page": page, "rows": rows})


def merge(request: HttpRequest, pk: int) -> HttpResponse:
    kept = get_allowed(request.user, Person, pk, To.CHANGE)
    form = MergeForm(request.POST or (request.GET if "other" in request.GET else None))
    context: dict[str, Any] = {"kept": kept, "form": form, "search": request.GET.get("name", kept.name)}
    if form.is_valid():
        other, digest = form.cleaned_data["other"], request.POST.get("confirm", "")
        try:
            plan, is_applied = run_import(partial(MergePlan, kept, other, by=signed_in(request)), digest)
        except forms.ValidationError as error:
            form.add_error(None, error)
        else:
            if is_applied:
                messages.success(request, _("The two entries are now one."))
                return redirect("person", pk)
            if digest:
                form.add_error(None, _("This has changed since you opened the page. Check the list again."))
            context |= {
                "other": other,
                "plan": plan,
                "changes": by_heading(plan.changes),
                "notes": by_heading(plan.notes),
            }
    likely = [each for each in _matching(students_by_name(), context["search"]) if each != pk]
    offered = students_with_classes().filter(pk__in=likely[:MOST_OFFERED])
    return render(
        request, "school/merge.html", {**context, "offered": [(each, whereabouts(each)) for each in offered]}
    )


def _matching(by_name: dict[frozenset[str], list[int]], search: str) -> list[int]:
    """Those in whose name each word of the search is found."""
    wanted = folded(search).split()
    return [
        pk
        for words, students in by_name.items()
        if all(any(part in word for word in words) for part in wanted)
        for pk in students
    ]
