"""The one Celery task, which gives a job to its handler in the pipeline. Only workers import this module."""

import time

from celery import shared_task
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.jobs.attempt import Attempt
from classroom.jobs.outcome import carry_out
from classroom.jobs.queue import RUN_JOB_TASK
from classroom.models.consent import consenting
from classroom.models.jobs import ACTIVE, Job, State
from classroom.models.sources import Source
from classroom.pipeline import VIDEO_QUEUE, Work, function_named


@shared_task(name=RUN_JOB_TASK)
def run_job(job_id: int) -> None:
    if attempt := Attempt.claim(job_id):
        if attempt.job.queue == VIDEO_QUEUE and attempt.job.work != Work.READ_PHOTO:
            attempt.on_report = _make_way_for_photos
        carry_out(attempt, _do)


def _make_way_for_photos(attempt: Attempt) -> None:
    """They take a second and need the models, so they neither wait for a video nor have a queue."""
    while photo := Job.objects.filter(work=Work.READ_PHOTO, state=State.QUEUED).first():
        with attempt.hosting():
            run_job(photo.pk)


def _do(attempt: Attempt) -> None:
    job, source = attempt.whole, attempt.whole.source
    if source and not source.is_purge_due and (source.first_time is None or job.work == Work.FIND_PEOPLE):
        _check_a_teacher_agrees(source)
    stage = attempt.job.stage
    if source:
        _see_through(attempt, source.jobs.filter(work__in=stage.waits_for, state__in=ACTIVE))
    function_named(stage.handler)(attempt, attempt.job.subject)


def _see_through(attempt: Attempt, earlier: QuerySet[Job]) -> None:
    """Run them here, since this worker may be the only one of its queue."""
    while job := earlier.first():
        with attempt.hosting():
            run_job(job.pk)
            if job.state == State.RUNNING:
                time.sleep(1)  # Another worker has it.


def _check_a_teacher_agrees(source: Source) -> None:
    if not source.lesson.has_teacher_among(consenting(on_video=source.type.shows_people)):
        raise InputError(_("The teacher's consent has ended. Try again once they have agreed again."))
