"""The one table reader: finds the header, matches columns by name, and keeps their cells as text."""

import re
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, pairwise
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from analytics.errors import InputError, MissingAnswer
from analytics.readers import sheets
from analytics.readers.rows import ROWS_SHOWN, Dropped, LeftOut, Rows, Sheet, elapsed_seconds, left_out, spelt

FilePath = str | PathLike[str]
TableSource = FilePath | Sheet  # a sheet stands for a table that is already in memory
Conversion = Callable[[Sheet, str], Sheet | None]

CELL_BREAK = "\0"
_BLOCK_ROWS = 250  # small enough that the garbage collector seldom runs
_BYTES_IN_MEMORY = 4_000_000
_BARE_UNITS = (
    "mm|cm|m|ft|px|s|secs?|seconds|[mnuμ]s|[mnu]sec"
    "|(?:milli|micro|nano)(?:seconds|secs?|s)|mins?|minutes|hours|utc"
)
_UNIT = re.compile(rf"(.+?)\s*(?:[(\[]\s*(?:in\s+)?(.*?)\s*[)\]]|[\s_/](?:in[\s_])?({_BARE_UNITS}))")
_CAMEL_UNIT = re.compile(r"(?<=[a-z])(?=(?:M[sS]|N[sS]|Us|Millis|Micros|Nanos|Sec|UTC|Utc)[a-z]*$)")
_MOST_COLUMNS_SHOWN = 100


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


@dataclass(frozen=True)
class Outline:
    """What a user needs to say which column is which. `found` holds the heading of each role."""

    headings: list[str]
    found: dict[str, str]
    first_rows: list[list[str]]


class Column:
    """Cells are joined into blocks, and a long column's are kept in a temporary file."""

    def __init__(self, heading: str) -> None:
        self.heading = heading
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._ends = array("q", [0])
        weakref.finalize(self, self._file.close)

    def add_block(self, block: str) -> None:
        self._file.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._file.write(block.encode(errors="replace")))

    @property
    def blocks(self) -> Iterator[str]:
        for start, end in pairwise(self._ends):
            self._file.seek(start)
            yield self._file.read(end - start).decode()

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
    """`dropped` holds the rows that are no part of it, such as a title."""

    name: str
    columns: dict[str, Column]
    other_headings: list[str]
    sheet: Sheet
    row_numbers: "array[int]" = field(default_factory=lambda: array("i"))
    dropped: dict[str, Dropped] = field(default_factory=dict)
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

    def fill(self, header: "Header", columns: Mapping[int, Column], limit: sheets.RowLimit) -> None:
        """Reads the rows into `columns`, which go by their place in the header."""
        rows = self._without_left_out(self.sheet.body(header.number, header.cells, self.name))
        while block := list(islice(rows, _BLOCK_ROWS)):
            self.row_numbers.extend([number for number, _ in block])
            if len(self) > limit.rows:
                raise limit.refusal(self.name)
            for at, column in columns.items():
                cells = CELL_BREAK.join([row[at].strip() for _, row in block])
                if cells.count(CELL_BREAK) != len(block) - 1:
                    number = next(number for number, row in block if CELL_BREAK in row[at])
                    raise InputError(
                        f"{self.name}, row {number}: {shortened(column.heading)} holds a NUL character, as "
                        "a damaged file or a power cut leaves. Delete it, or export the table again."
                    )
                column.add_block(cells)

    def _without_left_out(self, rows: Rows) -> Rows:
        for number, row in rows:
            if type(row) is LeftOut:
                count, first = self.dropped.get(row[0], (0, []))
                self.dropped[row[0]] = Dropped(count + 1, [*first, number][:ROWS_SHOWN])
            else:
                yield number, row

    def drop(self, faults: Mapping[str, ArrayLike]) -> tuple[np.ndarray, dict[str, Dropped]]:
        """Which rows have none of the faults, and all that the file has besides, each under one reason."""
        kept, dropped = np.ones(len(self), bool), dict(self.dropped)
        for reason, is_faulty in faults.items():
            if len(rows := np.flatnonzero(np.asarray(is_faulty, bool) & kept)):
                dropped[reason] = Dropped(len(rows), [self.row_numbers[row] for row in rows[:ROWS_SHOWN]])
                kept[rows] = False
        return kept, dropped

    def nothing_left(self, what: str, dropped: Mapping[str, Dropped], remedy: str) -> InputError:
        return InputError(f"{self.name} has no {what}. It has {'; '.join(left_out(dropped))}. {remedy}")

    def require_rows(self) -> None:
        if not len(self):
            others = f" It has only {'; '.join(left_out(self.dropped))}." if self.dropped else ""
            raise InputError(f"{self.name} is empty: it has a header but no rows.{others} Export it again.")


