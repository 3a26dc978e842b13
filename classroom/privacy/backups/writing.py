"""Copies a running site. A row's files never change, so only one that is deleted meanwhile needs care."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.utils import timezone
from filelock import FileLock, Timeout

from analytics.errors import InputError
from classroom.core.faults import is_outage
from classroom.core.storage import AREA_FOLDERS, Area, area, copy_out, is_remote
from classroom.models import ledger
from classroom.privacy.backups import markers, rows
from classroom.privacy.backups.manifest import MANIFEST, SERVED_BY_NEWER, Manifest, is_intact, seal
from classroom.privacy.backups.stored_files import model_keys, referenced_files
from reid.models.conventions import CARD

ID_FILE, LOCK_FILE = "backup-id", "backup.lock"
MOST_TRIES = 20

Stored = tuple[Area, str]


@dataclass(frozen=True)
class Made:
    rows: int
    files: int
    missing: set[Stored]


def back_up(folder: Path) -> Made:
    markers.refuse_half_restored()
    migration = rows.applied_migration()
    apps = rows.models_at(migration) if migration else None
    if migration and not apps:
        raise InputError(SERVED_BY_NEWER)
    # An empty backup would take the place of a good one.
    if not (migration and apps and apps.get_model(rows.APP, "User").objects.exists()):
        raise InputError("The database holds no site, so there is nothing to back up.")
    try:
        backup_id = _claim(folder)
        with FileLock(folder / LOCK_FILE, timeout=0):
            return _write(folder, backup_id, migration, apps)
    except Timeout:
        raise InputError(f"Another backup is being made in {folder}.") from None
    except OSError as error:
        if is_outage(error):
            raise
        raise InputError(
            f"The backup could not be made: {error.strerror}. An earlier one in {folder} is still whole."
        ) from None


def _claim(folder: Path) -> str:
    """Its id. Nothing is overwritten but an earlier backup of this very site."""
    if folder.is_relative_to(settings.DATA_FOLDER):
        raise InputError("Keep the backup outside the site's data folder, and on another disk if you can.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / ID_FILE).exists():
        backup_id = (folder / ID_FILE).read_text().strip()
        if not markers.knows_backup(area("erasures"), backup_id):
            raise InputError(f"{folder} holds a backup of another site. Choose a new folder.")
        return backup_id
    if any(path.name != "lost+found" for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files. Choose a new or an empty folder.")
    backup_id = uuid.uuid4().hex
    markers.mark_backup(backup_id)
    (folder / ID_FILE).write_text(backup_id)
    return backup_id


def _write(folder: Path, backup_id: str, migration: str, apps: Apps) -> Made:
    earlier = Manifest.read(folder).digests if (folder / MANIFEST).exists() else {}
    digests = {name: digest for name, digest in earlier.items() if is_intact(folder / name, digest)}
    table_file = f"rows-{uuid.uuid4().hex}.zip"
    # The bulk is copied first, so that the moment itself need be held only briefly.
    missing = _copy(set(_needed(apps, earlier)), folder, digests)
    for _try in range(MOST_TRIES):
        with rows.snapshot():
            made_at, needed = timezone.now(), set(_needed(apps, earlier))
            markers.refuse_half_restored()
            missing_before, missing = missing, _copy(needed, folder, digests)
            # A file that was deleted with its row is not needed at the next try. A lost one still is.
            if missing <= missing_before:
                count = rows.dump(apps, folder / table_file)
                break
    else:
        raise InputError("Files are being deleted too quickly to be copied. Try again later.")
    markers.mark_backup(backup_id, made_at.isoformat())
    notes: set[Stored] = {("erasures", name) for name in area("erasures").names() if _is_whole_note(name)}
    _copy(notes, folder, digests)
    kept = {name: digests[name] for name in sorted(map(_path, needed | notes)) if name in digests}
    ledger_folder = "" if is_remote() else str(area("erasures").seekable(""))
    whole = {**kept, table_file: seal(folder / table_file)}
    Manifest(backup_id, made_at.isoformat(), migration, ledger_folder, table_file, whole).write(folder)
    ours = [
        *folder.glob("rows-*.zip"),
        *(each for name in AREA_FOLDERS.values() for each in (folder / name).rglob("*")),
    ]
    for path in ours:
        if path.is_file() and path.relative_to(folder).as_posix() not in whole:
            path.unlink()
    # What an earlier backup holds was not looked for. It is lost only if its row is still there afterwards.
    absent = needed - {(alias, name) for alias in AREA_FOLDERS for name in area(alias).names()}
    return Made(count, len(kept), absent & set(_needed(apps, earlier)))


def _needed(apps: Apps, earlier: dict[str, str]) -> Iterator[Stored]:
    yield from (("default", name) for name, _model, _pk in referenced_files(apps))
    # No row lists a model's files, and the site may have lost some.
    held = [path.removeprefix("models/") for path in earlier if path.startswith("models/")]
    for key in model_keys(apps):
        names = [*area("models").names(key), *(name for name in held if name.startswith(f"{key}/"))]
        yield from (("models", name) for name in names or [f"{key}/{CARD}"])


def _copy(files: set[Stored], folder: Path, digests: dict[str, str]) -> set[Stored]:
    """Adds to `digests` those that it lacks, and returns those that are not in the storage."""
    missing = set()
    for stored in files:
        if (name := _path(stored)) in digests and not _has_grown(stored, folder / name):
            continue
        (folder / name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            copy_out(area(stored[0]).seekable(stored[1]), folder / name)
        except OSError:
            if area(stored[0]).exists(stored[1]):
                raise
            missing.add(stored)
        else:
            digests[name] = seal(folder / name)
    return missing


def _has_grown(stored: Stored, copy: Path) -> bool:
    """A model can be caught half written. Any other file is whole before it has a row."""
    alias, name = stored
    return alias == "models" and area(alias).exists(name) and area(alias).size(name) > copy.stat().st_size


def _is_whole_note(name: str) -> bool:
    """The site writes a half-written one again, for the next backup."""
    try:
        return not name.endswith(".json") or bool(ledger.parse(ledger.read(area("erasures"), name)))
    except (ValueError, FileNotFoundError):
        return False


def _path(stored: Stored) -> str:
    return f"{AREA_FOLDERS[stored[0]]}/{stored[1]}"
