"""Putting work on the queue and taking it off."""

import logging
from collections.abc import Iterable

from celery import current_app
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.jobs.cause import cause_with
from classroom.models.erasure import lessons_being_erased
from classroom.models.jobs import ACTIVE, STOPPED, Job, State
from classroom.models.lessons import Lesson
from classroom.models.photos import Photo
from classroom.models.research import Experiment
from classroom.models.results import Analysis
from classroom.models.sources import Source
from classroom.models.tuning import Tuning
from classroom.pipeline import (
    NO_PART_OF_ERASURE,
    Work,
    function_named,
)

RUN_JOB_TASK = "classroom.run_job"

logger = logging.getLogger(__name__)


@transaction.atomic
def enqueue(
    work: Work,
    *,
    lesson: Lesson | None = None,
    source: Source | None = None,
    photo: Photo | None = None,
    tuning: Tuning | None = None,
    experiment: Experiment | None = None,
) -> Job:
    """Queue the work. An attempt that is still running is superseded, and can commit nothing."""
    subject = {"lesson": lesson, "source": source, "photo": photo, "tuning": tuning, "experiment": experiment}
    queue = Job(**subject, work=work).stage.queue
    job, is_new = Job.objects.get_or_create(**subject, work=work, defaults={"queue": queue})
    requeue(Job.objects.filter(pk=job.pk), crashes=0, for_consent_of=cause_with(None if is_new else job))
    return job


def ask_for(work: Work, source: Source) -> None:
    """Queue the work, if the pipeline says that the source needs it."""
    job = Job(work=work, source=source)
    if (subject := job.subject) and (not job.stage.is_needed or function_named(job.stage.is_needed)(subject)):
        enqueue(work, lesson=source.lesson, source=source)


def follow(job: Job) -> None:
    """Ask for what comes after a job: on its source, or after a lesson's job on each of the lesson's."""
    if job.lesson is None:
        return
    sources = job.lesson.sources.filter(pk=job.source_id) if job.source_id else job.lesson.sources.all()
    for work in job.stage.then:
        if work == Work.FIND_VISITS:
            update_results(job.lesson)
        else:
            for source in sources:
                ask_for(work, source)


def update_results(lesson: Lesson) -> None:
    # It names people for the last time, and must not do so from seats or floor points that have changed.
    requeue(lesson.jobs.filter(work=Work.CLOSE_REVIEW, state=State.RUNNING))
    if lesson.sources.exists() or lesson.platform_records.exists():
        if (
            lesson.sources.exclude(first_time=None, is_tapped=False).exists()
            or lesson.platform_records.exists()
        ):
            Lesson.objects.filter(pk=lesson.pk).update(is_finished=True)
        enqueue(Work.FIND_VISITS, lesson=lesson)
    else:
        Analysis.objects.filter(lesson=lesson).delete()
        lesson.jobs.filter(work=Work.FIND_VISITS).delete()


def reread_logs(lessons: Iterable[Lesson]) -> None:
    """Redo the cheap stages, after a change to who may be named or to how logs are to be read."""
    for lesson in lessons:
        for log in lesson.sources.log_files().exclude(jobs__state=State.CANCELLED):
            enqueue(Work.READ, lesson=lesson, source=log)
        update_results(lesson)


@transaction.atomic
def requeue(jobs: QuerySet[Job], **changes: object) -> int:
    if not (chosen := list(jobs)):
        return 0
    count = jobs.update(
        state=State.QUEUED,
        attempt=F("attempt") + 1,
        changed_at=timezone.now(),
        worker="",
        sent_at=timezone.now(),
        lease_until=None,
        step="",
        seconds_left=None,
        error="",
        **changes,
    )
    transaction.on_commit(lambda: send(chosen))
    return count


def send(jobs: Iterable[Job]) -> None:
    try:
        for job in jobs:
            current_app.send_task(RUN_JOB_TASK, args=[job.pk], queue=job.queue, retry=False)
    except Exception as error:
        # The rows are committed, so the sweeper will send them again.
        logger.warning("The broker did not take a job (%s)", type(error).__name__)


@transaction.atomic
def stop(jobs: QuerySet[Job], state: State, error: str = "", *, is_server_fault: bool = False) -> int:
    chosen = list(jobs.filter(state__in=ACTIVE).values_list("pk", flat=True))
    Job.objects.filter(parent__in=chosen).delete()
    return Job.objects.filter(pk__in=chosen).update(
        state=state,
        changed_at=timezone.now(),
        error=error,
        is_server_fault=is_server_fault,
        step="",
        seconds_left=None,
        lease_until=None,
    )


@transaction.atomic
def cancel(job: Job) -> None:
    is_erasing = lessons_being_erased().filter(jobs=job)
    if job.work not in (Work.FIND_PEOPLE, *NO_PART_OF_ERASURE) and is_erasing.exists():
        raise ValidationError(_("This job is part of erasing someone's data, and cannot be cancelled."))
    if not stop(Job.objects.filter(pk=job.pk), State.CANCELLED):
        raise ValidationError(_("This job has already ended."))


def retry(job: Job) -> None:
    if not requeue(Job.objects.filter(pk=job.pk, state__in=STOPPED), crashes=0):
        raise ValidationError(_("Only a job that failed or was cancelled can be tried again."))
