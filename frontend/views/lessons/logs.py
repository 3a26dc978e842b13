"""A log's import page: what was read, what was left out, and what only the user knows."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, may
from classroom.inputs.answers import change_source
from classroom.inputs.logs import naming, parts
from classroom.models.jobs import Job
from classroom.models.sources import FoundPerson, Observation, Source
from classroom.pipeline import Kind
from frontend.charts.preview import preview_chart
from frontend.forms.logs import AnswersForm, NamingForm, PartsForm
from frontend.forms.pages import bind, submit

REMEMBERED = {
    "unit": gettext_lazy("the unit"),
    "time_zone": gettext_lazy("the time zone"),
    "day_first": gettext_lazy("the order of day and month"),
    "columns": gettext_lazy("the columns"),
    "visit_events": gettext_lazy("which events are visits"),
    "people": gettext_lazy("who is who"),
}


def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = Job.objects.filter(source=pk).first()  # Before the log, which it may be about to change.
    logs = allowed(request.user, Source, To.CHANGE) & Source.objects.log_files()
    log, sent = get_object_or_404(logs, pk=pk), request.POST.get("form")
    audience = Audience.of(request.user, log.lesson)
    found = list(allowed(request.user, FoundPerson, To.CHANGE).filter(source=log))
    answers = bind(request, AnswersForm, when=sent == "answers", instance=log, audience=audience)
    names = bind(request, NamingForm, when=sent == "names", source=log, found_people=found, audience=audience)
    lessons = bind(request, PartsForm, when=sent == "lessons", source=log, audience=audience)

    def answer() -> HttpResponse:
        change_source(answers.answered())
        return redirect("import-log", pk)

    def name() -> HttpResponse:
        naming.name_labels(log, names.answers())
        messages.success(request, _("The names are saved."))
        return redirect("lesson", log.lesson_id)

    def send() -> HttpResponse:
        parts.send_parts(log, lessons.destinations())
        return redirect("import-log", pk)

    if response := submit(answers, answer) or submit(names, name) or submit(lessons, send):
        return response
    context = {"answers": answers, "names": names, "lessons": lessons, **_findings(log, job, audience)}
    if log.kind == Kind.POSITIONS and log.first_time is not None and may(request.user, log, To.ANALYSE):
        context["charts"] = {"preview": preview_chart(log, audience)}
    return render(request, "sources/import.html", context)


def _findings(log: Source, job: Job | None, audience: Audience) -> dict[str, Any]:
    findings = log.findings
    its_parts = findings.get("parts", [])
    days = {log.lesson.local_time(part["first"]).date() for part in its_parts if part["is_absolute"]}
    # Raw rows are of anyone, with consent or without. The uploader has them already.
    shows_rows = findings.get("question") == "columns" and log.uploaded_by_id == audience.user.pk
    return {
        "log": log,
        "lesson": log.lesson,
        "file_name": audience.file_name(log),
        "is_reading": job and job.is_active,
        "error": audience.error(job) if job else "",
        "question": findings.get("question"),
        "dropped": [
            (reason, count, findings.get("dropped_rows", {}).get(reason, []))
            for reason, count in sorted(log.dropped.items())
        ],
        "remembered": [REMEMBERED[name] for name in findings.get("remembered", ())],
        "visits": Observation.students.through.objects.filter(observation__source=log).count(),
        "other_events": log.observations.filter(students=None).count(),
        "other_day": min(days) if len(days) == 1 and log.lesson.date not in days else None,
        "has_other_lessons": len(its_parts) > 1 or (days and "a time outside this lesson" in log.dropped),
        "first_rows": [
            [audience.quote(cell, log) for cell in row]
            for row in [findings["headings"], *findings.get("first_rows", ())]
        ]
        if shows_rows and "headings" in findings
        else [],
    }
