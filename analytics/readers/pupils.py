"""The columns that say whom a row of a school's list is about, and its calendar dates."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from analytics.errors import InputError
from analytics.readers import dates
from analytics.readers.labels import clean_label, label_key
from analytics.readers.numbers import MISSING
from analytics.readers.options import ReadOptions
from analytics.readers.rows import Accounted
from analytics.readers.sheets import RowLimit
from analytics.readers.tables import Table, shortened

LIMIT = RowLimit(50_000, "Split it by year or class.")

SUFFIX = re.compile(r"(?:jr|sr|jnr|snr|ii|iii|iv)\.?", re.IGNORECASE)

_Item = TypeVar("_Item")
_WHOSE = ("", "student", "students", "pupil", "pupils", "child", "childs", "legal", "preferred", "chosen")


def _spellings(*headings: str) -> tuple[str, ...]:
    return tuple(whose + heading for whose in _WHOSE for heading in headings)


_NAME = ("name", "fullname", "studentname", "pupilname", "lastfirst", "student", "pupil", "child")
_ANY_NAME = (*_NAME, *_spellings("fullname", "name"))
_FIRST = _spellings(
    "firstname", "givenname", "forename", "first", "firstnames", "givennames", "forenames", "fname"
)
_LAST = _spellings("lastname", "familyname", "surname", "last", "lname")
_PREFERRED = ("preferred", "chosen")
_ANOTHERS_NAME = re.compile(
    r"user|login|class|section|course|group|school|file|middle|nick"
    r"|parent|guardian|carer|mother|father|contact|teacher|tutor"
)
NAME_HEADINGS = (*_ANY_NAME, *_FIRST, *_LAST)
IDENTIFIER_HEADINGS = {
    "number": (
        "studentnumber",
        "sisuserid",
        "idnumber",
        "identifier",
        "studentid",
        "pupilid",
        "upn",
        "studentno",
        "admissionnumber",
    ),
    "email": ("email", "emailaddress", "studentemail"),
    "oneroster": ("sourcedid",),
    "id": ("id",),
}
PUPIL_HEADINGS = {
    **IDENTIFIER_HEADINGS,
    "whole_name": _ANY_NAME,
    "first": _FIRST,
    "last": _LAST,
    "code": ("code",),
    "class": ("class", "classname", "section", "homeroom", "tutorgroup"),
    "canvas": ("sisloginid", "sisuserid"),
}
# What gradebooks put among their students.
_NOT_PUPILS = {"points", "points possible", "date"}
_CANVAS_TEST_STUDENT = "test student"
_LONGEST = {"name": 200, "code": 50, "class": 100, "id": 255}


@dataclass(frozen=True)
class Pupil:
    place: str  # the start of a message about the row
    name: str
    identifiers: dict[str, str]  # by system: number, email, oneroster or canvas
    code: str = ""
    class_name: str = ""


def name_key(name: str) -> str:
    """Equal for "Okafor, Ada" and "ada okafor"."""
    return " ".join(re.findall(r"\w+", label_key(first_name_first(name)))) or name


def cells(table: Table, role: str) -> list[str]:
    return [clean_label(cell) for cell in table.columns[role]] if role in table else [""] * len(table)


def is_from_canvas(table: Table) -> bool:
    return "id" in table and ("canvas" in table or table.key("class") == "section")


def read_pupils(table: Table) -> list[Pupil | None]:
    """None for a row that is about nobody."""
    table.require_rows()
    if len(table) > LIMIT.rows:
        raise LIMIT.refusal(table.name)
    is_canvas = is_from_canvas(table)
    systems = {role: role for role in IDENTIFIER_HEADINGS if role != "id"}
    if is_canvas or "number" not in table:
        systems["canvas" if is_canvas else "number"] = "id"
    values = {system: cells(table, role) for system, role in systems.items()}
    pupils: list[Pupil | None] = []
    for index, (name, code, class_name) in enumerate(
        zip(_names(table, is_canvas), cells(table, "code"), cells(table, "class"), strict=True)
    ):
        place = f"{table.name}, row {table.row_numbers[index]}"
        identifiers = {system: key for system, own in values.items() if (key := _identifier(own[index]))}
        if re.fullmatch(r"\d[.,]\d+e\+\d+", identifiers.get("number", "")):
            raise InputError(f"{place}: a spreadsheet has rounded the student number. Export the file again.")
        if name.startswith('"') and name.count('"') == 1:
            raise InputError(f"{place}: the name's quotation mark is never closed. Is the file cut off?")
        longest_id = max(identifiers.values(), key=len, default="")
        for (what, limit), text in zip(_LONGEST.items(), (name, code, class_name, longest_id), strict=True):
            if len(text) > limit:
                raise InputError(f"{place}: the {what} is over the limit of {limit} characters.")
        is_nobody = not (identifiers or code) and (
            name.casefold() in _NOT_PUPILS or not re.search(r"\w", name)
        )
        is_nobody |= is_canvas and name.casefold() == _CANVAS_TEST_STUDENT
        pupils.append(None if is_nobody else Pupil(place, name, identifiers, code, class_name.strip("-")))
    return pupils


def accounted(table: Table, pupils: Sequence[Pupil | None], items: Iterable[_Item]) -> Accounted[_Item]:
    """`items` are made from the table's `pupils`."""
    kept, dropped = table.drop({"no student": [pupil is None for pupil in pupils]})
    if not kept.any():
        raise table.nothing_left("students in it", dropped, "Export it again.")
    return Accounted(items, dropped)


