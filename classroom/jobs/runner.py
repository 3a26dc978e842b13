"""The one Celery task. Only workers import this module."""

import time
from typing import cast

from celery import shared_task
from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.consent.models import consenting
from classroom.jobs.attempt import Attempt
from classroom.jobs.models import ACTIVE, VIDEO_QUEUE, Job, State, Work
from classroom.jobs.outcome import carry_out
from classroom.jobs.queue import RUN_JOB_TASK
from classroom.lessons.models import Lesson
from classroom.observing.taps import purge_taps
from classroom.photos.reading import read_photo
from classroom.postures.job import read_postures
from classroom.research.job import run_experiment
from classroom.research.label_job import check_labels
from classroom.results.analysis import find_visits
from classroom.sources.logs import read_log
from classroom.sources.models import Source
from classroom.tuning.job import tune
from classroom.videos.masking import make_masked_copies
from classroom.videos.playback import make_playback
from classroom.videos.reading import read_video
from classroom.videos.scanning import find_people, help_scan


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
    if job.photo:
        read_photo(attempt, job.photo)
    elif job.tuning:
        tune(attempt, job.tuning)
    elif job.experiment:
        run_experiment(attempt, job.experiment)
    elif source is None:
        find_visits(attempt, cast(Lesson, job.lesson))
    elif job.work == Work.FIND_PEOPLE:
        (help_scan if attempt.job.parent_id else find_people)(attempt, source.video)
    elif job.work == Work.MAKE_PLAYBACK:
        make_playback(attempt, source.video)
    elif job.work == Work.READ_POSTURES:
        read_postures(attempt, source.video)
    elif job.work == Work.READ_LABELS:
        check_labels(attempt, source)
    elif job.work == Work.MASK:
        _read_postures_first(attempt, source)
        make_masked_copies(attempt, source.video)
    elif source.is_video:
        read_video(attempt, source)
    elif source.is_tapped:
        with attempt.finish():
            if source.is_purge_due:
                purge_taps(source)
    else:
        read_log(attempt, source)


def _read_postures_first(attempt: Attempt, source: Source) -> None:
    """Masking can delete the original, and a requeued job would come too late for it."""
    while reading := source.jobs.filter(work=Work.READ_POSTURES, state__in=ACTIVE).first():
        with attempt.hosting():
            run_job(reading.pk)
            if reading.state == State.RUNNING:
                time.sleep(1)  # Another worker has it.


def _check_a_teacher_agrees(source: Source) -> None:
    if not source.lesson.has_teacher_among(consenting(on_video=source.is_video)):
        raise InputError(_("The teacher's consent has ended. Try again once they have agreed again."))
