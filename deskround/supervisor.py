"""Keeps a worker running for each queue, and the scheduler, for as long as the site is served."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from classroom.jobs.sweeper import release
from classroom.models.jobs import ACTIVE, Job
from classroom.pipeline import QUEUES, QUICK_QUEUE, RESEARCH_QUEUE
from deskround.scheduler import keep_house

logger = logging.getLogger(__name__)


@contextmanager
def workers_running(video_python: str | None = sys.executable) -> Iterator[None]:
    """`video_python` runs the queues that use models. With None, they are left to `deskround worker`."""
    pythons = {queue: sys.executable if queue == QUICK_QUEUE else video_python for queue in QUEUES}
    arguments = ["-P", "-m", "deskround.worker", str(os.getpid())]
    commands = {queue: [python, *arguments, queue] for queue, python in pythons.items() if python}
    workers = {queue: _start_worker(command) for queue, command in commands.items() if _is_needed(queue)}
    stopping = threading.Event()
    chores = {"also": lambda: _start_missing(commands, workers)}
    keeper = threading.Thread(target=keep_house, args=[stopping], kwargs=chores, daemon=True)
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
        for pid in [os.getpid(), *(worker.pid for worker in workers.values())]:
            release(pid)


def _is_needed(queue: str) -> bool:
    """Most schools never train a model, and need not pay the memory of a worker for it."""
    return queue != RESEARCH_QUEUE or Job.objects.filter(queue=queue, state__in=ACTIVE).exists()


def _start_worker(command: list[str]) -> "subprocess.Popen[bytes]":
    # In a group of its own, so that Ctrl-C reaches this process alone. Not a session: Linux shares the
    # cores equally between sessions, however nice a worker is.
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0)


def _start_missing(commands: dict[str, list[str]], workers: dict[str, "subprocess.Popen[bytes]"]) -> None:
    for queue, command in commands.items():
        worker = workers.get(queue)
        if worker and worker.poll() is None:
            continue
        if worker:
            logger.warning("The %s worker stopped with status %s; starting another", queue, worker.returncode)
        if worker or _is_needed(queue):
            # Its Python may be gone for a while.
            with suppress(OSError):
                workers[queue] = _start_worker(command)
