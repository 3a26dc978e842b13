"""Turns a file into rows of text, whether it is delimited text, a workbook or another program's own."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TextIO

import charset_normalizer
import python_calamine

from analytics.errors import InputError
from analytics.readers import datavyu, elan, pozyx
from analytics.readers.rows import HEADER_SEARCH_ROWS, BrokenRow, Rows, Sheet
from analytics.readers.workbook_size import has_more_cells

MAX_BYTES = 500_000_000
MAX_ROWS = 10_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_ROW_BYTES = 1_000_000

_DELIMITERS = (",", ";", "\t", "|")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')


class RowLimit(NamedTuple):
    rows: int = MAX_ROWS
    remedy: str = "Split it by lesson."

    @property
    def workbook_cells(self) -> int:
        return min(100 * self.rows, MAX_WORKBOOK_CELLS)

    def refusal(self, name: str) -> InputError:
        rows = "10 million rows for a table" if self.rows == MAX_ROWS else f"{self.rows:,} rows"
        return InputError(f"{name} is over the limit of {rows}. {self.remedy}")


def open_sheets(path: Path, name: str, code_page: str, limit: RowLimit) -> list[Sheet]:
    """Every way to read the file. Its content decides, since stored files have no extension."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{name} is over the limit of 500 MB for a table. Split it by lesson.")
            if not path.is_file():
                raise InputError(f"{name} is not a plain file. Save the table to a file first.")
            data = file.read()
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}.") from error
    if data.startswith(_WORKBOOK_SIGNATURES):
        return _workbook_sheets(data, name, limit)
    # Blank rows do not count towards a lower limit, so that one is checked as the rows are read.
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS + HEADER_SEARCH_ROWS:
        raise limit.refusal(name)

    # Tables are mostly digits and punctuation, which the default threshold takes for garbled text.
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", code_page], threshold=100, preemptive_behaviour=False
    )
    # A code page decodes anything, and can score better than the Chinese names in a valid UTF-8 file.
    match = next((each for each in matches if each.encoding == "utf_8"), matches.best())
    if match is None:
        raise not_a_table(name)
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    open_text = partial(path.open, encoding=encoding, newline="")
    with open_text() as text:
        start = text.read(1000)
    if _JSON_START.match(start):
        return [Sheet(partial(pozyx.rows, open_text, name))]
    if elan.EAF_START.match(start):
        return [elan.eaf_sheet(path, name)]
    if datavyu.DATABASE_START.match(start):
        datavyu.check_size(len(data), name)
        with open_text() as text:
            return [datavyu.database_sheet(text, name)]
    if _has_endless_row(data):
        raise InputError(f"{name} is over the limit of 1 MB for a row. Save it as CSV in UTF-8, or as .xlsx.")
    return [Sheet(partial(_text_rows, open_text, name, mark), delimiter=mark) for mark in _DELIMITERS]


def _has_endless_row(data: bytes) -> bool:
    """Each cell would become an object. Looking at whole blocks finds any row of twice the limit."""
    return any(
        all(data.find(mark, end - MAX_ROW_BYTES, end) < 0 for mark in b"\n\r")
        for end in range(MAX_ROW_BYTES, len(data), MAX_ROW_BYTES)
    )


def not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table that can be read. Save it as CSV in UTF-8, or as .xlsx.")


def _text_rows(open_text: Callable[[], TextIO], name: str, delimiter: str) -> Rows:
    with open_text() as text:
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        number = 0
        while True:
            try:
                for number, row in enumerate(reader, number + 1):  # noqa: B020
                    yield number, row
                return
            except csv.Error as error:
                number += 1
                yield number, BrokenRow([str(error)])
            except UnicodeError as error:
                raise not_a_table(name) from error


def _workbook_sheets(data: bytes, name: str, limit: RowLimit) -> list[Sheet]:
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise InputError(f"{name} is over the limit of 1 GB unpacked. {limit.remedy}")
                if {"db", "project"} <= set(archive.namelist()):
                    datavyu.check_size(archive.getinfo("db").file_size, name)
                    return [
                        datavyu.database_sheet(archive.read("db").decode(errors="replace").split("\n"), name)
                    ]
                if has_more_cells(archive, limit.workbook_cells):
                    raise InputError(
                        f"{name} is over the limit of {limit.workbook_cells:,} cells for a workbook, with "
                        "the empty ones. Delete any stray cell far from the table, or save it as CSV."
                    )
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        return [
            _load_sheet(workbook, sheet.name)
            for sheet in workbook.sheets_metadata
            if sheet.visible == python_calamine.SheetVisibleEnum.Visible
            and sheet.typ == python_calamine.SheetTypeEnum.WorkSheet
        ]
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(
            f"{name} is not a workbook that can be opened: it is damaged, has a password or a stray cell "
            "far from the table, or is another kind of file. Save the table again as .xlsx or CSV."
        ) from error


def _load_sheet(workbook: python_calamine.CalamineWorkbook, title: str) -> Sheet:
    try:
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except python_calamine.MergedCellsNotSupported:  # in OpenDocument files
        sheet, merged = workbook.get_sheet_by_name(title, load_merged_cells=False), []
    return Sheet(partial(_sheet_rows, sheet, merged), title=title)


def _sheet_rows(
    sheet: python_calamine.CalamineSheet, merged: list[tuple[tuple[int, int], tuple[int, int]]]
) -> Rows:
    if sheet.start is None:
        return
    # A cell merged down over several rows, such as a lesson's name, is stored in the first alone.
    merged_from = defaultdict(list)
    for (top, left), (bottom, _) in merged:
        merged_from[top].append((left - sheet.start[1], bottom))
    carried: dict[int, tuple[int, str]] = {}
    for index, row in enumerate(sheet.iter_rows()):
        cells = [_cell_text(cell) for cell in row]
        for column, (bottom, text) in carried.items():
            if index <= bottom:
                cells[column] = text
        for column, bottom in merged_from.get(index, ()):
            if 0 <= column < len(cells):
                carried[column] = bottom, cells[column]
        yield index + 1, cells


def _cell_text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, datetime.date) and not isinstance(cell, datetime.datetime):
        return f"{cell} 00:00:00"  # a moment at midnight arrives as a bare date
    return str(cell)
