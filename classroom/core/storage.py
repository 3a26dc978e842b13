"""Between Django's storage and the code that needs real files."""

import datetime
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, Protocol, cast

from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages
from django.db.models.fields.files import FieldFile

from reid.video.decoding import Decoding
from reid.video.remote import VideoFile, pin_of, pinned

COPY_BYTES = 8 * 2**20

Area = Literal["default", "models", "erasures"]
AREA_FOLDERS: dict[Area, str] = {"default": "files", "models": "models", "erasures": "erasures"}


class SiteStorage(Protocol):
    """What a folder and a bucket can both do here."""

    def names(self, folder: str = "") -> Iterator[str]:
        """Every file in it, at any depth."""

    def seekable(self, name: str) -> VideoFile:
        """To be read in place, and soon: a bucket's link runs out."""

    def discard_abandoned_parts(self) -> None:
        """What a process was sending when it was killed, where no listing of files shows it."""

    def keeps_deleted_files(self) -> bool: ...
    def size(self, name: str) -> int: ...
    def get_modified_time(self, name: str) -> datetime.datetime: ...
    def save(self, name: str, content: File) -> str: ...
    def open(self, name: str) -> File: ...
    def exists(self, name: str) -> bool: ...
    def delete(self, name: str) -> None: ...


class FolderStorage(FileSystemStorage):
    def names(self, folder: str = "") -> Iterator[str]:
        for parent, _folders, files in os.walk(self.path(folder)):
            yield from (Path(parent, name).relative_to(self.location).as_posix() for name in files)

    def seekable(self, name: str) -> Path:
        return Path(self.path(name))

    def discard_abandoned_parts(self) -> None:
        """A folder has none."""

    def keeps_deleted_files(self) -> bool:
        return False

    def _save(self, name: str, content: File) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            # The row that is about to commit must not outlast its file in a power cut.
            with self.seekable(name).open("r+b") as saved:
                os.fsync(saved)
        except OSError:
            self.delete(name)  # A full disk leaves half of it.
            raise
        return name


class MovableFile(File):
    """Local storage moves a file that has this method, where it would copy any other."""

    def temporary_file_path(self) -> str:
        return str(self.name)


def area(name: Area = "default") -> SiteStorage:
    return cast(SiteStorage, storages[name])


def is_remote() -> bool:
    return not isinstance(area(), FolderStorage)


def seekable(file: FieldFile) -> VideoFile:
    """An uploaded video comes pinned to the decoding that its boxes and floor points were made with."""
    stored = area().seekable(str(file.name))
    if file.instance._meta.model_name == "source" and (video := getattr(file.instance, "video", None)):
        return pinned(stored, Decoding.from_json(video.made_with.get("decoding", {})))
    return stored


def copy_out(file: VideoFile, to: Path) -> None:
    with file.open("rb") as stored, to.open("wb") as copy:
        shutil.copyfileobj(stored, copy, COPY_BYTES)


@contextmanager
def local_path(file: FieldFile, scratch: Path) -> Iterator[Path]:
    """For work that reads the whole of it. A file in a bucket is copied first."""
    if isinstance(stored := seekable(file), Path):
        yield stored
        return
    # A folder, since Windows cannot open a temporary file a second time.
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy_out(stored, copy := Path(folder, "copy"))
        yield cast(Path, pinned(copy, pin_of(stored)))
