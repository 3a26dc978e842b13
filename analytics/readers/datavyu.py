"""Datavyu's projects and its flat exports, as one table with a row for each cell."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from analytics.errors import InputError
from analytics.readers.rows import LeftOut, Rows, Sheet, beside, elapsed_seconds

DATABASE_START = re.compile(r"#[1-4],*[\r\n]")
MAX_DATABASE_BYTES = 100_000_000

_COLUMN = re.compile(r"(.+?) \(([A-Z_]+)(?:,.*?)?\)(?:-(.*))?")
_CELL = re.compile(r"(\d+:\d\d:\d\d:\d{3}),(\d+:\d\d:\d\d:\d{3}),?(.*)", re.DOTALL)
_VALUE = re.compile(r"((?:\\.|[^\\,])*),", re.DOTALL)
_STUDENT_CODE = re.compile(r"student|pupil|child|subject|who", re.IGNORECASE)
_HEADER = ["Column", "Onset", "Offset", "Value"]
_COLUMNS = dict(zip(("event", "time", "end", "students"), _HEADER, strict=True))


@dataclass(frozen=True)
class _Cell:
    number: int
    column: str
    onset: float
    offset: float
    values: dict[str, str]  # by code


def check_size(size: int, name: str) -> None:
    if size > MAX_DATABASE_BYTES:
        raise InputError(
            f"{name} is over the limit of 100 MB for a Datavyu file. Export the column of visits."
        )


def database_sheet(lines: Iterable[str], name: str) -> Sheet:
    """The `db` file inside an .opf, which Datavyu also saves on its own as .csv."""
    cells = list(_database_cells(lines, name))
    codes = list(dict.fromkeys((cell.column, code) for cell in cells for code in cell.values))

    def rows() -> Rows:
        yield 0, [*_HEADER, *(f"{column}.{code}" for column, code in codes)]
        for cell in cells:
            own = (cell.values.get(code, "") if column == cell.column else "" for column, code in codes)
            yield cell.number, [*_row(cell), *own]

    return Sheet(rows, columns=_COLUMNS)


def flat_export(sheet: Sheet, name: str) -> Sheet | None:
    """Columns side by side, as `visit.onset,visit.offset,visit.student`.

    A cell is repeated beside each of another column's cells that it spans. `Cell` tells a repeat.
    """
    for number, cells in sheet.top():
        headings = [re.fullmatch(r"([^,;|\t]+)[._]onset", cell.strip(), re.IGNORECASE) for cell in cells]
        if len(cells) > 1 and (columns := [heading[1] for heading in headings if heading]):
            rows = partial(_flat_rows, sheet, name, number, cells, columns)
            return Sheet(rows, columns={**_COLUMNS, "cell": "Cell"})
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
            yield _Cell(number, column, onset, offset, _filled(dict(zip(codes, values, strict=False))))
        elif not cell and (declared := _COLUMN.fullmatch(line)):
            column, is_matrix = declared[1], declared[2] == "MATRIX"
            codes = [code.partition("|")[0] for code in (declared[3] or "value").split(",")]
        elif column and line:
            raise InputError(
                f"{name}, line {number}: Datavyu does not write such a line. Save it from Datavyu again."
            )


def _flat_rows(
    sheet: Sheet, name: str, header_number: int, header: list[str], columns: Sequence[str]
) -> Rows:
    codes: dict[str, dict[str, int]] = {column: {} for column in columns}
    for at, heading in enumerate(cell.strip() for cell in header):
        owners = [each for each in columns if re.match(f"{re.escape(each)}[._].", heading, re.IGNORECASE)]
        if owner := max(owners, key=len, default=""):
            codes[owner][heading[len(owner) + 1 :].casefold()] = at
    yield 0, beside([*_HEADER, "Cell"], header)
    for number, row in sheet.body(header_number, header, name):
        if type(row) is LeftOut:
            yield number, row
        elif not (present := [column for column in codes if row[codes[column]["onset"]].strip()]):
            yield number, LeftOut(["no onset"])
        else:
            for column in present:
                values = {code: row[at].strip() for code, at in codes[column].items()}
                identity = repr([column, *values.values()])
                span = [_seconds(values.pop(edge, "") or "0", name, number) for edge in ("onset", "offset")]
                values.pop("ordinal", None)
                yield (
                    number,
                    [*_row(_Cell(number, column, span[0], span[1], _filled(values))), identity, *row],
                )


def _seconds(cell: str, name: str, number: int) -> float:
    seconds = elapsed_seconds(cell) if re.fullmatch(r"\d+(\.0)?|.*:.*", cell) else None
    if seconds is None:
        raise InputError(
            f"{name}, row {number}: “{cell[:40]}” is neither whole milliseconds nor a time like "
            "00:01:05:250. Export it from Datavyu again."
        )
    return seconds if ":" in cell else seconds / 1000


def _filled(values: Mapping[str, str]) -> dict[str, str]:
    """An empty code shows its own name in angle brackets."""
    return {
        code: "" if value.casefold() == f"<{code.casefold()}>" else value for code, value in values.items()
    }


def _row(cell: _Cell) -> list[str]:
    """`Value` is the cell's code that is named like a student, or else its first."""
    main = min(cell.values, key=lambda code: not _STUDENT_CODE.search(code), default="")
    # A cell that was never closed has an offset of 0.
    return [cell.column, f"{cell.onset:.4f}", f"{cell.offset or cell.onset:.4f}", cell.values.get(main, "")]
