"""A process's word that it is still there, by the database's clock, since hosts' clocks differ."""

import datetime
import itertools
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from django.db.models import Expression
from django.db.models.functions import Now

RENEWALS_A_LEASE = 9

logger = logging.getLogger(__name__)


def worker_name(pid: int | str | None = None) -> str:
    return f"{socket.gethostname()}:{os.getpid() if pid is None else pid}"


def new_lease() -> Expression:
    return Now() + datetime.timedelta(seconds=settings.LEASE_SECONDS)


@contextmanager
def renewing(renew: Callable[[], object], *, at_once: bool = False) -> Iterator[None]:
    ended = threading.Event()

    def repeat() -> None:
        pause = settings.LEASE_SECONDS / RENEWALS_A_LEASE
        for seconds in itertools.chain([0] * at_once, itertools.repeat(pause)):
            if ended.wait(seconds):
                return
            try:
                renew()
            except Exception as error:
                logger.warning("A heartbeat was missed (%s)", type(error).__name__)
            finally:
                connection.close()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
