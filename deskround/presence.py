"""A worker's or the scheduler's row on the admins' page, kept fresh for as long as it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from classroom.jobs.leases import new_lease, renewing, worker_name
from classroom.models.jobs import Worker
from classroom.privacy.hosts import tidy_this_host


@contextmanager
def present(queue: str, alive_file: Path | None = None) -> Iterator[None]:
    """`alive_file` is touched at each heartbeat that reaches the database."""
    name, details = worker_name(), {"queue": queue, "version": version("deskround")}

    def beat() -> None:
        row = Worker.objects.filter(name=name)
        if not row.update(lease_until=new_lease(), **details):
            Worker.objects.create(name=name, lease_until=new_lease(), **details)
        if alive_file:
            alive_file.touch()
        tidy_this_host()

    with renewing(beat, at_once=True):
        yield
