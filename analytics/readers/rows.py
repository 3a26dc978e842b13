"""A file as rows of text, which is what every format is turned into, and the rows that are left out."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, TypeVar

from analytics.errors import InputError

# A title and export details may stand above the header.
HEADER_SEARCH_ROWS = 50
ROWS_SHOWN = 5

Rows = Iterator[tuple[int, list[str]]]  # each with its number, as the user's own program shows it
_Item = TypeVar("_Item")

_ELAPSED = re.compile(r"(?:(\d+):(\d\d):)?(\d+)(?:[.,](\d+)|:(\d{3}))?")
_TOTALS = {"total", "totals", "grand total"}


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a sheet of a workbook, text split at one delimiter, or a converted format.

    A converted format starts with its header, and gives the heading of each role in `columns`.
    """

    rows: Callable[[], Rows]
    title: str = ""
    delimiter: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)

    def top(self) -> Rows:
        """The rows that could be the header."""
        return islice(self.rows(), 1 if self.columns else HEADER_SEARCH_ROWS)

    def body(self, header_number: int, header: list[str], name: str) -> Rows:
        """Every other row that is not blank: as wide as the header, or else `LeftOut`."""
        width, held = len(header), None
        for number, row in self.rows():
            if number == header_number or not "".join(row).strip():
                continue
            if number < header_number or row == header:
                row = LeftOut([ABOVE_HEADER if number < header_number else "a repeat of the header"])
            elif len(row) != width and not isinstance(row, LeftOut):
                if "".join(row[width:]).strip():
                    raise InputError(
                        f"{name}, row {number}: it has {len(row)} cells, but the header has {width}. "
                        f"Put quotation marks around any cell that holds a “{self.delimiter}”."
                    )
                row = row[:width] + [""] * (width - len(row))
            if held:
                yield held
            held = number, row
        if held:
            first, *others = (cell.strip(" :").casefold() for cell in held[1] if cell.strip())
            # Sum is a surname too.
            is_totals = first in _TOTALS or (first == "sum" and not any(map(str.isalpha, "".join(others))))
            yield (held[0], LeftOut(["totals"])) if is_totals else held


class LeftOut(list[str]):
    """Stands for a row that holds no data, so that it is still counted. Its one cell is the reason."""


ABOVE_HEADER = "text above the header"


class Dropped(NamedTuple):
    """How many rows were left out for one reason. A reason is worded to follow "3 rows with"."""

    rows: int
    first_numbers: list[int]


class Accounted(list[_Item]):
    """What was read from a table, with the rows that were left out."""

    def __init__(self, items: Iterable[_Item], dropped: dict[str, Dropped]) -> None:
        super().__init__(items)
        self.dropped = dropped


def spelt(heading: str) -> str:
    return unicodedata.normalize("NFKC", heading).strip().casefold()


def beside(own: list[str], header: Iterable[str]) -> list[str]:
    """A converted table's own headings, then the file's, which are kept since one may name the lesson."""
    taken = {heading.casefold() for heading in own}
    return own + ["" if heading.strip().casefold() in taken else heading for heading in header]


def left_out(dropped: Mapping[str, Dropped]) -> list[str]:
    """Like "3 rows with no time, first row 7"."""
    return [
        f"{rows:,} row{'s' * (rows > 1)} with {reason}{f', first row {first[0]}' if first else ''}"
        for reason, (rows, first) in dropped.items()
        if rows
    ]


def elapsed_seconds(cell: str) -> float | None:
    """A coding program's time: a number, h:mm:ss.mmm or h:mm:ss:mmm."""
    match = _ELAPSED.fullmatch(cell.strip()[:40])
    if not match:
        return None
    hours, minutes, seconds, decimals, milliseconds = match.groups("")
    return int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(f"{seconds}.{decimals or milliseconds}")
