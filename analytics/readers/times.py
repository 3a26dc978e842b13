"""Columns of times: seconds, Unix timestamps, h:mm:ss, or dates with a time."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Literal

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers import dates, zones
from analytics.readers.dates import DAY, HOUR, Place
from analytics.readers.labels import Codes, clean_label, rows_by_code
from analytics.readers.numbers import MISSING, read_numbers
from analytics.readers.options import ReadOptions
from analytics.readers.tables import Table, shortened
from analytics.tracks import Floats

TIME_HEADINGS: tuple[str, ...] = (
    "time",
    "timestamp",
    "datetime",
    "unixtime",
    "elapsedtime",
    "elapsed",
    "seconds",
)
TIME_HEADINGS += ("t", "ts", "epoch", "uptime", "milliseconds", "millis", "ms", "micros", "nanos")

_SECONDS_PER = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "cs": 0.01, "ds": 0.1, "s": 1.0, "min": 60.0, "h": 3600.0}
# A unit may have a factor before it, as in "10 ms" or "1/100 s".
_UNIT_WORDS = re.compile(
    r"\b(?:(?P<times>\d+(?:\.\d+)?)(?:/(?P<per>[1-9]\d*))? ?)?"
    r"(?:(?P<ns>ns(ec)?s?|nano\w*)|(?P<us>[uμ]s(ec)?s?|micro\w*)|(?P<ms>ms(ec)?s?|milli\w*)"
    r"|(?P<cs>cs|centis\w*|hundredths?)|(?P<ds>ds|decis\w*|tenths?)"
    r"|(?P<s>ss?|secs?|seconds?)|(?P<min>mins?|minutes?)|(?P<h>h|hrs?|hours?)|(?P<count>frames?|ticks?|samples?))\b"
)
_UNIX_FROM = 1e8  # 1973. No lesson lasts that many seconds.
_UNIX_UNTIL = 1e11
# h:mm:ss from here on is a time of day, since no recording runs that long and no school starts earlier.
_TIME_OF_DAY_FROM = 5 * HOUR

_HAS_DATE_OR_COLON = re.compile(r":|\d[-/]\w+[-/]\d")
_DATE_AND_HOUR = re.compile(r"(?:(.*[^\s,])[\s,T_]+)?(\d\d?)")
_MINUTES_ONWARDS = re.compile(r"([0-5]\d):([0-5]\d(?:[.,]\d+)?)\s*(.*)")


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

    columns = [table.columns[role] for role in roles]
    if any(_HAS_DATE_OR_COLON.search(next(column.blocks)) for column in columns) or any(
        ":" in block for column in columns for block in column.blocks
    ):
        days = table.columns.get("date", repeat(""))
        cells = chain.from_iterable(
            zip(days, column, table.columns.get("zone", repeat(column.unit)), strict=False)
            for column in columns
        )
        if len(roles) > 1:
            series = np.concatenate([series * len(roles) + index for index in range(len(roles))])
        times, clock = _clock_times(cells, options, series, usually_day_first, place)
    else:
        # An end with no unit of its own has the start's.
        scales = [_seconds_per(table, role) or _seconds_per(table, roles[0]) or 1 for role in roles]
        times = np.concatenate(
            [read_numbers(table, role) * scale for role, scale in zip(roles, scales, strict=True)]
        )
        clock = _numeric_times(times, place)
    return times.reshape(len(roles), -1), clock


def check_unit(table: Table, times: Floats, series: Codes, *, longest_step: float) -> None:
    """Asks about bare numbers that lie too far apart to be seconds, as milliseconds do."""
    if _seconds_per(table, "time"):
        return
    own = times[max(rows_by_code(series), key=len)]
    moments = np.unique(own[~np.isnan(own)])
    if len(moments) < 2:
        return
    step = float(np.median(np.diff(moments)))
    # Unix timestamps may well run for days.
    length = step * (len(moments) - 1) if moments[0] < _UNIX_FROM else 0
    if (step >= longest_step and len(moments) > 10) or length > (
        4 * HOUR if step >= longest_step / 10 else DAY
    ):
        hours = (moments[-1] - moments[0]) / HOUR
        raise _which_unit(table, f"read as seconds, its rows are {step:,.0f} s apart for {hours:,.1f} hours")


def _seconds_per(table: Table, role: str) -> float | None:
    """None if the heading gives no unit."""
    column = table.columns[role]
    # The last unit holds, since a user's answer follows the file's own, as in "time (ticks) (ms)".
    unit = column.unit.rpartition("(")[2].replace("_", " ")
    match = _UNIT_WORDS.search(unit) or _UNIT_WORDS.fullmatch(column.key)
    if not match or ":" in unit:  # "h:m:s" is a format
        return None
    if match.lastgroup == "count":
        raise _which_unit(table, f"it counts {match[0]}")
    factor = float(match["times"] or 1) / float(match["per"] or 1)
    if not factor or re.search(r"[x×*/] ?\d|\de|\^|\d ?[x×*]|\d,", unit.replace(match[0], "1", 1)):
        raise _which_unit(table, f"“{shortened(unit)}” can be read in several ways")
    return _SECONDS_PER[str(match.lastgroup)] * factor


def _which_unit(table: Table, cause: str) -> MissingAnswer:
    heading = shortened(table.columns["time"].heading)
    return MissingAnswer(
        f"{table.name} does not say what unit of time “{heading}” is in: {cause}. Give the unit (s, ms, us, "
        f"ns, min or h), as in “{heading} (ms)”.",
        "columns",
    )


def _numeric_times(times: Floats, place: Place) -> Clock:
    """Turns `times` into seconds where they stand."""
    present = times[~np.isnan(times)]
    if _are_spreadsheet_days(present):
        raise InputError(
            f"{place(int(np.isnan(times).argmin()))}, which looks like a spreadsheet's count of days, not "
            "seconds. Format the column as a date and time with seconds, and save it again."
        )
    typical = float(np.median(present, overwrite_input=True)) if len(present) else 0.0
    is_unix = typical >= _UNIX_FROM
    divisor = 1.0
    while typical / divisor >= _UNIX_UNTIL and divisor < 1e9:  # milli-, micro- or nanoseconds
        divisor *= 1000
    # Rounded, so that 3000 ms is in second 3 and not a hair before it.
    times /= divisor
    times.clip(-_UNIX_UNTIL, _UNIX_UNTIL, out=times).round(6, out=times)
    if is_unix:
        times[times == 0] = np.nan  # a logger whose clock was not yet set
    stray = (np.abs(times) >= _UNIX_UNTIL) | (times < _UNIX_FROM if is_unix else times >= _UNIX_FROM)
    if stray.any():
        raise InputError(
            f"{place(int(stray.argmax()))}, which is not on the same clock as the other rows, or on any. "
            "Use either seconds from the start or Unix timestamps, or give the unit in the heading, "
            "as in “time (ms)”."
        )
    return Clock("unix" if is_unix else "seconds")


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
    ending: zones.Ending
    likely_zone: str  # from a column of zones or the heading, which may hold something else


def _clock_times(
    cells: Iterable[tuple[str, str, str]],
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
    if not any(any(hour.ending) for hour in hours):
        _pass_noon(times, np.array([hour.seconds for hour in hours]), hour_of)

    if hours[0].midnights is not None:
        readings = np.array([hour.midnights for hour in hours])
        midnights = dates.choose_day_order(
            readings, options.day_first, usually_day_first, lambda index: place(hours[index].first_index)
        )
    else:
        if np.nanmax(times) > 21 * HOUR and not ((times > 3 * HOUR) & (times < 21 * HOUR)).any():
            times[times < DAY / 2] += DAY  # the log runs past midnight
        if np.nanmin(times) < _TIME_OF_DAY_FROM and not any(any(hour.ending) for hour in hours):
            return times, Clock("elapsed")
        if options.date is None:
            return times, Clock("time_of_day")
        midnights = np.full(len(hours), dates.midnight(options.date))

    offsets = np.array([_offset(*each, options, place) for each in zip(hours, midnights, strict=True)])
    times += (midnights - np.nan_to_num(offsets))[hour_of]
    is_local = np.isnan(offsets)[hour_of] & ~np.isnan(times)
    for own in rows_by_code(series) if is_local.any() else ():
        if len(rows := own[is_local[own]]):
            times[rows] = dates.to_unix(times[rows], options.zone, partial(_place_among, place, rows))
    if options.time_zone != "UTC":
        return times, Clock("date", options.zone)
    stated = offsets[~np.isnan(offsets)]
    return times, Clock(
        "date", datetime.timezone(datetime.timedelta(seconds=stated[0])) if len(stated) else None
    )


def _place_among(place: Place, rows: Codes, index: int) -> str:
    return place(int(rows[index]))


def _pass_noon(times: Floats, hours: Floats, hour_of: Codes) -> None:
    """A 12-hour clock with no AM or PM goes from 12:59 to 1:00."""
    is_noon, is_afternoon = hours == 12 * HOUR, hours <= 5 * HOUR
    if (
        hours.min() == HOUR
        and hours.max() == 12 * HOUR
        and (is_noon[hour_of[:-1]] & (hours == HOUR)[hour_of[1:]]).any()
    ):
        times[is_afternoon[hour_of]] += 12 * HOUR


def _offset(hour: _Hour, midnight: float, options: ReadOptions, place: Place) -> float:
    """Seconds ahead of UTC, or NaN if the file does not say."""
    wall = dates.EPOCH + datetime.timedelta(seconds=midnight + hour.seconds)
    zone = zones.zone_called(hour.ending.zone or hour.likely_zone, wall, options.zone)
    if hour.ending.zone and not zone:
        raise zones.unknown_zone(place(hour.first_index), hour.ending.zone, options.zone)
    offset = zone.utcoffset(wall) if zone and zone != options.zone else None
    return np.nan if offset is None else offset.total_seconds()


def _split_cells(
    cells: Iterable[tuple[str, str, str]], count: int, place: Place
) -> tuple[Floats, Codes, list[_Hour]]:
    """Each cell's seconds past the hour, and which hour. Only a new hour needs the slow parsing."""
    seconds = np.full(count, np.nan)
    hour_of = np.zeros(count, np.int32)
    hours: list[_Hour] = []
    codes: dict[tuple[str, str, str, str], int] = {}
    for index, (date, cell, zone) in enumerate(cells):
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
        key = date, head, match[3], zone
        if key not in codes:
            hour = _parse_hour(*key, index)
            if hour is None:
                raise _not_a_time(place(index))
            codes[key] = len(hours)
            hours.append(hour)
        hour_of[index] = codes[key]
        seconds[index] = int(match[1]) * 60 + float(match[2].replace(",", "."))
    return seconds, hour_of, hours


def _parse_hour(date_cell: str, head: str, suffix: str, zone: str, index: int) -> _Hour | None:
    start = _DATE_AND_HOUR.fullmatch(head) if len(head) < 60 else None
    if (
        not start
        or not (ending := zones.parse_ending(suffix))
        or (hour := ending.hour(int(start[2]))) is None
    ):
        return None
    date = f"{start[1] or clean_label(date_cell)} {ending.year}".strip()
    midnights = dates.parse_date(date) if date else None
    if midnights and np.isnan(midnights).all():
        return None
    return _Hour(index, hour * HOUR, midnights, ending, zone)


def _not_a_time(place: str) -> InputError:
    return InputError(
        f"{place}, which is not a time, or has no valid date. Write the whole column as seconds, "
        "as h:mm:ss, or like 2024-05-16 10:24:06, and any time zone like +02:00 or CEST."
    )
