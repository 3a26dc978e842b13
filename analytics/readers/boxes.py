"""Labelled boxes from CVAT for video, MOT or a table with times, alone or in a zip or a folder."""

import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from analytics.errors import InputError
from analytics.readers.cvat import read_cvat
from analytics.readers.mot import read_box_table
from analytics.readers.sheets import MAX_UNPACKED_BYTES
from analytics.readers.tables import FilePath
from reid.research.labels import Labels

_COMPANIONS = ("labels.txt", "seqinfo.ini")
_MOST_COMPANION_BYTES = 1_000_000
_XML_START = re.compile(rb"[\xef\xbb\xbf\xff\xfe\0\s]*<")


def read_labels(path: FilePath, *, name: str | None = None) -> Labels:
    """The content decides the format. `Labels.fitted` then checks the result against its video."""
    path, name = Path(path), name or str(path)
    try:
        with _opened(path, name) as (main, companions):
            if main.stat().st_size > MAX_UNPACKED_BYTES:
                raise _too_large(name)
            with main.open("rb") as file:
                is_xml = _XML_START.match(file.read(1000))
            return read_cvat(main, name) if is_xml else read_box_table(main, name, companions)
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}.") from error


@contextmanager
def _opened(path: Path, name: str) -> Iterator[tuple[Path, dict[str, Path]]]:
    """The file of boxes, and those that go with it."""
    if path.is_dir():
        files = [
            file.relative_to(path).as_posix()
            for depth in (1, 2, 3)
            for file in path.glob("/".join("*" * depth))
        ]
        main, companions = _chosen(files, name)
        yield path / main, {role: path / file for role, file in companions.items()}
    elif not path.is_file():
        raise InputError(f"{name}: there is no such file.")
    elif zipfile.is_zipfile(path):
        with tempfile.TemporaryDirectory() as folder:
            yield _unpacked(path, Path(folder), name)
    else:
        beside = [path.parent / role for role in _COMPANIONS] + [path.parent.parent / "seqinfo.ini"] * (
            path.parent.name == "gt"
        )
        yield path, {file.name: file for file in beside if path.name == "gt.txt" and file.is_file()}


def _unpacked(path: Path, folder: Path, name: str) -> tuple[Path, dict[str, Path]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return path, {}  # a workbook
            main, companions = _chosen(archive.namelist(), name)
            if (
                sum(archive.getinfo(file).file_size for file in (main, *companions.values()))
                > MAX_UNPACKED_BYTES
            ):
                raise _too_large(name)
            for role, file in companions.items():
                if archive.getinfo(file).file_size > _MOST_COMPANION_BYTES:
                    raise InputError(f"{name} is over the limit of 1 MB for {role}. Export the labels again.")
            others = {role: Path(archive.extract(file, folder)) for role, file in companions.items()}
            return Path(archive.extract(main, folder)), others
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(f"{name} is damaged or has a password. Export the labels again.") from error


def _chosen(files: list[str], name: str) -> tuple[str, dict[str, str]]:
    names = {file: PurePosixPath(file.replace("\\", "/")).name.casefold() for file in files}
    mains = [file for file, own in names.items() if re.fullmatch(r"gt\.txt|[^.].*\.xml", own)]
    if len(mains) != 1:
        found = (
            f"{len(mains)} files of labels. Give those of one video"
            if mains
            else "no annotations.xml and no gt.txt. Export it as “CVAT for video 1.1” or “MOT 1.1”"
        )
        raise InputError(f"{name} holds {found}.")
    return mains[0], {own: file for file, own in names.items() if own in _COMPANIONS}


def _too_large(name: str) -> InputError:
    return InputError(f"{name} is over the limit of 1 GB of labels. Label fewer frames, with a frame step.")
