"""Columns of times: seconds, Unix timestamps, h:mm:ss, or dates with a time."""

import datetime
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Literal

import numpy as np

from analytics.errors import InputError
from analytics.readers import dates
from analytics.readers.dates import DAY, HOUR, Place
from analytics.readers.labels import Codes, clean_label
from analytics.readers.numbers import MISSING, read_numbers
from analytics.readers.options import ReadOptions
from analytics.readers.tables import Table
from analytics.tracks import Floats

TIME_HEADINGS = ("time", "timestamp", "datetime", "unixtime", "elapsedtime", "elapsed", "seconds", "t")

_SECONDS_PER = {"ms": 0.001, "msec": 0.001, "milliseconds": 0.001, "min": 60, "mins": 60, "minutes": 60}
_UNIX_FROM = 1e8  # 1973. No lesson lasts that many seconds.
_UNIX_UNTIL = 1e11
# h:mm:ss from here on is a time of day, since no recording runs that long and no school starts earlier.
_TIME_OF_DAY_FROM = 5 * HOUR

_HAS_DATE_OR_COLON = re.compile(r":|\d[-/]\w+[-/]\d")
_DATE_AND_HOUR = re.compile(r"(?:(.*[^\s,])[\s,T_]+)?(\d\d?)")
_MINUTES_ONWARDS = re.compile(r"([0-5]\d):([0-5]\d(?:[.,]\d+)?)\s*(.*)")
_SUFFIX = re.compile(r"(?:([ap])\.?m\.?)?\s*(z|utc|gmt)?\s*(?:([+-])([01]?\d)(?::?([0-5]\d))?)?")


@dataclass(frozen=True)
class Clock:
    """How a file writes its times. `zone` is None for dates that came with none, read as UTC."""

    kind: Literal["seconds", "unix", "elapsed", "time_of_day", "date"] = "seconds"
    zone: datetime.tzinfo | None = None

    @property
    def is_absolute(self) -> bool:
        return self.kind in ("unix", "date")

    def format(self, seconds: float) -> str:
        """A sample's time as its file would write it, with clock times in ISO 8601."""
        if self.kind in ("seconds", "unix"):
            return f"{seconds + 0.0:.0f}"
        moment = datetime.datetime.fromtimestamp(seconds, self.zone or datetime.UTC)
        if self.kind == "date":
            return moment.replace(tzinfo=self.zone).isoformat()
        return moment.time().isoformat()


