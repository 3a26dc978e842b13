"""Class lists: plain tables, Google Classroom, PowerSchool, Canvas, Moodle, and OneRoster's users."""

import datetime
from dataclasses import dataclass

from analytics.errors import InputError
from analytics.readers.options import ReadOptions
from analytics.readers.pupils import (
    LIMIT,
    NAME_HEADINGS,
    PUPIL_HEADINGS,
    Pupil,
    cells,
    read_days,
    read_pupils,
)
from analytics.readers.tables import FilePath, Layout, Table, read_table

MEMBERSHIP_HEADINGS = {
    "role": ("role",),
    "status": ("status", "enrollstatus"),
    "starts_on": ("joined", "joinedon", "startson", "startdate", "begindate", "firstday"),
    "ends_on": ("lastday", "endson", "enddate"),
}
ROSTER = Layout(
    "A roster",
    {"name": NAME_HEADINGS, **PUPIL_HEADINGS, **MEMBERSHIP_HEADINGS},
    required=("name",),
    limit=LIMIT,
)
_STUDENT_ROLES = {"", "student", "pupil", "learner"}
_LEFT = {"tobedeleted", "inactive", "left", "withdrawn"}
_LEFT_IN_POWERSCHOOL = {"1", "2", "3", "4"}


@dataclass(frozen=True)
class Membership:
    role: str = "student"
    starts_on: datetime.date | None = None
    ends_on: datetime.date | None = None
    has_left: bool = False
    class_id: str = ""  # OneRoster's


Roster = list[tuple[Pupil, Membership]]


def read_roster(path: FilePath, options: ReadOptions, *, name: str | None = None) -> Roster:
    """Only the columns in `ROSTER` are read, so passwords, marks and demographics go no further."""
    table = read_table(path, ROSTER, name=name, code_page=options.code_page)
    if "oneroster" in table and "role" not in table:
        raise InputError(
            f"{table.name} does not say who is a student. Upload the whole OneRoster export, as a zip."
        )
    roster = [
        (pupil, membership)
        for pupil, membership in zip(read_pupils(table), read_memberships(table, options), strict=True)
        if pupil
    ]
    return checked(roster, table.name)


def read_memberships(table: Table, options: ReadOptions) -> list[Membership]:
    left = _LEFT_IN_POWERSCHOOL if table.key("status") == "enrollstatus" else _LEFT
    roles = [
        "student" if role.casefold() in _STUDENT_ROLES else role.casefold() for role in cells(table, "role")
    ]
    starts, ends = read_days(table, ["starts_on", "ends_on"], options)
    has_left = [status.casefold() in left for status in cells(table, "status")]
    return [Membership(*row) for row in zip(roles, starts, ends, has_left, strict=True)]


def checked(roster: Roster, name: str) -> Roster:
    for pupil, membership in roster:
        if not (pupil.name or membership.has_left):
            raise InputError(f"{pupil.place}: the name is empty. Fill it in, or delete the row.")
    if not roster:
        raise InputError(f"{name} has no students in it. Export it again.")
    return roster
