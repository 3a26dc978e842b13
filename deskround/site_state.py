"""Whether the database and the storage are fit to be served by this version."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analytics.errors import InputError
from classroom.core.storage import area
from classroom.privacy.backups.manifest import SERVED_BY_NEWER
from classroom.privacy.backups.markers import refuse_half_restored
from deskround.celery import create_broker


def migrate() -> None:
    refuse_half_restored()
    loader = MigrationExecutor(connection).loader
    if loader.applied_migrations.keys() - loader.graph.nodes.keys():
        raise InputError(SERVED_BY_NEWER)
    if not loader.applied_migrations and (any(area("default").names()) or any(area("models").names())):
        # The housekeeping would delete what no row claims.
        raise InputError(
            "The database is empty, but the storage holds a site's files. Check DESKROUND_DATABASE_URL. To "
            "move a site to another database, use `deskround backup` and `deskround restore`."
        )
    call_command("migrate", verbosity=0)
    create_broker()


def check_ready() -> None:
    refuse_half_restored()
    check_migrated()


def check_migrated() -> None:
    loader = MigrationExecutor(connection).loader
    if loader.applied_migrations.keys() != loader.graph.nodes.keys():
        raise InputError(
            "This site has not been served by this version yet. Start this version's `serve` or `web` first."
        )
