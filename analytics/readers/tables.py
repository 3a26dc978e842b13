"""The one table reader: finds the header, matches columns by name, and keeps their cells as text."""

import re
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from os import PathLike
from pathlib import Path

from analytics.errors import InputError
from analytics.readers import sheets
from analytics.readers.sheets import BrokenRow, Rows, Sheet

FilePath = str | PathLike[str]

CELL_BREAK = "\0"
_BLOCK_ROWS = 250  # small enough that the garbage collector seldom runs
_UNIT = re.compile(r"(.+?)\s*(?:[(\[]\s*(?:in\s+)?(.*?)\s*[)\]]|[\s_/](mm|cm|m|ft|px|s|sec|seconds|ms|min))")
_TOTALS = {"total", "totals", "grand total", "sum"}


@dataclass(frozen=True)
class Layout:
    """A kind of table. Each role lists its headings, most telling first, in bare lower case."""

    kind: str
    headings: Mapping[str, tuple[str, ...]]
    required: tuple[str, ...]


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

    def require_rows(self) -> None:
        if not len(self):
            raise InputError(f"{self.name} is empty: it has a header but no rows. Export it again.")


def read_table(path: FilePath, layout: Layout, *, name: str | None, code_page: str) -> Table:
    name = name or str(path)
    header = _find_header(sheets.open_sheets(Path(path), name, code_page), layout, name)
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
    )
    rows = _data_rows(header, name)
    while block := list(islice(rows, _BLOCK_ROWS)):
        table.row_numbers.extend([number for number, _ in block])
        if len(table) > sheets.MAX_ROWS:
            raise sheets.too_many_rows(name)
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


def _find_header(candidates: list[Sheet], layout: Layout, name: str) -> _Header:
    """The row, under any delimiter or on any sheet, that names the most of the layout's columns."""
    headers = [
        _as_header(sheet, number, cells, layout)
        for sheet in candidates
        for number, cells in islice(sheet.rows(), sheets.HEADER_SEARCH_ROWS)
        if "".join(cells).strip() and not isinstance(cells, BrokenRow)
    ]
    if not headers:
        raise InputError(f"{name} is empty: it has no header and no rows. Export it again.")
    header = max(headers, key=lambda row: (-len(row.missing), len(row.roles), len(row.cells)))
    if header.missing:
        if any(CELL_BREAK in cell for row in headers for cell in row.cells):
            raise sheets.not_a_table(name)
        found = ", ".join([shortened(cell.strip()) for cell in header.cells if cell.strip()][:12])
        raise InputError(
            f"{name}, row {header.number}: there is no {' column and no '.join(header.missing)} column. "
            f"{layout.kind} needs a header with {', '.join(layout.required)}; this row has: {found}."
        )
    titles = dict.fromkeys(row.sheet.title for row in headers if not row.missing)
    if len(titles) > 1:
        raise InputError(
            f"{name}: the sheets {', '.join(titles)} all hold such a table. "
            "Save one on its own, or join them in one sheet with a lesson column."
        )
    return header


def _as_header(sheet: Sheet, number: int, cells: list[str], layout: Layout) -> _Header:
    keys = [split_heading(cell)[0] for cell in cells]
    roles = {}
    for role, headings in layout.headings.items():
        if found := [keys.index(heading) for heading in headings if heading in keys]:
            roles[role] = found[0]
    return _Header(sheet, number, cells, roles, [role for role in layout.required if role not in roles])


def _data_rows(header: _Header, name: str) -> Rows:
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
