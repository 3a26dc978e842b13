"""Runs an attempt's work, and gives every way in which it can end its due."""

import logging
import shutil
from collections.abc import Callable
from contextlib import suppress

from django.db import DatabaseError, connection
from django.utils.translation import gettext as _

from analytics.errors import InputError
from classroom.core.faults import is_disk_full, is_outage
from classroom.jobs.attempt import Attempt, ConsentChanged, Superseded
from classroom.jobs.cause import for_consent_of
from classroom.jobs.files import delete_leftovers
from classroom.jobs.scratch import scratch_folder
from reid.errors import ModelError, ReidError
from reid.video.remote import Unreachable

logger = logging.getLogger(__name__)


def carry_out(attempt: Attempt, work: Callable[[Attempt], None]) -> None:
    try:
        try:
            with attempt.heartbeat(), for_consent_of(attempt.whole.for_consent_of):
                work(attempt)
        finally:
            # First, since a full disk may have no room even for the word "failed".
            shutil.rmtree(scratch_folder(attempt.tag), ignore_errors=True)
        return
    except Superseded:
        if attempt.job.parent_id:
            attempt.hand_back()  # It may be its parent's attempt that has ended.
    except ConsentChanged:
        attempt.start_again()
    except (InputError, ReidError) as error:
        attempt.fail(str(error), is_server_fault=isinstance(error, ModelError))
    except Exception as error:
        if is_outage(error) and not is_disk_full(error) and not _was_pulled_away(attempt, error):
            # Its lease runs out, which gives the server time to come back, and the sweeper queues it again.
            logger.warning("Job %s lost the database or the storage", attempt.job.pk, exc_info=True)
            connection.close()
            return
        # Deleting a lesson or a file pulls it from under its job, which is no fault.
        if attempt.holds_job():
            logger.exception("Job %s failed", attempt.job.pk)
            attempt.fail(_explain(error), is_server_fault=True)
    delete_leftovers([attempt.whole])


def _was_pulled_away(attempt: Attempt, error: Exception) -> bool:
    """To a reader in the midst of a video, a bucket that has deleted it is like one that is down."""
    with suppress(DatabaseError):
        return isinstance(error, Unreachable) and not attempt.holds_job()
    return False


def _explain(error: Exception) -> str:
    if is_disk_full(error):
        return _("The server's disk is full. Free some space, then try again.")
    if isinstance(error, FileNotFoundError):
        return _("A stored file is missing. Ask whoever runs Deskround to run `deskround doctor`.")
    if isinstance(error, MemoryError):
        return _("The server ran out of memory. Close other programs on it, then try again.")
    return (
        _(
            "Something unexpected went wrong (%s). Try again. If it fails again, ask whoever runs "
            "Deskround to look at the server's log."
        )
        % type(error).__name__
    )
