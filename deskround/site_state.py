"""Whether the database and the storage are fit to be served by this version."""

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from analytics.errors import InputError
from classroom.backups.restoring import is_half_restored
from classroom.storage import area
from deskround.celery import create_broker


def migrate() -> None:
    _refuse_half_restored()
    loader = MigrationExecutor(connection).loader
    if loader.applied_migrations.keys() - loader.graph.nodes.keys():
        raise InputError("This site was last served by a newer version of Deskround. Install that one.")
    if not loader.applied_migrations and (any(area("default").names()) or any(area("models").names())):
        # The housekeeping would delete what no row claims.
        raise InputError(
            "The database is empty, but the storage holds a site's files. Check DESKROUND_DATABASE_URL. To "
            "move a site to another database, use `deskround backup` and `deskround restore`."
        )
    call_command("migrate", verbosity=0)
    create_broker()


def check_ready() -> None:
    _refuse_half_restored()
    check_migrated()


def check_migrated() -> None:
    loader = MigrationExecutor(connection).loader
    if loader.applied_migrations.keys() != loader.graph.nodes.keys():
        raise InputError(
            "This site has not been served by this version yet. Start this version's `serve` or `web` first."
        )


def _refuse_half_restored() -> None:
    if is_half_restored():
        raise InputError("A restore of this site was interrupted. Run `deskround restore` again.")
