"""Rows without their file, and files without a row."""

import datetime
from collections.abc import Iterator
from contextlib import suppress

from django.apps import apps
from django.utils import timezone

from classroom.core.storage import area
from classroom.inputs.sources.services import stored_name
from classroom.models.accounts import User
from classroom.models.doomed_files import DoomedFile
from classroom.models.jobs import Worker
from classroom.models.sources import Upload
from classroom.privacy.backups.stored_files import model_keys, referenced_files
from deskround.doctor.findings import Finding, fault, ok

# A newer file may be about to get its row.
SETTLED = datetime.timedelta(hours=1)
MOST_SHOWN = 5


def check_files(delete_orphans: bool) -> Iterator[Finding]:
    # Rows are read on both sides of the listing, so that work under way is not taken for a fault.
    before, stored = set(referenced_files(apps)), set(area().names())
    after = set(referenced_files(apps))
    missing = [f"{name} ({model} {pk})" for name, model, pk in before & after if name not in stored]
    missing += [f"the model {key}" for key in model_keys(apps) if not any(area("models").names(key))]
    expected = {
        *(name for name, _model, _pk in before | after),
        *DoomedFile.objects.values_list("name", flat=True),
        *map(stored_name, Upload.objects.filter(source=None).values_list("pk", flat=True)),
    }
    orphans, settled_by, is_running = [], timezone.now() - SETTLED, Worker.objects.alive().exists()
    for name in stored - expected:
        with suppress(FileNotFoundError):
            if not is_running or area().get_modified_time(name) < settled_by:
                orphans.append(name)

    if missing:
        yield fault(
            f"Missing: {_some(missing)}.",
            "Check that every host has the same storage settings. Copy them back from a backup's files/ or "
            "models/, or delete each upload on its lesson's page and upload it again.",
        )
    # With files missing too, or no user, the database may be the wrong one, and the files another site's.
    if orphans and delete_orphans and not missing and User.objects.exists():
        for name in orphans:
            area().delete(name)
        yield ok(f"Deleted the orphans: {_some(orphans)}.")
    elif orphans:
        yield fault(
            f"Orphaned, so that no erasure reaches them: {_some(orphans)}.",
            "Check that this is the site's database. Once no file is missing, run "
            "`deskround doctor --delete-orphans`.",
        )
    elif not missing:
        yield ok(f"All {len(after):,} are there, and none is orphaned.")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_SHOWN:,} more" if len(names) > MOST_SHOWN else ""
    return ", ".join(sorted(names)[:MOST_SHOWN]) + more
