"""The database, the broker, the storage, the sign-in provider and the workers."""

import uuid
from collections.abc import Iterator
from importlib.metadata import version

from authlib.integrations.base_client.errors import MismatchingIssuerError
from django.conf import settings
from django.core.files.base import ContentFile
from django.db import connection

from analytics.errors import InputError
from classroom.core.storage import area, is_remote
from classroom.jobs.overview import queue_states
from classroom.models.jobs import SCHEDULER, Job, State, Worker
from classroom.privacy.backups.markers import is_half_restored
from classroom.school.accounts import oidc
from deskround.celery import app, has_embedded_broker
from deskround.data_folder import DATABASE_FILE
from deskround.doctor.findings import Finding, fault, ok, warning
from deskround.site_state import check_migrated
from reid.video.remote import Unreachable

LARGE_SQLITE_BYTES = 2 * 10**9
PROBE = b"probe"


def check_database() -> Iterator[Finding]:
    file, is_sqlite = settings.DATA_FOLDER / DATABASE_FILE, connection.vendor == "sqlite"
    try:
        check_migrated()
    except InputError as error:
        yield fault("Its tables are not this version's.", str(error))
        return
    if is_sqlite:
        with connection.cursor() as cursor:
            if cursor.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                yield fault(f"{file} is damaged.", "Move it away, and run `deskround restore`.")
                return
    yield ok(f"{connection.display_name} answers, and is up to date.")
    if is_sqlite and file.stat().st_size > LARGE_SQLITE_BYTES:
        yield warning(
            "It is over 2 GB, so an erasure holds up other work.", "Move to PostgreSQL (docs/backups.md)."
        )
    if not is_sqlite and file.exists():
        yield warning(
            f"{file} is left over, and no erasure reaches it.", "Delete it once the move has worked."
        )


def check_broker() -> Iterator[Finding]:
    with app.connection_for_write() as broker:
        broker.connect()
    yield ok(
        "The embedded one, for workers that share this folder." if has_embedded_broker() else "Redis answers."
    )


def check_storage() -> Iterator[Finding]:
    yield _probe_storage()
    if is_half_restored():
        yield fault("A restore was interrupted.", "Run `deskround restore` again.")
    if area().keeps_deleted_files():
        yield fault(
            "The bucket keeps old versions, so nothing is really erased.", "Move to one without versioning."
        )
    if is_remote() and any((settings.DATA_FOLDER / "files").iterdir()):
        yield warning(
            f"{settings.DATA_FOLDER / 'files'} is left over, and no erasure reaches it.",
            "Delete what it holds once the move has worked.",
        )


def _probe_storage() -> Finding:
    name = area().save(f"probe-{uuid.uuid4()}", ContentFile(PROBE))
    try:
        # As videos are read: from a bucket, that is through a signed link.
        with area().seekable(name).open("rb") as stored:
            is_whole = stored.read() == PROBE
    except Unreachable as error:
        return fault(
            f"The bucket can be written to, but not read through a signed link ({error}), so videos fail.",
            "Check that DESKROUND_S3_REGION is the bucket's, that the key may read, and this host's clock.",
        )
    finally:
        area().delete(name)
    if not is_whole:
        return fault("A file came back changed.", "Check the disk, or any proxy in front of the bucket.")
    return ok(f"The {'bucket' if is_remote() else 'folder'} can be written to and read.")


def check_sign_in() -> Iterator[Finding]:
    if settings.OIDC_ISSUER:
        try:
            yield ok(f"{oidc.provider().load_server_metadata()['issuer']} answers.")
        except MismatchingIssuerError:
            yield fault(
                f"The provider at {settings.OIDC_ISSUER} calls itself by another address.",
                "Set DESKROUND_OIDC_ISSUER to its issuer. Microsoft's needs the tenant ID, and not common.",
            )


def check_workers() -> Iterator[Finding]:
    workers = list(Worker.objects.alive())
    if not workers:
        yield warning(
            "None is running.", "Start `deskround serve`, or the scheduler and a worker for each queue."
        )
        return
    yield ok(", ".join(f"{worker.queue} as {worker.name}" for worker in workers))
    if all(worker.queue != SCHEDULER for worker in workers):
        yield fault("No scheduler is running, so no erasure ends.", "Start `deskround scheduler`.")
    for queue in queue_states():
        if queue.is_unserved:
            yield fault(
                f"Jobs wait in {queue.name}, which has no worker.", f"Start `deskround worker {queue.name}`."
            )
    for worker in workers:
        if worker.version != version("deskround"):
            yield fault(f"{worker.name} runs version {worker.version}.", "Run one version everywhere.")
    if failed := Job.objects.filter(state=State.FAILED, is_server_fault=True).count():
        yield warning(
            f"Jobs that failed on the server's side: {failed}.", "An admin can retry them under Server."
        )
