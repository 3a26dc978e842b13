"""Keeps a worker running for each queue, and does the housekeeping, for as long as the site is served."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.management import call_command
from django.db import connection

from classroom.erasure.purging import retry_stopped_purges
from classroom.erasure.retention import enforce_retention
from classroom.erasure.services import empty_database_log, finish_erasures
from classroom.jobs.models import ACTIVE, QUICK_QUEUE, RESEARCH_QUEUE, Job
from classroom.jobs.sweeper import release, sweep
from classroom.sources.uploads import discard_abandoned
from classroom.videos.files import discard_abandoned_drafts
from deskround.celery import QUEUES, create_broker, prune_broker

ROUND_SECONDS = 2
TIDY_SECONDS = 600

logger = logging.getLogger(__name__)


@contextmanager
def workers_running(video_python: str | None = sys.executable) -> Iterator[None]:
    """`video_python` runs the queues that use models. With None, they are left to `deskround worker`."""
    create_broker()
    pythons = {queue: sys.executable if queue == QUICK_QUEUE else video_python for queue in QUEUES}
    commands = {
        queue: [python, "-P", "-m", "deskround.worker", queue] for queue, python in pythons.items() if python
    }
    workers = {queue: _start_worker(command) for queue, command in commands.items() if _is_needed(queue)}
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_house, args=(commands, workers, stopping), daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()
        # Jobs survive a kill, so nobody need wait for a video to finish.
        for worker in workers.values():
            worker.kill()
            worker.wait()
            release(worker.pid)


def _is_needed(queue: str) -> bool:
    """Most schools never train a model, and need not pay the memory of a worker for it."""
    return queue != RESEARCH_QUEUE or Job.objects.filter(queue=queue, state__in=ACTIVE).exists()


def _start_worker(command: list[str]) -> "subprocess.Popen[bytes]":
    # In a session of its own, so that Ctrl-C reaches this process alone.
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)


def _keep_house(
    commands: dict[str, list[str]], workers: dict[str, "subprocess.Popen[bytes]"], stopping: threading.Event
) -> None:
    next_tidy = time.monotonic()
    while not stopping.wait(ROUND_SECONDS):
        try:
            for queue, command in commands.items():
                worker = workers.get(queue)
                if worker and worker.poll() is None:
                    continue
                if worker:
                    logger.warning(
                        "The %s worker stopped with status %s; starting another", queue, worker.returncode
                    )
                if worker or _is_needed(queue):
                    # Its Python may be gone for a while, and erasures must not wait for it.
                    with suppress(OSError):
                        workers[queue] = _start_worker(command)
            sweep()
            finish_erasures()
            if time.monotonic() >= next_tidy:
                next_tidy = time.monotonic() + TIDY_SECONDS
                prune_broker()
                discard_abandoned()
                discard_abandoned_drafts()
                enforce_retention()
                retry_stopped_purges()
                call_command("clearsessions")
                empty_database_log()
        except Exception:
            logger.exception("Housekeeping failed, and will be tried again")
            connection.close()
