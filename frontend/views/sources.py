"""A lesson's files: their jobs, their settings, and who is who in a log."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed, may
from classroom.audience import Audience
from classroom.erasure.retention import deadlines
from classroom.jobs import queue
from classroom.jobs.models import Job, State
from classroom.lessons.models import Lesson
from classroom.school.models import Person, School
from classroom.sources import naming, services
from classroom.sources.models import FoundPerson, Kind, Source
from classroom.videos.models import THINGS, CameraSetup, MaskedCopy
from frontend.forms import DAY_ORDER, act, bind, confirm_deletion, form_page
from frontend.names import distinct_names

LEAVE_OUT = "leave-out"
SETTINGS_BY_KIND: dict[str, list[str]] = {
    Kind.VIDEO: ["offset"],
    Kind.POSITIONS: ["unit", "offset", "is_teachers", "day_first", "lesson_key"],
    Kind.OBSERVATIONS: ["offset", "day_first", "lesson_key"],
}


class NamingForm(forms.Form):
    def __init__(self, *, source: Source, found_people: list[FoundPerson], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.found_people = found_people
        self.people = {str(person.pk): person for person in naming.nameable_people(source)}
        choices = [("", _("Not named yet")), (LEAVE_OUT, _("Leave out")), *nameable_names(source).items()]
        for found in found_people:
            self.fields[str(found.pk)] = forms.ChoiceField(
                label=found.label, choices=choices, required=False, initial=_answer(found)
            )

    def answers(self) -> dict[FoundPerson, tuple[Person | None, bool]]:
        given = {
            found: self.cleaned_data[str(found.pk)]
            for found in self.found_people
            if str(found.pk) in self.data
        }
        return {
            found: (self.people.get(answer), answer == LEAVE_OUT)
            for found, answer in given.items()
            if answer != _answer(found)
        }


def nameable_names(source: Source) -> dict[int, str]:
    seats = dict(source.lesson.placements.values_list("student", "seat_label"))
    return distinct_names(
        (person.pk, person.name, seats.get(person.pk, "")) for person in naming.nameable_people(source)
    )


def _answer(found: FoundPerson) -> str:
    return LEAVE_OUT if found.is_left_out else str(found.person_id or "")


def files_context(user: Any, lesson: Lesson) -> dict[str, Any]:
    unnamed = Q(found_people__in=FoundPerson.objects.unnamed())
    sources = (
        allowed(user, Source)
        .filter(lesson=lesson)
        .annotate(
            is_masked=Exists(allowed(user, MaskedCopy).filter(video=OuterRef("pk"))),
            found_count=Count(
                "found_people",
                filter=~Q(found_people__figure__basis__in=THINGS) | Q(found_people__figure=None),
            ),
            unnamed_count=Count("found_people", filter=unnamed),
            is_tied=Exists(CameraSetup.objects.filter(video=OuterRef("pk")).exclude(floor_error=None)),
        )
        .select_related("video")
        .defer("video__backdrop")
        .order_by("pk")
    )
    unfinished = list(allowed(user, Job).filter(lesson=lesson).exclude(state=State.DONE))
    may_open = set(allowed(user, Source, To.CHANGE).filter(lesson=lesson))
    audience, school = Audience.of(user, lesson), School.current()
    for job in unfinished:
        job.error = audience.text(job.error)
    return {
        "lesson": lesson,
        "files": [
            (
                source,
                audience.file_name(source),
                source in may_open,
                deadlines(source, school),
                [job for job in unfinished if job.source_id == source.pk],
            )
            for source in sources
        ],
        "lesson_jobs": [job for job in unfinished if job.source_id is None],
        "is_complete": not any(job.affects_results for job in unfinished)
        and not any(source.unnamed_count for source in sources),
        "is_analysed": hasattr(lesson, "analysis"),
        "may_reflect": may(user, lesson, To.REFLECT),
    }


@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_allowed(request.user, Job, pk, To.CHANGE)
    return act(request, lambda: queue.cancel(job), back=reverse("lesson", args=[job.lesson_id]))


@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_allowed(request.user, Job, pk, To.CHANGE)
    return act(request, lambda: queue.retry(job), back=reverse("lesson", args=[job.lesson_id]))


def source_settings(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_allowed(request.user, Source, pk, To.CHANGE)
    form = bind(
        request, forms.modelform_factory(Source, fields=SETTINGS_BY_KIND[source.kind]), instance=source
    )
    if "day_first" in form.fields:
        form.fields["day_first"].widget.choices = DAY_ORDER
    back, audience = reverse("lesson", args=[source.lesson_id]), Audience.of(request.user, source.lesson)

    def write() -> HttpResponse:
        services.change_source(source)
        return redirect(back)

    return form_page(
        request,
        form,
        write,
        title=audience.file_name(source),
        lead=audience.text(source.jobs.exclude(error="").values_list("error", flat=True).first() or ""),
        back=back,
        delete=reverse("delete-source", args=[pk]),
    )


def delete_source(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_allowed(request.user, Source, pk, To.CHANGE)
    back = reverse("lesson", args=[source.lesson_id])
    return confirm_deletion(
        request,
        lambda: services.delete_source(source),
        name=Audience.of(request.user, source.lesson).file_name(source),
        consequence=_(
            "The file and everything found in it go for good. The reflection is made again without it."
        ),
        back=back,
        then=back,
    )


def name_labels(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(allowed(request.user, Source, To.CHANGE).exclude(kind=Kind.VIDEO), pk=pk)
    found = allowed(request.user, FoundPerson, To.CHANGE).filter(source=source)
    form = bind(request, NamingForm, source=source, found_people=list(found))

    def write() -> HttpResponse:
        naming.name_labels(source, form.answers())
        messages.success(request, _("The names are saved."))
        return redirect("lesson", source.lesson_id)

    file_name = Audience.of(request.user, source.lesson).file_name(source)
    return form_page(request, form, write, "sources/people.html", file_name=file_name, lesson=source.lesson)
