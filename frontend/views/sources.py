"""A lesson's files: their jobs and their settings."""

from typing import Any

from django import forms
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed, may
from classroom.audience import Audience
from classroom.erasure.retention import deadlines
from classroom.jobs import queue
from classroom.jobs.models import Job, State
from classroom.lessons.models import Lesson
from classroom.observing.checks import suggested_offsets
from classroom.school.models import School
from classroom.sources import services
from classroom.sources.models import FoundPerson, Source
from classroom.videos.models import THINGS, CameraSetup, MaskedCopy
from frontend.forms import act, bind, form_page


def files_context(user: Any, lesson: Lesson) -> dict[str, Any]:
    unfinished = list(allowed(user, Job).filter(lesson=lesson).exclude(state=State.DONE))
    unnamed = Q(found_people__pk__among=FoundPerson.objects.unnamed())
    sources = (
        allowed(user, Source)
        .filter(lesson=lesson)
        .annotate(
            found_count=Count(
                "found_people",
                filter=(~Q(found_people__figure__basis__in=THINGS) | Q(found_people__figure=None))
                & Q(found_people__pk__among=FoundPerson.objects.not_withheld()),
            ),
            unnamed_count=Count("found_people", filter=unnamed),
            is_tied=Exists(CameraSetup.objects.filter(video=OuterRef("pk")).exclude(floor_error=None)),
        )
        .select_related("video")
        .defer("video__backdrop")
        .order_by("pk")
    )
    videos = [source.pk for source in sources if source.is_video]
    masked = videos and allowed(user, MaskedCopy).filter(video__in=videos).values_list("video", flat=True)
    may_open = set(allowed(user, Source, To.CHANGE).filter(lesson=lesson))
    audience, school = Audience.of(user, lesson), School.current()
    for job in unfinished:
        job.error = audience.error(job)
    suggested = (
        {} if any(job.is_active and job.affects_results for job in unfinished) else suggested_offsets(lesson)
    )
    return {
        "lesson": lesson,
        "videos": videos,
        "masked": set(masked),
        "files": [
            (
                source,
                audience.file_name(source),
                source in may_open,
                deadlines(source, school),
                [job for job in unfinished if job.source_id == source.pk],
                (found := suggested.get(source.pk))
                and {**vars(found), "offset": source.offset + found.seconds},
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
    if not (source.is_video or source.is_tapped):
        return redirect("import-log", pk)
    form = bind(request, forms.modelform_factory(Source, fields=["offset"]), instance=source)
    back, audience = reverse("lesson", args=[source.lesson_id]), Audience.of(request.user, source.lesson)
    failed = source.jobs.exclude(error="").first()

    def write() -> HttpResponse:
        services.change_source(source)
        return redirect(back)

    return form_page(
        request,
        form,
        write,
        title=audience.file_name(source),
        lead=audience.error(failed) if failed else "",
        back=back,
        delete=reverse("delete-source", args=[pk]),
    )
