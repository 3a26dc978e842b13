"""Opens a platform's table. Unlike other tables, its columns are not all known by name."""

import unicodedata
from array import array
from dataclasses import dataclass, replace
from pathlib import Path

from analytics.errors import InputError
from analytics.readers import sheets, tables
from analytics.readers.labels import label_key
from analytics.readers.numbers import MISSING
from analytics.readers.platform.entries import MOST_COLUMNS, MOST_ROWS, REMEDY, Account, over_limit
from analytics.readers.pupils import IDENTIFIER_HEADINGS, NAME_HEADINGS, PUPIL_HEADINGS, read_pupils
from analytics.readers.tables import CELL_BREAK, Column, Layout, Table, split_heading

_OF_PEOPLE = {**PUPIL_HEADINGS, "username": ("username",), "moodle_name": ("userfullname",)}
_OF_PEOPLE |= {"anon_id": ("anonstudentid",), "id_number": ("idnumber",)}
_ANYONE = (*NAME_HEADINGS, "userfullname", "anonstudentid", "code", *sum(IDENTIFIER_HEADINGS.values(), ()))
_LAYOUT = Layout(
    "A table of platform records",
    {
        "student": _ANYONE,
        **_OF_PEOPLE,
        "date": ("date", "day"),
        "time": ("time", "timestamp", "datetime"),
        "zone": ("timezone",),
        "activity": ("activity", "activitytype"),
        "item": ("item", "problemname", "eventcontext"),
        "value": ("value", "tookpart", "status"),
        "mark": ("mark", "score"),
        "out_of": ("outof", "fullmarks"),
        "affected": ("affecteduser",),
        "component": ("component",),
        "event": ("eventname",),
        "description": ("description",),
        "origin": ("origin",),
        "outcome": ("outcome",),
        "response": ("studentresponsetype",),
        "performer": ("studentresponsesubtype",),
        "step": ("stepname",),
        "attempt": ("attemptatstep",),
    },
    required=("student",),
    limit=sheets.RowLimit(MOST_ROWS, REMEDY),
)
_LONGEST_HEADING = 400


@dataclass
class Grid:
    """`others` holds the columns that do not say who a row is about, unless the table is a list of events."""

    table: Table
    others: list[Column]

    @property
    def is_cut_off(self) -> bool:
        """Whether only the last row is short, as when a download breaks off."""
        widths = [len(row) for _number, row in self.table.sheet.rows() if "".join(row).strip()]
        return widths[-1] < min(widths[-len(self.table) - 1 : -1])

    def cells(self, role: str) -> list[str]:
        """Placeholders such as "-" and "." come back empty."""
        if role not in self.table:
            return [""] * len(self.table)
        return ["" if cell.casefold() in MISSING else cell for cell in self.table.columns[role]]

    def require(self, kind: str, **headings: str) -> None:
        if missing := [heading for role, heading in headings.items() if role not in self.table]:
            raise InputError(
                f"{self.table.name} looks like {kind}, but has no {' column and no '.join(missing)} column."
            )

    def accounts(self) -> list[Account | None]:
        """Each row's person, as a roster would read them. None for a row about nobody."""
        roles = [role for role in PUPIL_HEADINGS if role in self.table]
        rows = list(zip(*(self.table.columns[role] for role in roles), strict=True))
        numbers = dict(zip(reversed(rows), reversed(self.table.row_numbers), strict=True))
        columns = {role: Column(self.table.columns[role].heading) for role in roles}
        for column, cells in zip(columns.values(), zip(*numbers, strict=True), strict=True):
            column.add_block(CELL_BREAK.join(cells))
        pupils = read_pupils(replace(self.table, columns=columns, row_numbers=array("i", numbers.values())))
        found: dict[tuple[str, ...], Account] = {}
        for row, pupil in zip(numbers, pupils, strict=True):
            if pupil:
                ids = sorted(pupil.identifiers.items(), key=lambda pair: pair[0] != "canvas")
                found[row] = Account(
                    pupil.name, (*ids, *[("code", label_key(pupil.code))] * bool(pupil.code))
                )
        return [found.get(row) for row in rows]


def read_grid(path: Path, name: str, code_page: str) -> Grid:
    header = tables.find_header(sheets.open_sheets(path, name, code_page, _LAYOUT.limit), _LAYOUT, name, {})
    if header.missing:
        raise InputError(
            f"{name} has no column that names a student, such as name or student id. "
            "Export it from the platform with its headings in English."
        )
    columns = [
        Column(unicodedata.normalize("NFKC", cell).strip(' \t"')[:_LONGEST_HEADING]) for cell in header.cells
    ]
    # Canvas's "Activity (1042)" is an assignment.
    roles = {role: at for role, at in header.roles.items() if not columns[at].unit.isdecimal()}
    is_list = any(role in roles for role in ("moodle_name", "anon_id", "activity"))
    of_people = {at for role, at in roles.items() if role in _OF_PEOPLE}
    others = [at for at, each in enumerate(columns) if each.heading and at not in of_people and not is_list]
    if len(others) > MOST_COLUMNS:
        raise over_limit(name, f"{MOST_COLUMNS} columns")
    keys = [split_heading(cell) for cell in header.cells]
    for at in roles.values():
        if keys.count(keys[at]) > 1:
            raise header.named_twice(at, name)
    table = Table(name, {role: columns[at] for role, at in roles.items()}, [], header.sheet)
    limit = sheets.RowLimit(
        MOST_ROWS // max(len(others), 1), REMEDY, f"{MOST_ROWS:,} cells" * (len(others) > 1)
    )
    table.fill(header, {at: columns[at] for at in (*roles.values(), *others)}, limit)
    table.require_rows()
    return Grid(table, [columns[at] for at in others])