def read_times(
    table: Table,
    roles: Sequence[str],
    options: ReadOptions,
    series: Codes,
    *,
    usually_day_first: bool | None = None,
) -> tuple[Floats, Clock]:
    """One row of seconds per role, all on one clock, NaN where a cell is empty.

    Rows with the same code in `series` come from one source in order.
    """

    def place(index: int) -> str:
        return table.place(roles[index // len(table)], index % len(table))

    if any(_HAS_DATE_OR_COLON.search(table.columns[role].blocks[0]) for role in roles) or any(
        ":" in block for role in roles for block in table.columns[role].blocks
    ):
        cells = chain.from_iterable(
            zip(table.columns.get("date", repeat("")), table.columns[role], strict=False) for role in roles
        )
        series = np.concatenate([series * len(roles) + index for index in range(len(roles))])
        times, clock = _clock_times(cells, options, series, usually_day_first, place)
    else:
        columns = [
            read_numbers(table, role) * _SECONDS_PER.get(table.columns[role].unit, 1) for role in roles
        ]
        times, clock = _numeric_times(np.concatenate(columns), place)
    return times.reshape(len(roles), -1), clock


def _numeric_times(times: Floats, place: Place) -> tuple[Floats, Clock]:
    present = times[~np.isnan(times)]
    if _are_spreadsheet_days(present):
        raise InputError(
            f"{place(int(np.isnan(times).argmin()))}, which looks like a spreadsheet's count of days, not "
            "seconds. Format the column as a date and time with seconds, and save it again."
        )
    typical = float(np.median(present)) if len(present) else 0.0
    is_unix = typical >= _UNIX_FROM
    divisor = 1.0
    while typical / divisor >= _UNIX_UNTIL and divisor < 1e9:  # milli-, micro- or nanoseconds
        divisor *= 1000
    # Rounded, so that 3000 ms is in second 3 and not a hair before it.
    times = (times / divisor).clip(-_UNIX_UNTIL, _UNIX_UNTIL).round(6)
    if is_unix:
        times[times == 0] = np.nan  # a logger whose clock was not yet set
    stray = (np.abs(times) >= _UNIX_UNTIL) | (times < _UNIX_FROM if is_unix else times >= _UNIX_FROM)
    if stray.any():
        raise InputError(
            f"{place(int(stray.argmax()))}, which is not on the same clock as the other rows, or on any. "
            "Use either seconds from the start or Unix timestamps."
        )
    return times, Clock("unix" if is_unix else "seconds")


def _are_spreadsheet_days(values: Floats) -> bool:
    """Shown as a number, 09:15:03 is 0.385451, and 45365.385451 with its date.

    Seconds can be that large, but not also this close together, this fine, and never near a whole number.
    """
    if not len(values) or not (36_526 < values.min() <= values.max() < 73_000 or values.max() < 1):
        return False
    fractions = values % 1
    if fractions.min() < _TIME_OF_DAY_FROM / DAY or np.allclose(fractions, fractions.round(3), 0, 1e-7):
        return False
    steps = np.diff(np.unique(values))
    return bool(len(steps) and steps.min() < 0.02)


@dataclass(frozen=True)
class _Hour:
    """What many cells share: all but the minutes and seconds."""

    first_index: int
    seconds: float
    midnights: tuple[float, float] | None
    offset: float
    is_time_of_day: bool


def _clock_times(
    cells: Iterable[tuple[str, str]],
    options: ReadOptions,
    series: Codes,
    usually_day_first: bool | None,
    place: Place,
) -> tuple[Floats, Clock]:
    times, hour_of, hours = _split_cells(cells, len(series), place)
    if not hours:
        return times, Clock()
    for hour in hours:
        if (hour.midnights is None) != (hours[0].midnights is None):
            raise InputError(f"{place(hour.first_index)}. Give a date in every row or in none.")
    times += np.array([hour.seconds for hour in hours])[hour_of]
    offsets = np.array([hour.offset for hour in hours], np.float64)

    if hours[0].midnights is not None:
        readings = np.array([hour.midnights for hour in hours])
        times += dates.choose_day_order(
            readings, options.day_first, usually_day_first, lambda index: place(hours[index].first_index)
        )[hour_of]
    else:
        if np.nanmax(times) > 21 * HOUR and not (np.abs(times - DAY / 2) < 9 * HOUR).any():
            times[times < DAY / 2] += DAY  # the log runs past midnight
        if np.nanmin(times) < _TIME_OF_DAY_FROM and not any(hour.is_time_of_day for hour in hours):
            return times, Clock("elapsed")
        if options.date is None:
            return times, Clock("time_of_day")
        times += dates.midnight(options.date)

    zone = options.zone
    times -= np.nan_to_num(offsets)[hour_of]
    is_local = np.isnan(offsets)[hour_of] & ~np.isnan(times)
    if is_local.any():
        times[is_local] = dates.to_unix(
            times[is_local], zone, series[is_local], lambda index: place(int(np.flatnonzero(is_local)[index]))
        )
    if options.time_zone != "UTC":
        return times, Clock("date", zone)
    stated = offsets[~np.isnan(offsets)]
    return times, Clock(
        "date", datetime.timezone(datetime.timedelta(seconds=stated[0])) if len(stated) else None
    )


def _split_cells(
    cells: Iterable[tuple[str, str]], count: int, place: Place
) -> tuple[Floats, Codes, list[_Hour]]:
    """Each cell's seconds past the hour, and which hour. Only a new hour needs the slow parsing."""
    seconds = np.full(count, np.nan)
    hour_of = np.zeros(count, np.int32)
    hours: list[_Hour] = []
    codes: dict[tuple[str, str, str], int] = {}
    for index, (date, cell) in enumerate(cells):
        head, _, tail = cell.partition(":")
        match = _MINUTES_ONWARDS.fullmatch(tail)
        if not match:
            if cell.casefold() in MISSING:
                continue
            if re.fullmatch(r"\d\d([.,]\d+)?\s*([a-zA-Z].*|[+-][\d:]+)?", tail):
                raise InputError(
                    f"{place(index)}, which lacks either the hours or the seconds. Write times as h:mm:ss. "
                    "A spreadsheet drops the seconds from a CSV file unless the cells' format shows them."
                )
            raise _not_a_time(place(index))
        key = date, head, match[3]
        if key not in codes:
            hour = _parse_hour(*key, index)
            if hour is None:
                raise _not_a_time(place(index))
            codes[key] = len(hours)
            hours.append(hour)
        hour_of[index] = codes[key]
        seconds[index] = int(match[1]) * 60 + float(match[2].replace(",", "."))
    return seconds, hour_of, hours


def _parse_hour(date_cell: str, head: str, suffix: str, index: int) -> _Hour | None:
    start = _DATE_AND_HOUR.fullmatch(head) if len(head) < 60 else None
    ending = _SUFFIX.fullmatch(suffix.casefold()) if len(suffix) < 20 else None
    if not start or not ending:
        return None
    hour = int(start[2])
    half_of_day, utc, sign, offset_hours, offset_minutes = ending.groups()
    if hour > (12 if half_of_day else 23):
        return None
    if half_of_day:
        hour = hour % 12 + 12 * (half_of_day == "p")
    offset = 0.0 if utc else math.nan
    if sign:
        offset = int(f"{sign}1") * (int(offset_hours) * HOUR + int(offset_minutes or 0) * 60)
    date = start[1] or clean_label(date_cell)
    midnights = dates.parse_date(date) if date else None
    if midnights and np.isnan(midnights).all():
        return None
    return _Hour(index, hour * HOUR, midnights, offset, is_time_of_day=bool(suffix))


def _not_a_time(place: str) -> InputError:
    return InputError(
        f"{place}, which is not a time, or has no valid date. Write the whole column as seconds, "
        "as h:mm:ss, or like 2024-05-16 10:24:06, with any time zone as an offset like +02:00."
    )
