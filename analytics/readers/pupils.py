"""The columns that say whom a row of a school's list is about, and its calendar dates."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.errors import InputError
from analytics.readers import dates
from analytics.readers.labels import clean_label, label_key
from analytics.readers.numbers import MISSING
from analytics.readers.options import ReadOptions
from analytics.readers.sheets import RowLimit
from analytics.readers.tables import Table

LIMIT = RowLimit(50_000, "Split it by year or class.")

_NAME = ("name", "fullname", "studentname", "pupilname", "lastfirst", "student", "pupil", "child")
_FIRST = ("firstname", "givenname", "forename", "first")
_LAST = ("lastname", "familyname", "surname", "last")
NAME_HEADINGS = (*_NAME, *_FIRST, *_LAST)
IDENTIFIER_HEADINGS = {
    "number": ("studentnumber", "sisuserid", "idnumber", "identifier", "studentid", "pupilid", "upn"),
    "email": ("email", "emailaddress", "studentemail"),
    "oneroster": ("sourcedid",),
    "id": ("id",),
}
PUPIL_HEADINGS = {
    **IDENTIFIER_HEADINGS,
    "whole_name": _NAME,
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
    return " ".join(re.findall(r"\w+", label_key(_first_name_first(name)))) or name


def cells(table: Table, role: str) -> list[str]:
    return [clean_label(cell) for cell in table.columns[role]] if role in table else [""] * len(table)


def read_pupils(table: Table) -> list[Pupil | None]:
    """None for a row that is about nobody."""
    table.require_rows()
    if len(table) > LIMIT.rows:
        raise LIMIT.refusal(table.name)
    is_canvas = "id" in table and ("canvas" in table or table.key("class") == "section")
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
    if "whole_name" in table and not ("first" in table and "last" in table):
        is_last_first = is_canvas or table.key("whole_name") == "lastfirst"
        return [_first_name_first(name) if is_last_first else name for name in cells(table, "whole_name")]
    return [
        f"{first} {last}".strip()
        for first, last in zip(cells(table, "first"), cells(table, "last"), strict=True)
    ]


def _first_name_first(name: str) -> str:
    last, _comma, first = name.partition(",")
    return f"{first.strip()} {last.strip()}".strip()
