"""The Celery app, and the upkeep of its embedded broker."""

import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings

from classroom.pipeline import QUEUES

app = Celery("deskround", include=["classroom.jobs.runner"], fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


def has_embedded_broker() -> bool:
    return settings.CELERY_BROKER_URL.startswith("sqla+")


if has_embedded_broker():
    from kombu.transport import sqlalchemy

    # As a transport option, this would be passed on to SQLAlchemy, which rejects it.
    sqlalchemy.Transport.polling_interval = 0.2


def create_broker() -> None:
    """Before the workers start, which would otherwise race each other to make the tables."""
    if has_embedded_broker():
        with app.connection_for_write() as connection:
            for queue in QUEUES:
                connection.default_channel.queue_declare(queue)


def prune_broker() -> None:
    """The embedded transport hides a delivered message, but never deletes it."""
    if has_embedded_broker():
        with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
