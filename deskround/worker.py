"""A Celery worker for one queue. `serve` starts it as `python -m deskround.worker PARENT_PID QUEUE`."""

import os
import signal
import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path

import django
import psutil
from celery import signals
from celery.exceptions import SecurityWarning

from analytics.errors import InputError

NICENESS = 10
IDLE_SECONDS = 120
PARENT_CHECK_SECONDS = 0.25
LEASES_FOR_A_FRAME = 3
HEAVY_LIBRARIES = {"torch", "openvino"}


def exit_with(parent_pid: int) -> None:
    # It polls. On Windows, a thread that waits on a piped standard input hangs NumPy's import.
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_CHECK_SECONDS)
    os._exit(0)


def work_alone(queue: str, alive_file: Path | None) -> None:
    """With no `serve` as its parent."""
    from classroom.jobs.sweeper import release
    from classroom.pipeline import QUEUES

    if queue not in QUEUES:
        raise InputError(f"There is no queue {queue}. The queues are: {', '.join(QUEUES)}.")

    def hand_back() -> None:
        try:
            release(os.getpid())
        finally:
            os._exit(0)

    @signals.worker_ready.connect(weak=False)
    def stop_at_once(**_: object) -> None:
        # Celery would wait for the video to finish. In a thread, since the job may be in a transaction.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: threading.Thread(target=hand_back).start())
        print(f"Working on the {queue} queue. Ctrl-C stops it.", flush=True)

    work(queue, alive_file)


def work(queue: str, alive_file: Path | None = None) -> None:
    from django.conf import settings
    from django.db import connection

    from classroom.jobs.leases import worker_name
    from classroom.jobs.sweeper import recover_from
    from classroom.pipeline import QUICK_QUEUE
    from deskround.celery import app
    from deskround.presence import present
    from reid.video.stalls import end_process_after

    # A container that is started again has the name of the one that died.
    recover_from([worker_name()])
    # The database may have been restarted since the last job.
    signals.task_prerun.connect(lambda **_: connection.close(), weak=False)

    if os.name == "posix":
        # The heartbeat would go on, and the queue would wait for ever.
        end_process_after(LEASES_FOR_A_FRAME * settings.LEASE_SECONDS)
    if queue != QUICK_QUEUE and os.name == "posix":
        # Models take every core that they can get, and pages must still answer.
        os.nice(max(NICENESS - os.nice(0), 0))
        _shed_models_when_idle()
    # As root, Celery advises a flag that `serve` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    worker = app.Worker(
        queues=[queue],
        hostname=f"{queue}@%h",
        pool="solo",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    with present(queue, alive_file):
        worker.start()


def _shed_models_when_idle() -> None:
    """Their libraries never give memory back, so the worker starts afresh, as the same process."""
    busy, ended_at = threading.Lock(), time.monotonic()

    @signals.task_prerun.connect(weak=False)
    def begin(**_: object) -> None:
        busy.acquire()

    @signals.task_postrun.connect(weak=False)
    def end(**_: object) -> None:
        nonlocal ended_at
        ended_at = time.monotonic()
        busy.release()

    def watch() -> None:
        # Were a library there from the start, a fresh worker would be no lighter.
        heavy = HEAVY_LIBRARIES - sys.modules.keys()
        while True:
            time.sleep(IDLE_SECONDS / 4)
            with busy:
                if time.monotonic() - ended_at > IDLE_SECONDS and any(name in sys.modules for name in heavy):
                    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])

    @signals.worker_ready.connect(weak=False)
    def start_watching(**_: object) -> None:
        threading.Thread(target=watch, daemon=True).start()


if __name__ == "__main__":
    threading.Thread(target=exit_with, args=[int(sys.argv[1])], daemon=True).start()
    django.setup()
    work(sys.argv[2])
