"""The housekeeping: lost jobs, the end of erasures, and retention. `serve` does it in a thread."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from django.core.management import call_command
from django.db import connection

from classroom.core.storage import area
from classroom.core.wiping import empty_database_log
from classroom.inputs.sources.purging import retry_stopped_purges
from classroom.inputs.sources.uploads import discard_abandoned
from classroom.jobs.sweeper import forget_lost_workers, sweep
from classroom.models.doomed_files import delete_doomed_files
from classroom.models.jobs import SCHEDULER
from classroom.models.ledger import write_notes
from classroom.models.repeats import forget_old_submissions
from classroom.privacy.erasure.retention import enforce_retention
from classroom.privacy.erasure.services import finish_erasures
from deskround.celery import prune_broker
from deskround.presence import present

ROUND_SECONDS = 2
TIDY_SECONDS = 600

Chore = Callable[[], object]
EVERY_ROUND: list[Chore] = [sweep, write_notes, delete_doomed_files, finish_erasures]
NOW_AND_THEN: list[Chore] = [
    prune_broker,
    discard_abandoned,
    enforce_retention,
    retry_stopped_purges,
    forget_lost_workers,
    forget_old_submissions,
    lambda: area("default").discard_abandoned_parts(),
    lambda: area("models").discard_abandoned_parts(),
    partial(call_command, "clearsessions"),
    empty_database_log,
]

logger = logging.getLogger(__name__)


def keep_house(
    stopping: threading.Event, *, also: Chore | None = None, alive_file: Path | None = None
) -> None:
    next_tidy = time.monotonic()
    with present(SCHEDULER, alive_file):
        while not stopping.wait(ROUND_SECONDS):
            chores = [also, *EVERY_ROUND] if also else EVERY_ROUND
            if time.monotonic() >= next_tidy:
                next_tidy, chores = time.monotonic() + TIDY_SECONDS, [*chores, *NOW_AND_THEN]
            for chore in chores:
                try:
                    chore()
                except Exception:
                    logger.exception("Housekeeping failed, and will be tried again")
                    connection.close()
