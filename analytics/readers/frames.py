"""A pandas DataFrame as rows of text, so that it meets the same checks as a file."""

from functools import partial

import numpy as np
import pandas as pd

from analytics.readers.rows import Rows, Sheet
from analytics.readers.sheets import cell_text

_ROWS_AT_ONCE = 5000


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """Rows are numbered from 1. A named index counts as a column."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    return Sheet(partial(_rows, frame))


def _rows(frame: pd.DataFrame) -> Rows:
    yield 0, [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    for first in range(0, len(frame), _ROWS_AT_ONCE):
        columns = [_cells(column) for _name, column in frame.iloc[first : first + _ROWS_AT_ONCE].items()]
        yield from enumerate(map(list, zip(*columns, strict=True)), first + 1)


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind == "M":
        cells = _moments(column)
    elif isinstance(column.dtype, pd.StringDtype):
        cells = column.tolist()
    elif column.dtype.kind in "biuf":
        # Writing a number is the slow step, and times and tags repeat from row to row.
        codes, numbers = pd.factorize(column, use_na_sentinel=False)
        cells = np.array(list(map(str, numbers.tolist())), object)[codes].tolist()
    else:
        cells = list(map(_text, column.tolist()))
    for index in np.flatnonzero(column.isna()).tolist():
        cells[index] = ""
    return cells


def _text(value: object) -> str:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        # With a semicolon after each, a lone "Okafor, Ada" is not taken for two.
        return "".join(f"{each};" for each in (sorted(value, key=str) if isinstance(value, set) else value))
    return "" if value is pd.NaT else cell_text(value)


def _moments(column: pd.Series) -> list[str]:
    """As `str` would write each, but many times faster."""
    wall = column.dt.tz_localize(None)
    texts = [each.replace("T", " ").removesuffix(".000000") for each in np.datetime_as_string(wall, "us")]
    if column.dt.tz is None:
        return texts
    minutes = ((wall - column.dt.tz_convert(None)).dt.total_seconds().fillna(0) // 60).astype(int).tolist()
    offsets = {each: "{}{:02}:{:02}".format("+-"[each < 0], *divmod(abs(each), 60)) for each in set(minutes)}
    return [text + offsets[each] for text, each in zip(texts, minutes, strict=True)]
