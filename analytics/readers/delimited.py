"""Splits text into rows of cells.

Many programs never quote a cell, or do not double the quotation marks inside one. So a mark that breaks
the rules of CSV, or that would swallow whole rows, is text.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from analytics.readers.rows import Rows

_MOST_LINES_IN_A_ROW = 1000
_LONGEST_MENDED_LINE = 20_000


def split_rows(text: Iterator[str], delimiter: str) -> Rows:
    ahead: deque[str] = deque()  # lines read in search of a closing mark

    def lines() -> Iterator[str]:
        for line in text:
            yield line
            while ahead:
                yield ahead.popleft()

    def onwards(line: str) -> Iterator[str]:
        yield line
        yield from ahead
        for more in text:
            ahead.append(more)
            yield more

    width = 0
    for number, line in enumerate(lines(), 1):
        if '"' not in line:
            row = line.rstrip("\r\n").split(delimiter)
        else:
            source = islice(onwards(line), _MOST_LINES_IN_A_ROW)
            reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
            try:
                row = next(reader)
            except csv.Error:
                row = []
            if row and not _swallows([line, *islice(ahead, reader.line_num - 1)], len(row), width, delimiter):
                for _ in range(reader.line_num - 1):
                    ahead.popleft()
            else:
                row = _with_stray_marks(line.rstrip("\r\n"), delimiter, width)
        if len(row) > width:
            width = len(row)
        yield number, row


def _swallows(lines: list[str], cells: int, width: int, delimiter: str) -> bool:
    """Whether a pair of stray quotes has joined cells or rows, judged by the table's usual `width`."""
    if len(lines) == 1:
        return delimiter == "\t" and cells < width == lines[0].count("\t") + 1
    if delimiter == "\t":  # no note holds many tabs, so half a row's worth is enough
        return sum(2 * line.count("\t") >= cells or 0 < line.count("\t") == width - 1 for line in lines) > 1
    # In a note, a comma has a space after it.
    counts = [line.count(delimiter) - line.count(f"{delimiter} ") for line in lines]
    return sum(count > 0 and (count + 1 >= cells or count + 1 == width) for count in counts) > 1


def _with_stray_marks(line: str, delimiter: str, width: int) -> list[str]:
    """The first way to split the line that fills the table's width. Failing that, at every delimiter."""
    mark = re.escape(delimiter)
    # A quoted cell ends before a delimiter with no space after it, or before any; or it is never closed.
    quoted = (f'".*?"(?={mark}(?! )|$)|', f'".*?"(?={mark}|$)|', f'".*?(?={mark}(?! )|$)|')
    ways = (
        re.findall(f"(?:^|{mark}) *({cell}[^{mark}]*)", f" {line}")
        for cell in (quoted if len(line) < _LONGEST_MENDED_LINE else ())
    )
    cells = next((way for way in ways if len(way) == width), line.split(delimiter))
    return [
        cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
        for cell in cells
    ]
