"""Turns a file into rows of text, whether it is delimited text, a workbook or another program's own."""

import datetime
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import charset_normalizer
import python_calamine

from analytics.errors import InputError
from analytics.readers import datavyu, elan, pozyx
from analytics.readers.delimited import split_rows
from analytics.readers.rows import HEADER_SEARCH_ROWS, Rows, Sheet
from analytics.readers.workbook_size import has_more_cells

# Four hours of 100 people at 10 Hz are 14.4 million rows, and 4.8 GB as Pozyx's messages.
MAX_BYTES = 5_000_000_000
MAX_ROWS = 15_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_WORKBOOK_CELLS = 20_000_000
MAX_ROW_BYTES = 1_000_000

_DELIMITERS = (",", ";", "\t", "|")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_START = re.compile(r'[\s\[]*\{\s*"')


class RowLimit(NamedTuple):
    rows: int = MAX_ROWS
    remedy: str = "Split it by lesson."
    wording: str = ""

    @property
    def workbook_cells(self) -> int:
        return min(100 * self.rows, MAX_WORKBOOK_CELLS)

    def refusal(self, name: str) -> InputError:
        rows = "15 million rows for a table" if self.rows == MAX_ROWS else f"{self.rows:,} rows"
        return InputError(f"{name} is over the limit of {self.wording or rows}. {self.remedy}")


def open_sheets(path: Path, name: str, code_page: str, limit: RowLimit) -> list[Sheet]:
    """Every way to read the file. Its content decides, since stored files have no extension."""
    try:
        with path.open("rb") as file:
            if (size := path.stat().st_size) > MAX_BYTES:
                raise InputError(f"{name} is over the limit of 5 GB for a table. Split it by lesson.")
            if not path.is_file():
                raise InputError(f"{name} is not a plain file. Save the table to a file first.")
            if file.read(4) in _WORKBOOK_SIGNATURES:
                return _workbook_sheets(file, size, name, limit)
        sample, has_endless_row = _survey(path, name, limit)
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}.") from error

    # Tables are mostly digits and punctuation, which the default threshold takes for garbled text.
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", code_page], threshold=100, preemptive_behaviour=False
    )
    # A code page decodes anything, and can score better than the Chinese names in a valid UTF-8 file.
    match = next((each for each in matches if each.encoding == "utf_8"), matches.best())
    if match is None:
        raise not_a_table(name)
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    open_text = partial(path.open, encoding=encoding, newline="")
    with open_text(errors="replace") as text:
        start = text.read(1000)
    if _JSON_START.match(start):
        return [Sheet(partial(_text_rows, open_text, name, partial(pozyx.rows, name=name)))]
    if elan.EAF_START.match(start):
        return [elan.eaf_sheet(path, name)]
    if datavyu.DATABASE_START.match(start):
        datavyu.check_size(size, name)
        with open_text(errors="replace") as text:
            return [datavyu.database_sheet(text, name)]
    if has_endless_row:
        raise InputError(f"{name} is over the limit of 1 MB for a row. Save it as CSV in UTF-8, or as .xlsx.")
    return [
        Sheet(partial(_text_rows, open_text, name, partial(split_rows, delimiter=mark)), delimiter=mark)
        for mark in _DELIMITERS
    ]


def _survey(path: Path, name: str, limit: RowLimit) -> tuple[bytes, bool]:
    """The first block that is not ASCII, which shows the encoding, and whether a row is too long."""
    sample, lines, has_endless_row = "", 0, False
    with path.open(encoding="latin_1", newline="") as file:
        while block := file.read(MAX_ROW_BYTES):
            block += (rest_of_line := file.readline(MAX_ROW_BYTES))
            has_endless_row |= len(rest_of_line) == MAX_ROW_BYTES
            sample = block if sample.isascii() else sample
            lines += block.count("\n") or block.count("\r")
            # Blank rows do not count towards a lower limit, so that one is checked as the rows are read.
            if lines > MAX_ROWS + HEADER_SEARCH_ROWS:
                raise limit.refusal(name)
    return sample.encode("latin_1") + bytes(len(sample) % 2), has_endless_row  # UTF-16 comes in pairs


def not_a_table(name: str) -> InputError:
    return InputError(f"{name} is not a table that can be read. Save it as CSV in UTF-8, or as .xlsx.")


def _text_rows(open_text: Callable[[], TextIO], name: str, split: Callable[[TextIO], Rows]) -> Rows:
    try:
        with open_text() as text:
            yield from split(text)
    except UnicodeError as error:
        raise not_a_table(name) from error


def _workbook_sheets(file: BinaryIO, size: int, name: str, limit: RowLimit) -> list[Sheet]:
    too_large = InputError(f"{name} is over the limit of 1 GB unpacked. {limit.remedy}")
    if size > MAX_UNPACKED_BYTES:
        raise too_large
    try:
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise too_large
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
        file.seek(0)
        workbook = python_calamine.CalamineWorkbook.from_filelike(file)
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
        cells = [cell_text(cell) for cell in row]
        for column, (bottom, text) in carried.items():
            if index <= bottom:
                cells[column] = text
        for column, bottom in merged_from.get(index, ()):
            if 0 <= column < len(cells):
                carried[column] = bottom, cells[column]
        yield index + 1, cells


def cell_text(cell: object) -> str:
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(cell, datetime.date) and not isinstance(cell, datetime.datetime):
        return f"{cell} 00:00:00"  # a moment at midnight arrives as a bare date
    return str(cell)
