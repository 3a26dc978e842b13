"""What a backup's folder holds. The manifest is replaced last, so the folder is always a whole backup."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from analytics.errors import InputError

FORMAT = 1
MANIFEST = "backup.json"
SERVED_BY_NEWER = "This site was last served by a newer version of Deskround. Install that one."
NEWER = "This backup was made by a newer version of Deskround. Install that one."


@dataclass(frozen=True)
class Manifest:
    id: str
    made_at: str
    migration: str
    ledger_folder: str  # the site's own record of erasures, unless that is in a bucket
    rows: str
    digests: dict[str, str]  # of every file, by its path in the folder
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} holds no finished backup. Give one that `deskround backup` made.")
        is_newer = False
        with suppress(ValueError, LookupError, TypeError):
            fields = json.loads((folder / MANIFEST).read_bytes())
            if not (is_newer := fields["format"] > FORMAT):
                manifest = cls(**fields)
                paths = map(PurePosixPath, manifest.digests)
                leaves_folder = any(path.is_absolute() or ".." in path.parts for path in paths)
                if manifest.rows in manifest.digests and not leaves_folder:
                    return manifest
        raise InputError(NEWER if is_newer else f"{folder / MANIFEST} is damaged. Use another backup.")

    def write(self, folder: Path) -> None:
        draft = folder / f"{MANIFEST}.draft"
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        seal(draft)
        draft.replace(folder / MANIFEST)


def is_intact(path: Path, digest: str) -> bool:
    return path.is_file() and _digest_of(path) == digest


def _digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(path: Path) -> str:
    """Its digest, once it is safely on the disk."""
    with path.open("r+b") as file:
        os.fsync(file)
    return _digest_of(path)
