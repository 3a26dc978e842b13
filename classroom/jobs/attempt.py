"""One worker's hold on one job: a claim, a lease, progress, and commits that check the hold."""

import datetime
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classroom.consent.models import Consent
from classroom.consent.scrubbing import people_of_class
from classroom.jobs.models import Job, State, Step
from classroom.jobs.queue import requeue
from classroom.school.models import Person

LEASE = datetime.timedelta(seconds=90)
HEARTBEAT_SECONDS = 10
REPORT_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was cancelled, deleted or handed to another attempt."""


class ConsentChanged(Exception):
    """What the job may keep is no longer what it was at the start, so it must run again."""


def worker_name(pid: int | str) -> str:
    return f"{socket.gethostname()}:{pid}"


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._step_began: tuple[float, float] = (time.monotonic(), 0.0)
        self._reported_at = 0.0
        self._consents = self._consents_now()

    @classmethod
    def claim(cls, job_id: int) -> "Attempt | None":
        """None for a job that is not waiting, which makes a message delivered twice harmless."""
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
                state=State.RUNNING,
                attempt=F("attempt") + 1,
                worker=worker_name(os.getpid()),
                lease_until=timezone.now() + LEASE,
            )
            return cls(Job.objects.get(pk=job_id)) if claimed else None

    def begin(self, step: Step, progress: float) -> None:
        self._step_began = (time.monotonic(), progress)
        self._update(step=step, progress=progress, seconds_left=None)

    def report(self, progress: float) -> None:
        now = time.monotonic()
        began_at, began_with = self._step_began
        if now - self._reported_at < REPORT_SECONDS or progress <= began_with:
            return
        self._reported_at = now
        seconds_left = (1 - progress) * (now - began_at) / (progress - began_with)
        self._update(progress=progress, seconds_left=seconds_left)

    @contextmanager
    def checkpoint(self) -> Iterator[None]:
        """A transaction that commits only while this attempt holds the job, and consent is unchanged."""
        with transaction.atomic():
            self._update(crashes=0)
            if self._consents != self._consents_now():
                raise ConsentChanged
            yield

    @contextmanager
    def finish(self) -> Iterator[None]:
        """The last checkpoint: the results and the word "done" commit together."""
        with self.checkpoint():
            self._update(state=State.DONE, progress=1, step="", seconds_left=None, lease_until=None)
            yield

    def fail(self, message: str) -> None:
        self._row().update(state=State.FAILED, error=message, step="", seconds_left=None, lease_until=None)

    def start_again(self) -> None:
        requeue(self._row())

    def holds_job(self) -> bool:
        return self._row().exists()

    @contextmanager
    def heartbeat(self) -> Iterator[None]:
        ended = threading.Event()

        def renew_lease() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                try:
                    self._row().update(lease_until=timezone.now() + LEASE)
                except DatabaseError:
                    logger.warning("Job %s missed a heartbeat", self.job.pk)
                finally:
                    connection.close()

        threading.Thread(target=renew_lease, daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _consents_now(self) -> set[tuple[int, str]]:
        job = self.job
        people = people_of_class(job.lesson) if job.lesson else Person.objects.filter(photos=job.photo_id)
        if job.tuning:
            people = Person.objects.filter(enrolments__school_class__lessons__in=job.tuning.lessons.all())
        if job.experiment:
            classes = job.experiment.study.classes.all()
            people = Person.objects.filter(enrolments__school_class__in=classes)
        return set(Consent.objects.in_force().filter(person__in=people).values_list("person", "scope"))

    def _row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)

    def _update(self, **changes: object) -> None:
        if not self._row().update(**changes):
            raise Superseded
