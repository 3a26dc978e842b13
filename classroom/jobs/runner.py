"""The one Celery task. Only workers import this module."""

import errno
import logging
import traceback
from typing import cast

from celery import shared_task
from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.consent.models import consenting
from classroom.jobs.attempt import Attempt, ConsentChanged, Superseded
from classroom.jobs.models import State, Work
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
from classroom.videos.scanning import find_people
from reid.errors import ReidError

logger = logging.getLogger(__name__)


@shared_task(name=RUN_JOB_TASK)
def run_job(job_id: int) -> None:
    attempt = Attempt.claim(job_id)
    if attempt is None:
        return
    try:
        with attempt.heartbeat():
            _do(attempt)
    except Superseded:
        pass
    except ConsentChanged:
        attempt.start_again()
    except (InputError, ReidError) as error:
        attempt.fail(str(error))
    except Exception as error:
        # Deleting a lesson or a file pulls it from under its job, which is no fault.
        if attempt.holds_job():
            # An exception's text can quote a file, and with it a pupil's name.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logger.error("Job %s failed with %s\n%s", job_id, type(error).__name__, frames)
            attempt.fail(_explain(error))


def _do(attempt: Attempt) -> None:
    job, source = attempt.job, attempt.job.source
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
        find_people(attempt, source.video)
    elif job.work == Work.MAKE_PLAYBACK:
        make_playback(attempt, source.video)
    elif job.work == Work.READ_POSTURES:
        read_postures(attempt, source.video)
    elif job.work == Work.READ_LABELS:
        check_labels(attempt, source)
    elif job.work == Work.MASK:
        _read_postures_first(source)
        make_masked_copies(attempt, source.video)
    elif source.is_video:
        read_video(attempt, source)
    elif source.is_tapped:
        with attempt.finish():
            if source.is_purge_due:
                purge_taps(source)
    else:
        read_log(attempt, source)


def _read_postures_first(source: Source) -> None:
    """Masking can delete the original, and a requeued job would come too late for it."""
    while waiting := source.jobs.filter(work=Work.READ_POSTURES, state=State.QUEUED).first():
        run_job(waiting.pk)


def _check_a_teacher_agrees(source: Source) -> None:
    if not source.lesson.has_teacher_among(consenting(on_video=source.is_video)):
        raise InputError(_("The teacher's consent has ended. Try again once they have agreed again."))


def _explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return _("The server's disk is full. Free some space, then try again.")
    if isinstance(error, MemoryError):
        return _("The server ran out of memory. Close other programs on it, then try again.")
    return (
        _(
            "Something unexpected went wrong (%s). Try again. If it fails again, ask whoever runs "
            "Deskround to look at the server's log."
        )
        % type(error).__name__
    )
