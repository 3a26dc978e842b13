"""Between Django's storage and the code that needs real files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage
from django.db.models.fields.files import FieldFile


class MovableFile(File):
    """Local storage moves a file that has this method, where it would copy any other."""

    def temporary_file_path(self) -> str:
        return str(self.name)


@contextmanager
def local_path(file: FieldFile) -> Iterator[Path]:
    """The readers and the decoder seek, so a file in a remote storage is copied here first."""
    if isinstance(file.storage, FileSystemStorage):
        yield Path(file.path)
        return
    with tempfile.NamedTemporaryFile() as copy, file.open("rb") as stored:
        shutil.copyfileobj(stored, copy)
        copy.flush()
        yield Path(copy.name)
