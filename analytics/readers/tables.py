"""The one table reader: finds the header, matches columns by name, and keeps their cells as text."""

import re
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers import sheets
from analytics.readers.rows import HEADER_SEARCH_ROWS, BrokenRow, Rows, Sheet, elapsed_seconds

FilePath = str | PathLike[str]
Conversion = Callable[[Sheet, str], Sheet | None]

CELL_BREAK = "\0"
_BLOCK_ROWS = 250  # small enough that the garbage collector seldom runs
_UNIT = re.compile(r"(.+?)\s*(?:[(\[]\s*(?:in\s+)?(.*?)\s*[)\]]|[\s_/](mm|cm|m|ft|px|s|sec|seconds|ms|min))")
_ROWS_SHOWN = 5
_MOST_COLUMNS_SHOWN = 100
_TOTALS = {"total", "totals", "grand total", "sum"}


@dataclass(frozen=True)
class Layout:
    """A kind of table. Each role lists its headings, most telling first, in bare lower case.

    `conversions` recognise and reshape other programs' exports. `headerless` is tried if no header is found.
    """

    kind: str
    headings: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]
    conversions: Sequence[Conversion] = ()
    headerless: Conversion | None = None
    limit: sheets.RowLimit = field(default_factory=sheets.RowLimit)


class Dropped(NamedTuple):
    rows: int
    first_numbers: list[int]


@dataclass(frozen=True)
class Outline:
    """What a user needs to say which column is which. `found` holds the heading of each role."""

    headings: list[str]
    found: dict[str, str]
    first_rows: list[list[str]]


@dataclass
class Column:
    """Cells are joined into blocks: ten million separate strings would take ten times the memory."""

    heading: str
    blocks: list[str] = field(default_factory=list)

    @property
    def key(self) -> str:
        return split_heading(self.heading)[0]

    @property
    def unit(self) -> str:
        return split_heading(self.heading)[1]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block.split(CELL_BREAK) for block in self.blocks)


@dataclass
class Table:
    name: str
    columns: dict[str, Column]
    other_headings: list[str]
    delimiter: str
    row_numbers: "array[int]"
    is_converted: bool
    never_groups_thousands: bool = False

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def key(self, role: str) -> str:
        """The heading under which a role was found, or "" if it was not."""
        return self.columns[role].key if role in self else ""

    def place(self, role: str, index: int) -> str:
        """The start of a message about one cell."""
        column = self.columns[role]
        cell = next(islice(column, index, None))
        value = f"“{shortened(cell)}”" if cell else "empty"
        return f"{self.name}, row {self.row_numbers[index]}: {shortened(column.heading)} is {value}"

    def drop(self, faults: Mapping[str, np.ndarray]) -> tuple[np.ndarray, dict[str, Dropped]]:
        """Which rows have none of the faults, and the others under the first that they have."""
        kept, dropped = np.ones(len(self), bool), {}
        for reason, is_faulty in faults.items():
            if len(rows := np.flatnonzero(is_faulty & kept)):
                dropped[reason] = Dropped(len(rows), [self.row_numbers[row] for row in rows[:_ROWS_SHOWN]])
            kept &= ~is_faulty
        return kept, dropped

    def require_rows(self) -> None:
        if not len(self):
            raise InputError(f"{self.name} is empty: it has a header but no rows. Export it again.")


def outline_table(path: FilePath, layout: Layout, *, name: str, code_page: str) -> Outline:
    header = find_header(sheets.open_sheets(Path(path), name, code_page, layout.limit), layout, name, {})
    shown = [at for at, cell in enumerate(header.cells) if 0 < len(cell.strip()) <= 100][:_MOST_COLUMNS_SHOWN]
    below = (row for number, row in header.sheet.rows() if number > header.number and "".join(row).strip())
    return Outline(
        [header.cells[at].strip() for at in shown],
        {role: header.cells[at].strip() for role, at in header.roles.items()},
        [[shortened(row[at]) if at < len(row) else "" for at in shown] for row in islice(below, _ROWS_SHOWN)],
    )


def read_table(
    path: FilePath,
    layout: Layout,
    *,
    name: str | None,
    code_page: str,
    columns: Mapping[str, str] | None = None,
) -> Table:
    """`columns` gives the headings of roles that are not to be found by name."""
    name, columns = name or str(path), columns or {}
    if unknown := [role for role in columns if role not in layout.headings]:
        raise InputError(f"{layout.kind} has no column for “{shortened(unknown[0])}”.")
    header = find_header(sheets.open_sheets(Path(path), name, code_page, layout.limit), layout, name, columns)
    if header.missing:
        found = ", ".join([shortened(cell.strip()) for cell in header.cells if cell.strip()][:12])
        missing = [shortened(columns.get(role) or role) for role in header.missing]
        raise MissingAnswer(
            f"{name}, row {header.number}: there is no {' column and no '.join(missing)} column. "
            f"{layout.kind} needs a header with {', '.join(layout.required)}; this row has: {found}.",
            "columns",
        )
    keys = [split_heading(cell)[0] for cell in header.cells]
    for index in header.roles.values():
        if keys.count(keys[index]) > 1:
            raise InputError(
                f"{name}, row {header.number}: two columns are named {shortened(header.cells[index])}. "
                "Rename or delete one."
            )
    table = Table(
        name,
        {role: Column(header.cells[index].strip()) for role, index in header.roles.items()},
        [
            cell.strip()
            for at, cell in enumerate(header.cells)
            if keys[at] and at not in header.roles.values()
        ],
        header.sheet.delimiter,
        array("i"),
        is_converted=bool(header.sheet.columns),
    )
    rows = data_rows(header, name)
    while block := list(islice(rows, _BLOCK_ROWS)):
        table.row_numbers.extend([number for number, _ in block])
        if len(table) > layout.limit.rows:
            raise layout.limit.refusal(name)
        for role, index in header.roles.items():
            cells = CELL_BREAK.join([row[index].strip() for _, row in block])
            if cells.count(CELL_BREAK) != len(block) - 1:
                raise sheets.not_a_table(name)
            table.columns[role].blocks.append(cells)
    return table


