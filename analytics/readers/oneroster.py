"""A OneRoster 1.1 or 1.2 zip. Roles come from the enrolments, which have them in both versions."""

import datetime
import re
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath

from analytics.errors import InputError
from analytics.readers.options import ReadOptions
from analytics.readers.pupils import LIMIT, Pupil, cells, read_pupils
from analytics.readers.rosters import MEMBERSHIP_HEADINGS, ROSTER, Membership, checked, read_memberships
from analytics.readers.rows import Accounted
from analytics.readers.sheets import MAX_UNPACKED_BYTES
from analytics.readers.tables import FilePath, Layout, Table, read_table

MOST_TABLE_BYTES = 64 * 2**20
_LIMIT = LIMIT._replace(remedy="Export one school.")
_DELTA = re.compile(rb"file\.(users|classes|enrollments)\W+delta", re.IGNORECASE)
_LAYOUTS = {
    "users.csv": replace(ROSTER, kind="OneRoster's users.csv", required=("oneroster", "name")),
    "classes.csv": Layout(
        "OneRoster's classes.csv", {"sourcedId": ("sourcedid",), "title": ("title",)}, ("sourcedId", "title")
    ),
    "enrollments.csv": Layout(
        "OneRoster's enrollments.csv",
        {"classSourcedId": ("classsourcedid",), "userSourcedId": ("usersourcedid",), **MEMBERSHIP_HEADINGS},
        ("classSourcedId", "userSourcedId", "role"),
    ),
}


def is_oneroster(path: FilePath) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.casefold().endswith(".csv") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


def read_oneroster(path: FilePath, options: ReadOptions, *, name: str) -> Accounted[tuple[Pupil, Membership]]:
    users, classes, enrolments = _tables(path, options, name)
    people: dict[str, tuple[Pupil | None, bool]] = {
        key: (pupil, membership.has_left)
        for key, pupil, membership in zip(
            cells(users, "oneroster"), read_pupils(users), read_memberships(users, options), strict=True
        )
    }
    titles = dict(zip(cells(classes, "sourcedId"), cells(classes, "title"), strict=True))
    roster = []
    for index, (user, class_id, membership) in enumerate(
        zip(
            cells(enrolments, "userSourcedId"),
            cells(enrolments, "classSourcedId"),
            read_memberships(enrolments, options),
            strict=True,
        )
    ):
        pupil, has_left = people.get(user, (None, False))
        if pupil is None or class_id not in titles:
            role, other = ("classSourcedId", classes) if pupil else ("userSourcedId", users)
            raise InputError(
                f"{enrolments.place(role, index)}, which is not in {other.name}. Make a bulk export."
            )
        membership = replace(
            membership,
            class_id=class_id[:255],
            has_left=has_left or membership.has_left,
            # OneRoster's end date is the first day out of the class.
            ends_on=membership.ends_on and membership.ends_on - datetime.timedelta(days=1),
        )
        roster.append((replace(pupil, class_name=(titles[class_id] or class_id)[:100]), membership))
    enrolments.require_rows()
    enrolled = set(cells(enrolments, "userSourcedId"))
    _kept, unused = users.drop({"no enrolment": [key not in enrolled for key in cells(users, "oneroster")]})
    by_file = {users.name: unused, classes.name: classes.dropped, enrolments.name: enrolments.dropped}
    dropped = {f"{reason} in {file}": rows for file, own in by_file.items() for reason, rows in own.items()}
    return Accounted(checked(roster), dropped)


def _is_delta(archive: zipfile.ZipFile) -> bool:
    for entry in archive.namelist():
        if PurePosixPath(entry).name.casefold() == "manifest.csv":
            with archive.open(entry) as manifest:
                return bool(_DELTA.search(manifest.read(100_000)))
    return False


def _tables(path: FilePath, options: ReadOptions, name: str) -> list[Table]:
    tables = []
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} is over the limit of 1 GB unpacked. Export one school.")
        for wanted, layout in _LAYOUTS.items():
            found = [each for each in archive.namelist() if PurePosixPath(each).name.casefold() == wanted]
            if len(found) != 1:
                raise InputError(f"{name} must hold one {wanted}, as a OneRoster export does.")
            if archive.getinfo(found[0]).file_size > MOST_TABLE_BYTES:
                raise InputError(f"{wanted} is over the limit of 64 MB for a roster. Export one school.")
            try:
                if _is_delta(archive):
                    raise InputError(
                        f"{name} is a delta export, with only those who changed. Make a bulk export."
                    )
                with archive.open(found[0]) as packed, Path(folder, wanted).open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
                raise InputError(f"{name} is damaged or has a password. Export it again.") from error
            limited = replace(layout, limit=_LIMIT)
            tables.append(read_table(Path(folder, wanted), limited, name=wanted, code_page=options.code_page))
    return tables
