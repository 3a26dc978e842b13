"""Gets work going again after a lost worker or a lost message."""

import datetime

import psutil
from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.jobs.attempt import worker_name
from classroom.jobs.models import Job, State
from classroom.jobs.queue import requeue, send

MOST_CRASHES = 3
RESEND_AFTER = datetime.timedelta(seconds=15)


def sweep() -> None:
    _recover_abandoned()
    _resend_waiting()


def release(pid: int) -> None:
    """Hand back the jobs of a worker on this host that was stopped on purpose."""
    requeue(Job.objects.filter(state=State.RUNNING, worker=worker_name(pid)))


def _recover_abandoned() -> None:
    running = Job.objects.filter(state=State.RUNNING)
    # A worker on this host that is gone need not be waited for until its lease runs out.
    local = running.filter(worker__startswith=worker_name("")).values_list("worker", flat=True)
    dead = [worker for worker in local if not psutil.pid_exists(int(worker.rpartition(":")[2]))]
    abandoned = running.filter(Q(lease_until__lt=timezone.now()) | Q(worker__in=dead))
    if not abandoned.exists():
        return
    with transaction.atomic():
        abandoned.filter(crashes__gte=MOST_CRASHES - 1).update(
            state=State.FAILED,
            step="",
            seconds_left=None,
            error=_(
                "The worker stopped several times at the same place. The server may be short of memory, "
                "or the file may be damaged. Save the file again and upload that, or try again."
            ),
        )
        requeue(abandoned, crashes=F("crashes") + 1)


def _resend_waiting() -> None:
    # Behind a running job, waiting is normal, and sending again would only pile up messages.
    busy_queues = Job.objects.filter(state=State.RUNNING).values("queue")
    now = timezone.now()
    waiting = Job.objects.filter(state=State.QUEUED, sent_at__lt=now - RESEND_AFTER)
    overdue = list(waiting.exclude(queue__in=busy_queues))
    if overdue:
        Job.objects.filter(pk__in=[job.pk for job in overdue]).update(sent_at=now)
        send(overdue)
