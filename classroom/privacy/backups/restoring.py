"""Loads a backup, brings it up to this version, and repeats what the ledger has noted since."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from django.core.files import File
from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from analytics.errors import InputError
from classroom.core.faults import is_outage
from classroom.core.storage import AREA_FOLDERS, FolderStorage, SiteStorage, area
from classroom.core.wiping import wipe_free_space
from classroom.jobs.queue import requeue
from classroom.jobs.sweeper import dead_on_this_host
from classroom.models import ledger
from classroom.models.accounts import User
from classroom.models.jobs import ACTIVE, Job, Worker
from classroom.privacy.backups import markers, rows
from classroom.privacy.backups.manifest import NEWER, Manifest, is_intact
from classroom.privacy.backups.repeating import Repeated, repeat


@dataclass(frozen=True)
class Restored:
    made_at: datetime.datetime
    repeated: Repeated
    ledgers: list[str]


def restore_site(folder: Path, *, replace: bool, ledgers: Iterable[Path], needs_ledger: bool) -> Restored:
    """Nothing is changed until the backup has proved whole."""
    manifest = Manifest.read(folder)
    if (apps := rows.models_at(manifest.migration)) is None:
        raise InputError(NEWER)
    replace = replace or (markers.is_half_restored() and area("erasures").exists(markers.REPLACING))
    _check_target(replace or markers.is_half_restored())
    later = _later_ledgers(manifest, ledgers)
    if needs_ledger and not later:
        raise InputError(
            "No record was found of who has withdrawn since this backup, so their data would come back. Give "
            "the site's last data folder, or a newer backup, with --erasures. If both are lost, add "
            "--no-later-erasures and record those withdrawals again by hand."
        )
    for name, digest in manifest.digests.items():
        if not is_intact(folder / name, digest):
            raise InputError(
                f"The backup is damaged: {name} is missing or has changed. Nothing was restored."
            )
    notes = _notes([FolderStorage(folder / "erasures"), *later.values()])

    try:
        markers.mark(markers.RESTORING)
        if replace:
            markers.mark(markers.REPLACING)
        # Before the backup's marker is here, which a second try would take to vouch for them.
        for name, content in notes.items():
            ledger.write(name, content)
        rows.empty_tables()
        call_command("migrate", rows.APP, manifest.migration, verbosity=0)
        last_ids = rows.load(apps, folder / manifest.rows)
        ledger.write(*ledger.Restore(manifest.made_at, last_ids).as_file())
        _copy_files(folder, manifest, replace)
        call_command("migrate", verbosity=0)
        Job.objects.exclude(parent=None).delete()
        requeue(Job.objects.filter(state__in=ACTIVE))
        made_at = datetime.datetime.fromisoformat(manifest.made_at)
        repeated = repeat(map(ledger.parse, notes.values()), made_at)
    except OSError as error:
        if is_outage(error):
            raise
        raise InputError(f"The restore stopped: {error.strerror}. Mend that, and run it again.") from None
    if replace:
        wipe_free_space(timezone.now())
    area("erasures").delete(markers.REPLACING)
    area("erasures").delete(markers.RESTORING)
    return Restored(timezone.localtime(made_at), repeated, [*later])


def _check_target(may_replace: bool) -> None:
    tables = connection.introspection.table_names()
    if not may_replace and User._meta.db_table in tables and User.objects.exists():
        raise InputError("A site is here already. Restore into a new place, or add --replace to discard it.")
    if Worker._meta.db_table in tables and (
        running := Worker.objects.alive().exclude(name__in=dead_on_this_host()).first()
    ):
        raise InputError(f"The site is still running, as {running.name} for one. Stop all of it first.")


def _later_ledgers(manifest: Manifest, given: Iterable[Path]) -> dict[str, SiteStorage]:
    def is_later(erasures: SiteStorage) -> bool:
        return markers.knows_backup(erasures, manifest.id, manifest.made_at)

    found: dict[str, SiteStorage] = {}
    for path in given:
        found[str(path)] = FolderStorage(path / "erasures" if (path / "erasures").is_dir() else path)
        if not is_later(found[str(path)]):
            raise InputError(f"{path} is of another site, or is older than this backup.")
    found["this site's storage"] = area("erasures")
    if manifest.ledger_folder:
        found[manifest.ledger_folder] = FolderStorage(manifest.ledger_folder)
    return {place: erasures for place, erasures in found.items() if is_later(erasures)}


def _notes(ledgers: list[SiteStorage]) -> dict[str, str]:
    """The content of each, by its file's name."""
    notes, damaged = {}, set()
    for each in ledgers:
        for name in (name for name in each.names() if name.endswith(".json")):
            try:
                ledger.parse(content := ledger.read(each, name))
                notes[name] = content
            except ValueError:
                damaged.add(name)
    if name := min(damaged - notes.keys(), default=""):
        raise InputError(
            f"The note {name} among the erasures is damaged. Move it away, restore, and repeat by hand what "
            "was withdrawn, closed or deleted on the day in its name."
        )
    return notes


def _copy_files(folder: Path, manifest: Manifest, replace: bool) -> None:
    for alias, prefix in AREA_FOLDERS.items():
        names = {name.partition("/")[2] for name in manifest.digests if name.startswith(f"{prefix}/")}
        if replace and alias != "erasures":
            for name in set(area(alias).names()) - names:
                area(alias).delete(name)
        for name in names:
            area(alias).delete(name)
            with (folder / prefix / name).open("rb") as content:
                area(alias).save(name, File(content))
