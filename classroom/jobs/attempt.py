"""One worker's hold on one job: a claim, a lease, progress, and commits that check the hold."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from classroom.access.scrubbing import people_of_class
from classroom.jobs.leases import new_lease, renewing, worker_name
from classroom.jobs.queue import follow, requeue, stop
from classroom.jobs.scratch import attempt_tag, scratch_folder
from classroom.models.consent import Consent
from classroom.models.jobs import Job, State, Step
from classroom.models.school import Person

REPORT_SECONDS = 0.5


class Superseded(Exception):
    """The job was cancelled, deleted or handed to another attempt."""


class ConsentChanged(Exception):
    """What the job may keep is no longer what it was at the start, so it must run again."""


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job, self.whole = job, job.parent or job
        self.tag = attempt_tag(job.pk, job.attempt)
        self.on_report: Callable[[Attempt], None] = lambda attempt: None
        self.is_for_another_worker = job.parent is not None
        self._step_began: tuple[float, float] = (time.monotonic(), 0.0)
        self._reported_at = 0.0
        self._is_hosting = False
        self._consents = self._consents_now()

    @classmethod
    def claim(cls, job_id: int) -> "Attempt | None":
        """None for a job that is not waiting, which makes a message delivered twice harmless."""
        waiting = Job.objects.filter(pk=job_id, state=State.QUEUED)
        if not waiting.exists():
            return None
        with transaction.atomic():
            claimed = waiting.update(
                state=State.RUNNING,
                changed_at=timezone.now(),
                attempt=F("attempt") + 1,
                worker=worker_name(),
                lease_until=new_lease(),
                is_hosting=False,
            )
            return cls(Job.objects.get(pk=job_id)) if claimed else None

    @property
    def scratch(self) -> Path:
        (folder := scratch_folder(self.tag)).mkdir(mode=0o700, exist_ok=True)
        return folder

    def begin(self, step: Step, progress: float) -> None:
        self._step_began = (time.monotonic(), progress)
        self._update(step=step, progress=progress, seconds_left=None)

    def report(self, share: float | Callable[[], float]) -> None:
        """A share that costs something to work out is given as a function."""
        now = time.monotonic()
        began_at, began_with = self._step_began
        if now - self._reported_at < REPORT_SECONDS:
            return
        if (progress := share() if callable(share) else share) <= began_with:
            return
        self.carry_on(
            progress=progress, seconds_left=(1 - progress) * (now - began_at) / (progress - began_with)
        )

    def carry_on(self, **changes: object) -> None:
        """In the midst of long work: notices a cancellation, and lets other work through."""
        if (now := time.monotonic()) - self._reported_at >= REPORT_SECONDS:
            self._reported_at = now
            self._update(state=State.RUNNING, **changes)
            if not self._is_hosting:
                self.on_report(self)

    @contextmanager
    def checkpoint(self, *, is_progress: bool = False) -> Iterator[None]:
        """A transaction that commits only while this attempt holds the job, and consent is unchanged.

        `is_progress` is for one that no later attempt repeats. It forgives the job its crashes.
        """
        with transaction.atomic():
            self._update(crashes=0 if is_progress else F("crashes"))
            if self._consents != self._consents_now():
                raise ConsentChanged
            yield

    @contextmanager
    def finish(self) -> Iterator[None]:
        """The last checkpoint: the results, the word "done" and the work that follows commit together."""
        with self.checkpoint(is_progress=True):
            self._update(state=State.DONE, progress=1, step="", seconds_left=None, lease_until=None)
            yield
            if self.job.parent_id:
                Job.objects.filter(pk=self.job.pk).delete()
            else:
                follow(self.job)

    @contextmanager
    def hosting(self) -> Iterator[None]:
        """While the worker does another job in the midst of this one, a crash is that job's fault."""
        self._update(is_hosting=True)
        self._is_hosting = True
        yield
        self._is_hosting = False
        self._update(is_hosting=False)

    @transaction.atomic
    def fail(self, message: str, *, is_server_fault: bool = False) -> None:
        if self.is_for_another_worker:
            self.hand_back()
        elif self.holds_job():
            stop(Job.objects.filter(pk=self.whole.pk), State.FAILED, message, is_server_fault=is_server_fault)

    def hand_back(self) -> None:
        """Leave a piece to its parent's worker. The trouble may lie with this host alone."""
        self._row().update(state=State.QUEUED, worker="", sent_at=None, lease_until=None)

    def start_again(self) -> None:
        requeue(self._row())

    def holds_job(self) -> bool:
        return self._row().exists()

    def heartbeat(self) -> AbstractContextManager[None]:
        return renewing(lambda: self._row().update(lease_until=new_lease()))

    def _consents_now(self) -> set[tuple[int, str]]:
        job = self.whole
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
