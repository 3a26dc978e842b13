from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from classroom.access.rules import To, allowed, get_allowed, manages_school
from classroom.models.lessons import Lesson
from classroom.models.school import SchoolClass, Study
from frontend.forms.drop import DropForm
from frontend.forms.pages import page_of, signed_in
from frontend.home.checklist import checklist
from frontend.home.lessons import lessons_with_state, listed_lessons
from frontend.home.office import office


def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    listed = listed_lessons(user)
    teaches = Exists(allowed(user, SchoolClass, To.TEACH).filter(pk=OuterRef("pk")))
    current = allowed(user, SchoolClass, To.ADD_LESSONS).exclude(ends_on__lt=timezone.localdate())
    has_term = Exists(allowed(user, SchoolClass, To.REFLECT).filter(pk=OuterRef("pk")))
    classes: list[Any] = list(current.annotate(teaches=teaches).select_related("room"))
    for each in classes:
        each.recent_lessons = listed.by_class.get(each.pk, [])
    drop = DropForm(user=user, label_suffix="")
    steps = [] if drop.is_offered else checklist(user)
    context = {
        **listed.by_state,
        "drop": drop,
        "classes": classes,
        "earlier": allowed(user, SchoolClass, To.LIST_LESSONS)
        .exclude(pk__in=current)
        .annotate(has_term=has_term),
        "shared": allowed(user, Lesson, To.REFLECT).filter(shares__user=user).select_related("school_class"),
        "studies": allowed(user, Study, To.EXPORT),
        "steps": steps,
        "next_step": next((step for step in steps if not step.is_done), None),
        "office": office() if manages_school(user) else None,
    }
    return render(request, "home/page.html", context)


def class_lessons(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.LIST_LESSONS)
    lessons = lessons_with_state(request.user).filter(school_class=pk)
    context = {"school_class": school_class, "page": page_of(request, lessons)}
    return render(request, "lessons/all.html", context)
