"""Shares a job's independent pieces among the idle workers of its queue.

The job's own worker takes pieces too, so one worker is enough, and a piece that nobody else can do is done.
"""

import time
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils import timezone

from classroom.jobs.attempt import Attempt
from classroom.jobs.outcome import carry_out
from classroom.jobs.queue import send
from classroom.models.jobs import Job, State, Worker
from classroom.pipeline import Work

WAIT_SECONDS = 0.3
# Enough to keep the others busy while this worker is, and few enough not to crowd out other jobs.
OFFERED_A_WORKER = 2


def work_through(
    attempt: Attempt, work: Work, remaining: Callable[[], list[Any]], do: Callable[[Attempt], None]
) -> None:
    """`remaining` lists, as JSON and in order, the pieces whose results are not stored yet."""
    while True:
        with attempt.checkpoint():
            if not _offer(attempt.job, work, remaining()):
                return
        waiting = attempt.job.pieces.filter(state=State.QUEUED).first()
        with attempt.hosting():
            if waiting and (piece := Attempt.claim(waiting.pk)):
                piece.is_for_another_worker, piece.on_report = False, attempt.on_report
                carry_out(piece, do)
            else:
                time.sleep(WAIT_SECONDS)


def _offer(job: Job, work: Work, remaining: list[Any]) -> bool:
    offered = list(job.pieces.all())
    # An earlier attempt may have had other models.
    job.pieces.filter(pk__in=[each.pk for each in offered if each.piece not in remaining]).delete()
    known = [each.piece for each in offered if each.piece in remaining]
    others = Worker.objects.alive().filter(queue=job.queue).exclude(name=job.worker).count()
    room = max(1 + OFFERED_A_WORKER * others - len(known), 0)
    sent_at = timezone.now() if others else None
    new = Job.objects.bulk_create(
        Job(parent=job, piece=piece, work=work, queue=job.queue, sent_at=sent_at)
        for piece in [each for each in remaining if each not in known][:room]
    )
    if others:
        transaction.on_commit(lambda: send(new))
    return bool(remaining)