def read_days(table: Table, roles: Sequence[str], options: ReadOptions) -> list[list[datetime.date | None]]:
    """A list for each role. One order of day and month holds for all of them."""
    filled = [
        (role, index, re.sub(r"[\sT]\d\d?:\d\d.*", "", text))
        for role in roles
        for index, text in enumerate(cells(table, role))
        if text
    ]
    days: dict[str, list[datetime.date | None]] = {role: [None] * len(table) for role in roles}
    if filled:
        parsed = {text: dates.parse_date(text) for text in {text for *_cell, text in filled}}
        readings = np.array([parsed[text] for *_cell, text in filled])

        def place(number: int) -> str:
            return table.place(*filled[number][:2])

        if (is_no_date := np.isnan(readings).all(axis=1)).any():
            raise InputError(
                f"{place(int(is_no_date.argmax()))}, which is no date. Write it like 2026-09-01."
            )
        midnights = dates.choose_day_order(readings, options.day_first, None, place)
        for (role, index, _text), midnight in zip(filled, midnights.tolist(), strict=True):
            days[role][index] = (dates.EPOCH + datetime.timedelta(seconds=midnight)).date()
    return list(days.values())


def _identifier(cell: str) -> str:
    """Without a spreadsheet's thousands marks, and empty for its errors and other placeholders."""
    if cell.casefold() in MISSING or re.fullmatch(r"#[A-Z/0]+[!?]?", cell):
        return ""
    return label_key(re.sub(r"\D", "", cell) if re.fullmatch(r"\d{1,3}([ ,.']\d{3})+", cell) else cell)


def _names(table: Table, is_canvas: bool) -> list[str]:
    """Beside one half of a name, a column called name holds either the other half or all of it."""
    found = [role for role in ("whole_name", "first", "last") if role in table]
    if found in (["first"], ["last"]):
        _check_other_half(table, found[0])
    heading = table.key("whole_name")
    is_last_first = is_canvas or heading == "lastfirst"
    # A preferred name need not be any part of the whole one.
    may_be_half = (
        heading.endswith("name") and "full" not in heading and not table.key("first").startswith(_PREFERRED)
    )

    def joined(whole: str, first: str, last: str) -> str:
        if heading.startswith(_PREFERRED):
            whole, first = "", first or whole
        if not whole or (first and last):
            return f"{first} {last}".strip()
        if may_be_half and not set(name_key(first + last).split()) <= set(name_key(whole).split()):
            return f"{first or whole} {last or whole}"
        return first_name_first(whole) if is_last_first else whole

    return list(map(joined, *(cells(table, role) for role in ("whole_name", "first", "last"))))


def _check_other_half(table: Table, role: str) -> None:
    for heading in table.other_headings:
        if "name" in heading.casefold() and not _ANOTHERS_NAME.search(heading.casefold()):
            other = "last name" if role == "first" else "first name"
            raise InputError(
                f"{table.name} has {shortened(table.columns[role].heading)} but no {other} column. "
                f"If that is {shortened(heading)}, rename it to {other}. If not, delete it."
            )


def first_name_first(name: str) -> str:
    """Turns “Holt, Ben, Jr.” into “Ben Holt, Jr.”"""
    parts = [part.strip() for part in name.split(",")]
    last, *first = [parts[0], *(part for part in parts[1:] if not SUFFIX.fullmatch(part))]
    return ", ".join([" ".join([*first, last]).strip(), *filter(SUFFIX.fullmatch, parts[1:])])
