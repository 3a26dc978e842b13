"""A file as rows of text, which is what every format is turned into."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

# A title and export details may stand above the header.
HEADER_SEARCH_ROWS = 50

Rows = Iterator[tuple[int, list[str]]]  # each with its number, as the user's own program shows it

_ELAPSED = re.compile(r"(?:(\d+):(\d\d):)?(\d+)(?:[.,](\d+)|:(\d{3}))?")


@dataclass(frozen=True)
class Sheet:
    """One way to read a file: a sheet of a workbook, text split at one delimiter, or a converted format.

    A converted format gives the heading of each role in `columns`.
    """

    rows: Callable[[], Rows]
    title: str = ""
    delimiter: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)


class BrokenRow(list[str]):
    """A row with a stray quotation mark. Above the header it does no harm."""


def elapsed_seconds(cell: str) -> float | None:
    """A coding program's time: a number, h:mm:ss.mmm or h:mm:ss:mmm."""
    match = _ELAPSED.fullmatch(cell.strip()[:40])
    if not match:
        return None
    hours, minutes, seconds, decimals, milliseconds = match.groups("")
    return int(hours or 0) * 3600 + int(minutes or 0) * 60 + float(f"{seconds}.{decimals or milliseconds}")
