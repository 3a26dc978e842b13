from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from classroom.access import To, allowed, get_allowed, manages_school
from classroom.consent.models import consenting
from classroom.jobs.models import ACTIVE, COPIES, STOPPED, Job
from classroom.lessons.models import Lesson
from classroom.rooms.models import Seat
from classroom.school.models import Enrolment, SchoolClass, Study
from classroom.sources.models import FoundPerson, Source
from classroom.videos.models import Video
from frontend.forms import page_of, signed_in

RECENT_LESSONS = 8


def home(request: HttpRequest) -> HttpResponse:
    recent = Prefetch("lessons", _lessons_with_state(request.user)[:RECENT_LESSONS], to_attr="recent_lessons")
    classes = allowed(request.user, SchoolClass, To.ADD_LESSONS).prefetch_related(recent)
    steps = _setup_steps() if manages_school(request.user) else []
    context = {
        "classes": classes,
        "shared": allowed(request.user, Lesson, To.REFLECT)
        .filter(shares__user=signed_in(request))
        .select_related("school_class"),
        "studies": allowed(request.user, Study, To.EXPORT),
        "most_shown": RECENT_LESSONS,
        "steps": [] if classes and all(is_done for *_step, is_done in steps) else steps,
    }
    return render(request, "home.html", context)


def class_lessons(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.ADD_LESSONS)
    lessons = _lessons_with_state(request.user).filter(school_class=pk)
    context = {"school_class": school_class, "page": page_of(request, lessons)}
    return render(request, "lessons/all.html", context)


def _lessons_with_state(user: Any) -> QuerySet[Lesson]:
    lesson = OuterRef("pk")
    return allowed(user, Lesson).annotate(
        has_files=Exists(Source.objects.filter(lesson=lesson)),
        is_working=Exists(Job.objects.filter(lesson=lesson, state__in=ACTIVE).exclude(work__in=COPIES)),
        has_stopped=Exists(Job.objects.filter(lesson=lesson, state__in=STOPPED)),
        needs_camera=Exists(Video.objects.filter(source__lesson=lesson, seconds_placed=0, is_closed=False)),
        needs_names=Exists(FoundPerson.objects.unnamed().filter(source__lesson=lesson)),
        may_reflect=Exists(allowed(user, Lesson, To.REFLECT).filter(pk=lesson)),
    )


def _setup_steps() -> list[tuple[str, str, bool]]:
    """What a school needs before its first lesson: each step, where to do it, and whether it is done."""
    first = SchoolClass.objects.order_by("pk").first()
    class_page, consent_page = (
        reverse(name, args=[first.pk]) if first else "" for name in ("class", "consent")
    )
    students = Enrolment.objects.students()
    return [
        (_("Make a room, and place its seats"), reverse("rooms"), Seat.objects.exists()),
        (_("Make a class in that room"), reverse("classes"), SchoolClass.objects.exclude(room=None).exists()),
        (_("Add its students, and seat them"), class_page, students.exclude(seat=None).exists()),
        (_("Give it a teacher"), class_page, Enrolment.objects.teachers().exists()),
        (_("Record who has consented"), consent_page, students.filter(person__in=consenting()).exists()),
    ]
