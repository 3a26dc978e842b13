"""Platforms' dates and times. Unlike a position log's, they may lack seconds, a time of day or an order."""

import datetime
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers import dates
from analytics.readers.options import ReadOptions
from analytics.readers.platform.entries import Occasion
from analytics.readers.zones import Ending, parse_ending, unknown_zone, zone_called

_CLOCK = re.compile(
    r"(?:[\s,_]|(?<=\d)t)(?:at )?(\d\d?)(?::|\.(?=\d\d(?:\.\d\d)?\s*(?:[ap]m)?$))([0-5]\d)"
    r"(?:[:.]([0-5]\d)(?:[.,:](\d+))?)?(.*)",
    re.IGNORECASE,
)
_UNIX = re.compile(r"\d{10}(?:\.\d+)?|\d{13}")
_LONGEST = 120


class Moment(NamedTuple):
    day: datetime.date  # as written
    time: float | None  # Unix seconds; None for a bare date
    identity: str  # the same however it is spelt, and whichever zone is assumed
    assumes_zone: bool = False

    def occasion(self) -> Occasion:
        """Spreadsheets and Moodle write midnight where no time was given."""
        if self.time is None or self.identity.endswith(" 00:00:00"):
            return Occasion(str(self.day), day=self.day)
        return Occasion(self.identity, day=self.day, time=self.time)


def read_moments(
    texts: Sequence[str],
    options: ReadOptions,
    place: dates.Place,
    *,
    zones: Sequence[str] = (),
    could_be_utc: bool = False,
) -> list[Moment | None]:
    """None for an empty text. With `could_be_utc`, a time with no zone is not taken for the school's."""
    clocks = [_CLOCK.search(text) if len(text) < _LONGEST else None for text in texts]
    ending_of = cache(parse_ending)
    endings = [ending_of(clock[5]) if clock else Ending("", "", "") for clock in clocks]
    written = [
        f"{text[: clock.start()].rstrip(', ')} {ending.year}".strip()
        if clock and ending
        else text.rstrip(", ")
        for text, clock, ending in zip(texts, clocks, endings, strict=True)
    ]
    days = _days(written, options, place)
    moments: list[Moment | None] = []
    for index, (text, clock, ending, date) in enumerate(zip(texts, clocks, endings, written, strict=True)):
        if not text:
            moments.append(None)
        elif _UNIX.fullmatch(text):
            time = int(text) / 1000 if text.isdecimal() and len(text) == 13 else float(text)
            moments.append(
                Moment(datetime.datetime.fromtimestamp(time, options.zone).date(), time, str(time))
            )
        elif date not in days or not ending or (hour := ending.hour(int(clock[1]) if clock else 0)) is None:
            raise _no_date(place(index))
        elif not clock:
            moments.append(Moment(days[date].date(), None, str(days[date].date())))
        else:
            seconds = float(f"{clock[3] or 0}.{clock[4] or 0}")
            wall = days[date] + datetime.timedelta(hours=hour, minutes=int(clock[2]), seconds=seconds)
            called = ending.zone or (zones[index] if zones else "")
            stated = zone_called(called, wall, options.zone) if called else None
            if ending.zone and not stated:
                raise unknown_zone(place(index), ending.zone, options.zone)
            zoned = wall.replace(tzinfo=stated or options.zone)
            if could_be_utc and not stated and zoned.utcoffset():
                raise MissingAnswer(
                    f"{place(index)}, with no time zone, so it could be in UTC or in {options.time_zone}. "
                    "Give the time zone.",
                    "time_zone",
                )
            identity = str(zoned.timestamp() if stated else wall)
            moments.append(Moment(wall.date(), zoned.timestamp(), identity, assumes_zone=not stated))
    return moments


def _days(written: list[str], options: ReadOptions, place: dates.Place) -> dict[str, datetime.datetime]:
    firsts: dict[str, int] = {}
    for index, date in enumerate(written):
        firsts.setdefault(date, index)
    readings = {}
    for date, index in firsts.items():
        if date and not _UNIX.fullmatch(date):
            # A time of day that is still here was not understood, and must not be dropped in silence.
            is_date = len(date) < _LONGEST and ":" not in date
            readings[date] = dates.parse_date(date) if is_date else (np.nan, np.nan)
            if np.isnan(readings[date]).all():
                raise _no_date(place(index))
    if not readings:
        return {}
    midnights = dates.choose_day_order(
        np.array(list(readings.values())),
        options.day_first,
        None,
        lambda at: place(firsts[list(readings)[at]]),
    )
    return {
        date: dates.EPOCH + datetime.timedelta(seconds=midnight)
        for date, midnight in zip(readings, midnights.tolist(), strict=True)
    }


def _no_date(place: str) -> InputError:
    return InputError(f"{place}, which is no date. Write it like 2026-09-07, or 2026-09-07 09:15:00.")