def outline_table(path: FilePath, layout: Layout, *, name: str, code_page: str) -> Outline:
    header = find_header(sheets.open_sheets(Path(path), name, code_page, layout.limit), layout, name, {})
    shown = [at for at, cell in enumerate(header.cells) if 0 < len(cell.strip()) <= 100][:_MOST_COLUMNS_SHOWN]
    rows = (row for number, row in header.sheet.rows() if number > header.number and type(row) is not LeftOut)
    below = (row for row in rows if "".join(row).strip())
    return Outline(
        [header.cells[at].strip() for at in shown],
        {role: header.cells[at].strip() for role, at in header.roles.items()},
        [[shortened(row[at]) if at < len(row) else "" for at in shown] for row in islice(below, ROWS_SHOWN)],
    )


def read_table(
    source: TableSource,
    layout: Layout,
    *,
    name: str | None,
    code_page: str,
    columns: Mapping[str, str] | None = None,
) -> Table:
    """`columns` gives the headings of roles that are not to be found by name. One may add a unit."""
    name, columns = name or str(source), columns or {}
    if unknown := [role for role in columns if role not in layout.headings]:
        raise InputError(f"{layout.kind} has no column for “{shortened(unknown[0])}”.")
    if isinstance(source, Sheet):
        candidates = [source]
    else:
        candidates = sheets.open_sheets(Path(source), name, code_page, layout.limit)
    header = find_header(candidates, layout, name, columns)
    if header.missing:
        present = ", ".join([shortened(cell.strip()) for cell in header.cells if cell.strip()][:12])
        missing = [shortened(columns.get(role) or role) for role in header.missing]
        raise MissingAnswer(
            f"{header.place(name)}: there is no {' column and no '.join(missing)} column. "
            f"{layout.kind} needs a header with {', '.join(layout.required)}; this row has: {present}.",
            "columns",
        )
    given = {**header.sheet.columns, **columns}
    for role, at in header.roles.items():
        same = spelt if role in given else _key
        if list(map(same, header.cells)).count(same(header.cells[at])) > 1:
            raise header.named_twice(at, name)
    found = {at: Column(header.cells[at].strip()) for at in header.roles.values()}
    for role, heading in columns.items():
        if heading and spelt(heading) != spelt(found[header.roles[role]].heading):
            found[header.roles[role]].heading = heading
    others = [cell.strip() for at, cell in enumerate(header.cells) if _key(cell) and at not in found]
    table = Table(name, {role: found[at] for role, at in header.roles.items()}, others, header.sheet)
    table.fill(header, found, layout.limit)
    return table


def split_heading(heading: str) -> tuple[str, str]:
    """("chosenx", "mm") for "Chosen_X (mm)"."""
    text = spelt(_CAMEL_UNIT.sub(" ", heading.strip()[:100]))
    match = _UNIT.fullmatch(text)
    name, unit = (match[1], match[2] or match[3] or "") if match else (text, "")
    return re.sub(r"[\W_]", "", name), unit


def _key(heading: str) -> str:
    return split_heading(heading)[0]


def shortened(text: str) -> str:
    text = "".join(character if character.isprintable() else " " for character in text[:41])
    return text if len(text) <= 40 else text[:40] + "…"


@dataclass(frozen=True)
class Header:
    sheet: Sheet
    number: int
    cells: list[str]
    roles: dict[str, int]
    missing: list[str]

    def place(self, name: str) -> str:
        """A converted format's header, like a DataFrame's, is on no row."""
        return f"{name}, row {self.number}" if self.number else name

    def named_twice(self, at: int, name: str) -> InputError:
        heading = shortened(self.cells[at].strip())
        return InputError(f"{self.place(name)}: two columns are named {heading}. Rename or delete one.")


def find_header(candidates: list[Sheet], layout: Layout, name: str, columns: Mapping[str, str]) -> Header:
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


def _headers(candidates: list[Sheet], layout: Layout, columns: Mapping[str, str]) -> list[Header]:
    return [
        _as_header(sheet, number, cells, layout, columns)
        for sheet in candidates
        for number, cells in sheet.top()
        if "".join(cells).strip()
    ]


def _as_header(
    sheet: Sheet, number: int, cells: list[str], layout: Layout, columns: Mapping[str, str]
) -> Header:
    written = list(map(spelt, cells))
    given = {
        role: spelt(heading)
        for role, heading in {**sheet.columns, **columns}.items()
        if role in layout.headings
    }
    roles = {}
    for role, heading in given.items():
        without_unit = heading.rpartition("(")[0].strip()
        if found := [written.index(each) for each in (heading, without_unit) if each and each in written]:
            roles[role] = found[0]
    keys = ["" if at in roles.values() else _key(cell) for at, cell in enumerate(cells)]
    for role, headings in layout.headings.items():
        if role not in given and (found := [keys.index(heading) for heading in headings if heading in keys]):
            roles[role] = found[0]
    needed = dict.fromkeys([*layout.required, *(role for role, heading in given.items() if heading)])
    return Header(sheet, number, cells, roles, [role for role in needed if role not in roles])