def split_heading(heading: str) -> tuple[str, str]:
    """("chosenx", "mm") for "Chosen_X (mm)"."""
    text = heading.strip().casefold()[:100]
    match = _UNIT.fullmatch(text)
    name, unit = (match[1], match[2] or match[3] or "") if match else (text, "")
    return re.sub(r"[\W_]", "", name), unit


def shortened(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text[:41])
    return text if len(text) <= 40 else text[:40] + "…"


@dataclass(frozen=True)
class _Header:
    sheet: Sheet
    number: int
    cells: list[str]
    roles: dict[str, int]
    missing: list[str]


def find_header(candidates: list[Sheet], layout: Layout, name: str, columns: Mapping[str, str]) -> _Header:
    """The row, under any delimiter or on any sheet, that names the most of the layout's columns."""
    converted = _converted(candidates, layout.conversions, name)
    headers = _headers(converted or candidates, layout, columns)
    # A row of data can hold a word like “time” too, but a header holds no times.
    if layout.headerless and all(row.missing or any(map(elapsed_seconds, row.cells)) for row in headers):
        headers = _headers(_converted(candidates, [layout.headerless], name), layout, columns) or headers
    if not headers:
        raise InputError(f"{name} is empty: it has no header and no rows. Export it again.")
    header = max(headers, key=lambda row: (-len(row.missing), len(row.roles), len(row.cells)))
    if header.missing and any(CELL_BREAK in cell for row in headers for cell in row.cells):
        raise sheets.not_a_table(name)
    titles = dict.fromkeys(row.sheet.title for row in headers if not row.missing)
    if len(titles) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(titles)} all hold such a table. "
            "Save one on its own, or join them in one sheet with a lesson column."
        )
    return header


def _converted(candidates: list[Sheet], conversions: Sequence[Conversion], name: str) -> list[Sheet]:
    return [
        replace(converted, title=sheet.title)
        for sheet in candidates
        for convert in conversions
        if not sheet.columns and (converted := convert(sheet, name))
    ]


def _headers(candidates: list[Sheet], layout: Layout, columns: Mapping[str, str]) -> list[_Header]:
    return [
        _as_header(sheet, number, cells, layout, columns)
        for sheet in candidates
        for number, cells in islice(sheet.rows(), 1 if sheet.columns else HEADER_SEARCH_ROWS)
        if "".join(cells).strip() and not isinstance(cells, BrokenRow)
    ]


def _as_header(
    sheet: Sheet, number: int, cells: list[str], layout: Layout, columns: Mapping[str, str]
) -> _Header:
    spelt = [cell.strip().casefold() for cell in cells]
    given = {role: heading.strip().casefold() for role, heading in {**sheet.columns, **columns}.items()}
    given = {role: heading for role, heading in given.items() if role in layout.headings}
    roles = {role: spelt.index(heading) for role, heading in given.items() if heading and heading in spelt}
    keys = ["" if at in roles.values() else split_heading(cell)[0] for at, cell in enumerate(cells)]
    for role, headings in layout.headings.items():
        if role not in given and (found := [keys.index(heading) for heading in headings if heading in keys]):
            roles[role] = found[0]
    needed = dict.fromkeys([*layout.required, *(role for role, heading in given.items() if heading)])
    return _Header(sheet, number, cells, roles, [role for role in needed if role not in roles])


def data_rows(header: _Header, name: str) -> Rows:
    """Rows as wide as the header, less blank ones, repeats of the header and a last row of totals."""
    width = len(header.cells)
    previous = None
    for number, row in header.sheet.rows():
        if number <= header.number or row == header.cells or not "".join(row).strip():
            continue
        if isinstance(row, BrokenRow):
            raise InputError(
                f"{name}, row {number}: a quotation mark is out of place or a cell is too long ({row[0]}). "
                "Mend or delete the row."
            )
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, row {number}: it has {len(row)} cells, but the header has {width}. "
                    f"Put quotation marks around any cell that holds a “{header.sheet.delimiter}”."
                )
            row += [""] * (width - len(row))
        if previous:
            yield previous
        previous = number, row
    if previous and next(cell for cell in previous[1] if cell.strip()).strip(" :").casefold() not in _TOTALS:
        yield previous
