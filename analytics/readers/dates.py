"""Calendar dates, and local times across a change of daylight saving."""

import datetime
import re
from collections.abc import Callable
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np
from dateutil import parser

from analytics.errors import InputError, MissingAnswer
from analytics.thresholds import READING
from analytics.tracks import Floats

EPOCH = datetime.datetime(1970, 1, 1)
HOUR = 3600
DAY = 24 * HOUR

Place = Callable[[int], str]  # the start of a message about the value at an index

_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)\.?")
_NEXT_ROW_WITHIN = 600


def midnight(date: datetime.date) -> float:
    return float((date - EPOCH.date()).days * DAY)


def parse_date(text: str) -> tuple[float, float]:
    """The date's midnight when read day first and month first; NaN where there is no such date."""
    if match := _YEAR_FIRST.fullmatch(text):
        return (_midnight_of(int(match[1]), int(match[3]), int(match[4])),) * 2
    if match := _YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups())
        year += 2000 if year < 100 else 0
        return _midnight_of(year, second, first), _midnight_of(year, first, second)
    try:
        # With two defaults, a part that the text leaves out shows up as a difference.
        one, other = (
            parser.parse(text, default=default, dayfirst=True, ignoretz=True)
            for default in (EPOCH, datetime.datetime(1971, 3, 3))
        )
    except (ValueError, OverflowError):
        return np.nan, np.nan
    is_whole = one == other and re.search(r"[a-z]{3}", text, re.IGNORECASE)
    return (_midnight_of(one.year, one.month, one.day) if is_whole else np.nan,) * 2


def choose_day_order(readings: Floats, day_first: bool | None, usual: bool | None, place: Place) -> Floats:
    """Pick one column of `parse_date`'s results for the whole file."""
    fits = [not np.isnan(column).any() for column in readings.T]
    if day_first is None and all(fits):
        day_first = usual
        differs = readings[:, 0] != readings[:, 1]
        if day_first is None and differs.any():
            raise MissingAnswer(
                f"{place(int(differs.argmax()))}, which could have the day or the month first. Say which.",
                "day_first",
            )
    column = int(not fits[0] if day_first is None else not day_first)
    if not fits[column]:
        cause = (
            f"{place(int(np.isnan(readings[:, column]).argmax()))}, which is no date with the "
            f"{('day', 'month')[column]} first."
        )
        if any(fits):
            raise MissingAnswer(f"{cause} Choose the other order.", "day_first")
        raise InputError(f"{cause} Other rows have that order; write all dates one way.")
    return readings[:, column]


def to_unix(wall: Floats, zone: ZoneInfo, place: Place) -> Floats:
    """Unix seconds for one source's wall-clock seconds, which are in the order of their logging."""
    minutes = np.unique(np.floor(wall / 60))
    offsets = np.array([[_offset(zone, minute, fold) for fold in (0, 1)] for minute in minutes.tolist()])
    minute_of = np.searchsorted(minutes * 60, wall, side="right") - 1
    # Positive for a time that happened twice, and negative for one that the clocks skipped.
    repeat = (offsets[:, 0] - offsets[:, 1]).astype(np.int32)[minute_of]
    if (repeat < 0).any():
        raise MissingAnswer(
            f"{place(int((repeat < 0).argmax()))}, a time that the clocks skipped in {zone.key}. "
            "Give the time zone that the log was written in.",
            "time_zone",
        )
    unix = wall - offsets[minute_of, 0]
    # Clocks change at night, so the many logs of school hours need no more work.
    at_night = ((minutes * 60 + HOUR) % DAY < 5 * HOUR)[minute_of] | (repeat > 0)
    if at_night.any():
        _resolve_repeated_hours(unix, repeat, zone, place)
        _refuse_unexplained_repeat(unix, at_night, zone, place)
    return unix


def _resolve_repeated_hours(unix: Floats, repeat: np.ndarray, zone: ZoneInfo, place: Place) -> None:
    """Move the rows that belong to the second pass through a repeated hour."""
    doubtful = np.flatnonzero(repeat > 0)
    if not len(doubtful):
        return
    for run in np.split(doubtful, np.flatnonzero(np.abs(np.diff(unix[doubtful])) > DAY) + 1):
        first, last = run[0], run[-1]
        steps_back = np.flatnonzero(np.diff(unix[run]) < -READING.jitter_seconds)
        leads_in = first > 0 and 0 <= unix[first] - unix[first - 1] <= _NEXT_ROW_WITHIN
        leads_out = (
            last + 1 < len(unix) and 0 <= unix[last + 1] - unix[last] - repeat[last] <= _NEXT_ROW_WITHIN
        )
        if len(steps_back) == 1:
            later = run[steps_back[0] + 1 :]
        elif not len(steps_back) and leads_in != leads_out:
            later = run if leads_out else run[:0]
        else:
            raise InputError(
                f"{place(int(first))}, a time that happened twice in {zone.key} when the clocks went back, "
                "and the order of the rows does not say which. Export the times in UTC or with their offset."
            )
        unix[later] += repeat[later]


def _refuse_unexplained_repeat(unix: Floats, at_night: np.ndarray, zone: ZoneInfo, place: Place) -> None:
    """An ordered log that steps back an hour at night was written in some other time zone."""
    steps = np.diff(unix)
    steps_back = np.flatnonzero(steps < -READING.jitter_seconds)
    if len(steps_back) == 1:
        step, row = steps[steps_back[0]], int(steps_back[0] + 1)
        if at_night[row] and -HOUR <= step <= -HOUR + _NEXT_ROW_WITHIN:
            raise MissingAnswer(
                f"{place(row)}, an hour before the row above it, as when daylight saving ends. The clocks "
                f"did not change then in {zone.key}. Give the time zone that the log was written in.",
                "time_zone",
            )


@lru_cache(4096)
def _offset(zone: ZoneInfo, minute: float, fold: int) -> float:
    offset = zone.utcoffset((EPOCH + datetime.timedelta(minutes=minute)).replace(fold=fold))
    return offset.total_seconds() if offset else 0.0


def _midnight_of(year: int, month: int, day: int) -> float:
    try:
        return midnight(datetime.date(year, month, day)) if 1900 <= year < 3000 else np.nan
    except ValueError:
        return np.nan
