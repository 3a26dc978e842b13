"""Gets work going again after a lost worker or a lost message."""

import datetime

import psutil
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _

from classroom.jobs.files import delete_leftovers
from classroom.jobs.leases import worker_name
from classroom.jobs.queue import requeue, send, stop
from classroom.models.jobs import Job, State, Worker

MOST_CRASHES = 3
RESEND_AFTER = datetime.timedelta(seconds=15)
MOST_RESENT = 100
KEEP_LOST_WORKERS = datetime.timedelta(days=1)


def sweep() -> None:
    recover_from(dead_on_this_host())
    _recover(Job.objects.filter(state=State.RUNNING, lease_until__lt=Now()))
    _resend_waiting()


def recover_from(workers: list[str]) -> None:
    """These are known to have died, so their leases need not be waited for."""
    if workers:
        _recover(Job.objects.filter(state=State.RUNNING, worker__in=workers))
        Worker.objects.filter(name__in=workers).delete()


@transaction.atomic
def release(pid: int) -> None:
    """Hand back the jobs of a worker on this host that was stopped on purpose."""
    jobs = Job.objects.filter(state=State.RUNNING, worker=worker_name(pid))
    held = list(jobs.select_related("parent"))
    requeue(jobs)
    delete_leftovers(held)
    Worker.objects.filter(name=worker_name(pid)).delete()


def forget_lost_workers() -> None:
    Worker.objects.filter(lease_until__lt=Now() - KEEP_LOST_WORKERS).delete()


def dead_on_this_host() -> list[str]:
    running = Job.objects.filter(state=State.RUNNING).values_list("worker", flat=True)
    names, here = {*running, *Worker.objects.values_list("name", flat=True)}, worker_name("")
    return [name for name in names if name.startswith(here) and not psutil.pid_exists(int(name[len(here) :]))]


def _recover(abandoned: QuerySet[Job]) -> None:
    if not abandoned.exists():
        return
    with transaction.atomic():
        lost = list(abandoned.select_related("parent"))
        jobs = Job.objects.filter(pk__in=[job.pk for job in lost], state=State.RUNNING)
        hopeless = jobs.filter(is_hosting=False, crashes__gte=MOST_CRASHES - 1)
        stop(
            Job.objects.filter(Q(pk__in=hopeless) | Q(pk__in=hopeless.values("parent"))),
            State.FAILED,
            _(
                "The worker stopped several times at the same place. The file may be damaged, or the server "
                "short of memory or cut off from its database or storage. Try again, or save the file again "
                "and upload that."
            ),
            is_server_fault=True,
        )
        requeue(jobs.filter(is_hosting=True))
        requeue(jobs, crashes=F("crashes") + 1)
        delete_leftovers(lost)


def _resend_waiting() -> None:
    # Where no worker is idle, waiting is normal, and sending again would only pile up messages.
    busy = Job.objects.filter(state=State.RUNNING, lease_until__gte=Now()).values("worker")
    idle_queues = Worker.objects.alive().exclude(name__in=busy).values("queue")
    now = timezone.now()
    waiting = Job.objects.filter(state=State.QUEUED, sent_at__lt=now - RESEND_AFTER, queue__in=idle_queues)
    if overdue := list(waiting.order_by("sent_at")[:MOST_RESENT]):
        Job.objects.filter(pk__in=[job.pk for job in overdue]).update(sent_at=now)
        send(overdue)
