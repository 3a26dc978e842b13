"""Datavyu's projects and its flat exports, as one table with a row for each cell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from analytics.errors import InputError
from analytics.readers.rows import HEADER_SEARCH_ROWS, Rows, Sheet, elapsed_seconds

DATABASE_START = re.compile(r"#[1-4],*[\r\n]")
MAX_DATABASE_BYTES = 100_000_000

_COLUMN = re.compile(r"(.+?) \(([A-Z_]+)(?:,.*?)?\)(?:-(.*))?")
_CELL = re.compile(r"(\d+:\d\d:\d\d:\d{3}),(\d+:\d\d:\d\d:\d{3}),?(.*)", re.DOTALL)
_VALUE = re.compile(r"((?:\\.|[^\\,])*),", re.DOTALL)
_STUDENT_CODE = re.compile(r"student|pupil|child|subject|who", re.IGNORECASE)


@dataclass(frozen=True)
class _Cell:
    number: int
    column: str
    onset: float
    offset: float
    values: tuple[tuple[str, str], ...]  # each code's name and value


def check_size(size: int, name: str) -> None:
    if size > MAX_DATABASE_BYTES:
        raise InputError(
            f"{name} is over the limit of 100 MB for a Datavyu file. Export the column of visits."
        )


def database_sheet(lines: Iterable[str], name: str) -> Sheet:
    """The `db` file inside an .opf, which Datavyu also saves on its own as .csv."""
    return _sheet(list(_database_cells(lines, name)))


def flat_export(sheet: Sheet, name: str) -> Sheet | None:
    """Columns side by side, as `visit.onset,visit.offset,visit.student`."""
    for number, cells in islice(sheet.rows(), HEADER_SEARCH_ROWS):
        headings = [re.fullmatch(r"([^,;|\t]+)[._]onset", cell.strip(), re.IGNORECASE) for cell in cells]
        if len(cells) > 1 and (columns := [heading[1] for heading in headings if heading]):
            return _sheet(list(_flat_cells(sheet, name, number, cells, columns)))
    return None


def _database_cells(lines: Iterable[str], name: str) -> Iterator[_Cell]:
    column, codes, is_matrix, unfinished = "", ["value"], False, ""
    for number, line in enumerate(lines, 1):
        line = unfinished + line.rstrip("\r\n")
        # A line break within a value is escaped.
        unfinished = f"{line[:-1]} " if (len(line) - len(line.rstrip("\\"))) % 2 else ""
        if unfinished:
            continue
        line = line.strip().rstrip(",")
        cell = _CELL.fullmatch(line)
        if cell and (not is_matrix or re.fullmatch(r"\(.*\)", cell[3])):
            text = cell[3][1:-1] if is_matrix else cell[3]
            values = [re.sub(r"\\(.)", r"\1", value) for value in _VALUE.findall(f"{text},")]
            onset, offset = (elapsed_seconds(time) or 0 for time in cell.group(1, 2))
            yield _Cell(number, column, onset, offset, tuple(zip(codes, values, strict=False)))
        elif not cell and (declared := _COLUMN.fullmatch(line)):
            column, is_matrix = declared[1], declared[2] == "MATRIX"
            codes = [code.partition("|")[0] for code in (declared[3] or "value").split(",")]
        elif column and line:
            raise InputError(
                f"{name}, line {number}: Datavyu does not write such a line. Save it from Datavyu again."
            )


def _flat_cells(
    sheet: Sheet, name: str, header_number: int, header: list[str], columns: Sequence[str]
) -> Iterator[_Cell]:
    codes: dict[str, dict[str, int]] = {column: {} for column in columns}
    for at, heading in enumerate(cell.strip() for cell in header):
        owners = [each for each in columns if re.match(f"{re.escape(each)}[._].", heading, re.IGNORECASE)]
        if owner := max(owners, key=len, default=""):
            codes[owner][heading[len(owner) + 1 :].casefold()] = at
    seen = set()
    for number, row in sheet.rows():
        if number <= header_number or row == header:
            continue
        row += [""] * (len(header) - len(row))
        for column, places in codes.items():
            values = {code: row[at].strip() for code, at in places.items()}
            # A cell is repeated beside each of another column's cells that it spans.
            if not values["onset"] or (identity := (column, *values.values())) in seen:
                continue
            seen.add(identity)
            onset, offset = (
                _seconds(values.pop(edge, "") or "0", name, number) for edge in ("onset", "offset")
            )
            values.pop("ordinal", None)
            yield _Cell(number, column, onset, offset, tuple(values.items()))


def _seconds(cell: str, name: str, number: int) -> float:
    seconds = elapsed_seconds(cell) if re.fullmatch(r"\d+(\.0)?|.*:.*", cell) else None
    if seconds is None:
        raise InputError(
            f"{name}, row {number}: “{cell[:40]}” is neither whole milliseconds nor a time like "
            "00:01:05:250. Export it from Datavyu again."
        )
    return seconds if ":" in cell else seconds / 1000


def _sheet(cells: Sequence[_Cell]) -> Sheet:
    """`Value` is each cell's code that is named like a student, or else its first."""
    codes = list(dict.fromkeys((cell.column, code) for cell in cells for code, _value in cell.values))

    def rows() -> Rows:
        yield 0, ["Column", "Onset", "Offset", "Value", *(f"{column}.{code}" for column, code in codes)]
        for cell in cells:
            # An empty code shows its own name in angle brackets.
            values = {
                (cell.column, code): "" if value == f"<{code}>" else value for code, value in cell.values
            }
            main = min(values, key=lambda key: not _STUDENT_CODE.search(key[1]), default=("", ""))
            # A cell that was never closed has an offset of 0.
            span = f"{cell.onset:.4f}", f"{cell.offset or cell.onset:.4f}"
            yield cell.number, [cell.column, *span, *(values.get(key, "") for key in (main, *codes))]

    return Sheet(rows, columns={"event": "Column", "time": "Onset", "end": "Offset", "students": "Value"})
