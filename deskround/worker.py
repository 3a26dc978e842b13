"""A Celery worker for one queue, as `serve` starts it: `python -m deskround.worker QUEUE`."""

import os
import sys
import threading
import warnings

import django
from celery.exceptions import SecurityWarning


def exit_with_parent() -> None:
    # The parent holds our standard input open, so this returns however the parent ends.
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main(queue: str) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    django.setup()
    from classroom.jobs.models import VIDEO_QUEUE
    from deskround.celery import app

    if queue == VIDEO_QUEUE and hasattr(os, "nice"):
        # A video takes every core that it can get, and pages must still answer.
        os.nice(10)
    # As root, Celery advises a flag that `serve` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(
        queues=[queue],
        hostname=f"{queue}@%h",
        pool="solo",
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


if __name__ == "__main__":
    main(sys.argv[1])
