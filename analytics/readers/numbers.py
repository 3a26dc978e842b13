"""Parses numbers with decimal points or commas, thousands separators and spreadsheets' errors."""

import math
import re
from collections.abc import Callable
from functools import cache

import numpy as np

from analytics.errors import InputError
from analytics.readers.tables import CELL_BREAK, Table
from analytics.tracks import Floats

MISSING = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "nan", "nat", "null", "none"}
MISSING |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}

_NUMBER_ROLES = ("x", "y", "z", "time", "end", "image_x", "image_y", "left", "top", "width", "height")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([.,\s'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?")


class _AmbiguousError(ValueError):
    pass


def read_numbers(table: Table, role: str, *, metres_per_unit: float | None = None) -> Floats:
    """A column's values, NaN where there is none. The unit helps to tell 1.234 from 1234."""
    is_decimal = cache(lambda mark: _is_decimal_mark(table, mark, metres_per_unit))
    values = np.empty(len(table))
    done = 0
    for block in table.columns[role].blocks:
        parsed = _parse_plain(block, is_decimal)
        if parsed is None:
            parsed = []
            for index, cell in enumerate(block.split(CELL_BREAK), done):
                try:
                    parsed.append(_parse(cell, is_decimal))
                except _AmbiguousError:
                    raise InputError(
                        f"{table.place(role, index)}, where the mark could be for decimals or for "
                        "thousands. Save the table as .xlsx, or as CSV with commas between cells, "
                        "decimal points and no thousands separators."
                    ) from None
                except ValueError:
                    raise InputError(
                        f"{table.place(role, index)}, which is not a number. Correct it or delete the row."
                    ) from None
        values[done : done + len(parsed)] = parsed
        done += len(parsed)
    values[np.isinf(values)] = np.nan
    return values


def read_required_numbers(table: Table, role: str) -> Floats:
    values = read_numbers(table, role)
    require_values(table, role, ~np.isnan(values))
    return values


def require_values(table: Table, role: str, is_present: np.ndarray) -> None:
    if not is_present.all():
        raise InputError(f"{table.place(role, int(is_present.argmin()))}. Give a value or delete the row.")


def _parse_plain(block: str, is_decimal: Callable[[str], bool | None]) -> list[float] | None:
    """The quick way, for a block with no thousands separators and no words."""
    if any(mark in block and not is_decimal(mark) for mark in ".,"):
        return None
    try:
        return [float(cell or "nan") for cell in block.replace(",", ".").split(CELL_BREAK)]
    except ValueError:
        return None


def _parse(cell: str, is_decimal: Callable[[str], bool | None]) -> float:
    if cell.casefold() in MISSING:
        return math.nan
    cell = cell.replace("−", "-")
    if match := _AMBIGUOUS.fullmatch(cell):
        if is_decimal(match[1]) is None:
            raise _AmbiguousError
        return float(cell.replace(match[1], "." if is_decimal(match[1]) else ""))
    if match := _GROUPED.fullmatch(cell):
        return float(f"{match[1].replace(match[2], '')}.{match[3] or 0}")
    return float(cell.replace(",", "."))


def _is_decimal_mark(table: Table, mark: str, metres_per_unit: float | None) -> bool | None:
    """Whether this table's 1.234 or 1,234 is a little over one. None if nothing tells."""
    if table.never_groups_thousands or (
        mark == "." and not table.sheet.delimiter
    ):  # or a workbook's own numbers
        return True
    other_is_decimal = _shows_decimals(table, "," if mark == "." else ".")
    if (mark == "." and table.sheet.delimiter != ";" and not other_is_decimal) or _shows_decimals(
        table, mark
    ):
        return True
    if other_is_decimal:
        return False
    # The two readings are a thousandfold apart, and in these units only one of them fits a room.
    if metres_per_unit is not None and not 0.001 < metres_per_unit < 0.1:
        return metres_per_unit >= 0.1
    return None


def _shows_decimals(table: Table, mark: str) -> bool:
    """Whether some number has this mark where no thousands separator could stand."""
    telling = re.compile(
        rf"\0[+−-]?(?:(?:0?|\d{{4,}}|[\d\s'’]*[\s'’]\d+|\d+(?:[^\d\0:{mark}]\d{{3}})+)[{mark}]\d+"
        rf"|\d+[{mark}](?:\d\d?|\d{{4,}}|\d+[eE][+-]?\d+))(?![^\0])"
    )
    return any(
        mark in block and telling.search(CELL_BREAK + block)
        for role in _NUMBER_ROLES
        if role in table
        for block in table.columns[role].blocks
    )
