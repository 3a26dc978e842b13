"""A lesson's files: their jobs and their settings."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.inputs.answers import change_source
from classroom.jobs import queue
from classroom.models.jobs import Job
from classroom.models.sources import Source
from frontend.forms.pages import act, bind, form_page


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
    if source.is_log_file:
        return redirect("import-log", pk)
    form = bind(request, forms.modelform_factory(Source, fields=["offset"]), instance=source)
    back, audience = reverse("lesson", args=[source.lesson_id]), Audience.of(request.user, source.lesson)
    failed = source.jobs.exclude(error="").first()

    def write() -> HttpResponse:
        change_source(source)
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
