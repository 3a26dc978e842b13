"""The queues at a glance."""

import datetime
from dataclasses import dataclass

from django.db.models import Count, Min, Q

from classroom.models.jobs import ACTIVE, Job, State, Worker
from classroom.pipeline import QUEUES


@dataclass(frozen=True)
class QueueState:
    name: str
    workers: int
    running: int
    waiting: int
    waiting_since: datetime.datetime | None

    @property
    def is_unserved(self) -> bool:
        return bool(self.waiting and not self.workers)


def queue_states() -> list[QueueState]:
    active, is_waiting = Job.objects.filter(state__in=ACTIVE, parent=None), Q(state=State.QUEUED)
    return [
        QueueState(
            name,
            Worker.objects.alive().filter(queue=name).count(),
            **active.filter(queue=name).aggregate(
                running=Count("pk", filter=~is_waiting),
                waiting=Count("pk", filter=is_waiting),
                waiting_since=Min("changed_at", filter=is_waiting),
            ),
        )
        for name in QUEUES
    ]
