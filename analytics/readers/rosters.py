"""Class lists: plain tables, Google Classroom, PowerSchool, Canvas, Moodle, and OneRoster's users."""

import datetime
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

from analytics.errors import InputError
from analytics.readers.labels import NO_LABEL
from analytics.readers.options import ReadOptions
from analytics.readers.pupils import (
    LIMIT,
    NAME_HEADINGS,
    PUPIL_HEADINGS,
    Pupil,
    accounted,
    cells,
    is_from_canvas,
    read_days,
    read_pupils,
)
from analytics.readers.rows import Accounted
from analytics.readers.tables import FilePath, Layout, Table, read_table

_STATUS = (
    "status",
    "enrollstatus",
    "enrollmentstatus",
    "enrolmentstatus",
    "enrollmentstate",
    "studentstatus",
    "coursestatus",
    "classstatus",
    "registrationstatus",
)
_FLAGS = ("enrolled", "active", "isactive", "onroll")
_LEAVING_FLAGS = ("withdrawn", "dropped", "inactive", "left", "hasleft", "leaver")
_LEAVING_DATES = ["leavingdate", "dateofleaving", "dateleft", "lefton", "exitdate", "dropdate"]
_LEAVING_DATES += ["withdrawaldate", "withdrawdate", "datewithdrawn"]
MEMBERSHIP_HEADINGS = {
    "role": ("role", "roles"),
    "status": (*_STATUS, *_FLAGS, *_LEAVING_FLAGS),
    "starts_on": ("joined", "joinedon", "startson", "startdate", "begindate", "firstday"),
    "ends_on": ("lastday", "endson", "enddate", *_LEAVING_DATES),
}
ROSTER = Layout(
    "A roster",
    {"name": NAME_HEADINGS, **PUPIL_HEADINGS, **MEMBERSHIP_HEADINGS},
    required=("name",),
    limit=LIMIT,
)
_STUDENT_ROLES = {"", "student", "pupil", "learner", "studentenrollment"}
# The first that matches a status, in bare lower case, says what it means.
_STATUSES = {
    "left": r"(tobe)?deleted|inactive|left.*|leaver|withdr[ae]w.*|drop.*|i|w"
    r"|graduated?|exited|removed|(un|dis|not)enroll?ed|not(active|current)|offroll|concluded|archived"
    r"|transferred|(transfer(red)?|moved)out|former|alumni|cancell?ed|expelled|deceased",
    "not yet enrolled": r"wait.*|pre(registered|enroll?ed|admission)|pending|applicant|applied|future",
    "enrolled": r"|active.*|(re|web)?(enroll?ed|registered).*|current(lyenroll?ed)?|onroll|invited|a"
    r"|new|returning|transfer(red)?in|(full|part)time|(single|dual|main)registration",
}
_POWERSCHOOL = {"-1": "not yet enrolled", "0": "enrolled", **dict.fromkeys("1234", "left")}
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
# The statuses whose meaning depends on the column's heading.
_CODES = {
    "enrollstatus": _POWERSCHOOL,
    **dict.fromkeys(_FLAGS, dict.fromkeys(_YES, "enrolled") | dict.fromkeys(_NO, "left")),
    **dict.fromkeys(_LEAVING_FLAGS, dict.fromkeys(_YES, "left") | dict.fromkeys(_NO, "enrolled")),
}
_BETWEEN_SECTIONS = re.compile(r",? and |, ")


@dataclass(frozen=True)
class Membership:
    role: str = "student"
    starts_on: datetime.date | None = None
    ends_on: datetime.date | None = None
    has_left: bool = False
    class_id: str = ""  # OneRoster's


Roster = list[tuple[Pupil, Membership]]


def read_roster(
    path: FilePath, options: ReadOptions, *, name: str | None = None
) -> Accounted[tuple[Pupil, Membership]]:
    """Only the columns in `ROSTER` are read, so passwords, marks and demographics go no further."""
    table = read_table(path, ROSTER, name=name, code_page=options.code_page)
    if "oneroster" in table and "role" not in table:
        raise InputError(
            f"{table.name} does not say who is a student. Upload the whole OneRoster export, as a zip."
        )
    pupils, names = read_pupils(table), set(cells(table, "class"))
    split = cache(
        lambda text: _sections(text, names) if is_from_canvas(table) else re.split(" *; *", text.strip(";"))
    )
    roster = []
    for pupil, membership in zip(pupils, read_memberships(table, options), strict=True):
        if pupil:
            if len(classes := split(pupil.class_name)) > 1 and not pupil.identifiers:
                raise InputError(f"{pupil.place}: a student in several classes needs a student number.")
            roster += [(replace(pupil, class_name=each), membership) for each in classes]
    return accounted(table, pupils, checked(roster))


def read_memberships(table: Table, options: ReadOptions) -> list[Membership]:
    memberships = []
    for role, status, starts_on, ends_on in zip(
        cells(table, "role"),
        _statuses(table),
        *read_days(table, ["starts_on", "ends_on"], options),
        strict=True,
    ):
        role = "student" if role.casefold() in _STUDENT_ROLES else role.casefold()
        if status == "not yet enrolled" and not starts_on:
            role = status
        memberships.append(Membership(role, starts_on, ends_on, has_left=status == "left"))
    return memberships


def checked(roster: Roster) -> Roster:
    for pupil, membership in roster:
        if not (pupil.name or membership.has_left):
            raise InputError(f"{pupil.place}: the name is empty. Fill it in, or delete the row.")
        if any(word.startswith("#") and NO_LABEL.fullmatch(word) for word in pupil.name.split()):
            raise InputError(f"{pupil.place}: the name holds a spreadsheet's error. Mend its formula.")
    return roster


def _statuses(table: Table) -> list[str]:
    """A status that is not understood could mean that they have left, unless everyone has it."""
    written = [cell.casefold() for cell in cells(table, "status")]
    codes = _CODES.get(table.key("status"), {})
    meanings = {}
    for status in (different := dict.fromkeys(written)):
        bare = re.sub(r"[\W_]", "", status)
        fitting = (meaning for meaning, words in _STATUSES.items() if re.fullmatch(words, bare))
        meanings[status] = codes.get(status) or next(fitting, "")
        if not meanings[status] and len(different) > 1:
            raise InputError(
                f"{table.place('status', written.index(status))}, which does not say whether they are in the "
                "class. Write enrolled or left, or rename the column if it is about something else."
            )
    return [meanings[status] for status in written]


def _sections(text: str, in_file: Collection[str]) -> list[str]:
    """Canvas joins a student's sections as "A and B" or "A, B, and C". One may be "Art and Design"."""
    for join in _BETWEEN_SECTIONS.finditer(text):
        sides = text[: join.start()], text[join.end() :]
        if any(side in in_file for side in sides):
            return [section for side in sides for section in _sections(side, in_file)]
    parts = _BETWEEN_SECTIONS.split(text)
    return parts if ", and " in text or all(re.search(r"\d", part) for part in parts) else [text]
