"""How many cells an .xlsx would take once loaded, found without loading it."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial, reduce

_CHUNK_BYTES, _OVERLAP = 2**20, 200
# A cell that has only a format closes itself, and takes no memory.
_COLUMN = re.compile(rb'c r="([A-Z]{1,3})\d+"[^<>/]*>')
_LAST_ROW = re.compile(rb'.*c r="[A-Z]{1,3}(\d{1,10})"[^<>/]*>', re.DOTALL)


def has_more_cells(archive: zipfile.ZipFile, most: int) -> bool:
    """A sheet is loaded as one rectangle, so the empty cells before its last ones count too."""
    total = 0
    for entry in archive.infolist():
        cells = 0
        for cells in _cells_so_far(archive, entry):
            if total + cells > most:
                return True
        total += cells
    return False


def _cells_so_far(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[int]:
    filled = width = height = 0
    text = b""
    with archive.open(entry) as file:
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            text = text[-_OVERLAP:] + chunk
            filled += chunk.count(b"</c>")  # A cell need not say where it is.
            if (columns := set(_COLUMN.findall(text))) and (last := _LAST_ROW.match(text)):
                width = max(width, *map(_column_number, columns))
                height = max(height, int(last[1]))
            yield max(filled, width * height)


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
