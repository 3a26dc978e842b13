"""What follows a time of day: AM or PM, and a time zone as an offset, a place or a name like EDT."""

import datetime
import re
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from analytics.errors import MissingAnswer

_ENDING = re.compile(
    r"(?:([ap])\.?\s?m\b\.?)?\s*((?:z|utc|gmt)?\s*[+-][01]?\d(?::?[0-5]\d)?)?\s*"
    r"(?:\(([^()]+)\)|\[([\w/+-]+)\]|([a-z]{1,5}|(?:[a-z]+ ){1,4}time|[a-z]+/[\w/+-]+))?\s*(\d{4})?"
)
_OFFSET = re.compile(r"(?:z|utc|gmt)?\s*([+-])([01]?\d)(?::?([0-5]\d))?")


class Ending(NamedTuple):
    half_of_day: str  # "a", "p" or ""
    zone: str
    year: str  # Unix and Java write it last

    def hour(self, written: int) -> int | None:
        """On the 24-hour clock. None if there is no such hour."""
        if written > (12 if self.half_of_day else 23):
            return None
        return written % 12 + 12 * (self.half_of_day == "p") if self.half_of_day else written


@cache
def _places() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones() if "/" in name}


def parse_ending(text: str) -> Ending | None:
    """An offset outranks the name beside it, as in "GMT-0400 (EDT)"."""
    match = _ENDING.fullmatch(text.strip().casefold()) if len(text) < 80 else None
    if not match:
        return None
    half_of_day, *zones, year = match.groups("")
    return Ending(half_of_day, next(filter(None, zones), ""), year)


def zone_called(text: str, wall: datetime.datetime, given: ZoneInfo) -> datetime.tzinfo | None:
    """The zone that `text` names, or None. CST or IST is ambiguous, so it must be a name of `given`."""
    text = text.casefold()
    if text in ("z", "ut", "utc", "gmt"):
        return datetime.UTC
    if offset := _OFFSET.fullmatch(text):
        ahead = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return datetime.timezone(ahead if offset[1] == "+" else -ahead)
    if "/" in text and text in _places():
        return ZoneInfo(_places()[text])
    short = "".join(word[0] for word in text.split()) if text.endswith(" time") else text
    # In North America, ET is EST or EDT by the season.
    names = {short, f"{short[0]}st", f"{short[0]}dt"} if short in ("et", "ct", "mt", "pt") else {short}
    for moment in (wall.replace(tzinfo=given, fold=fold) for fold in (0, 1)):
        if str(moment.tzname()).casefold() in names:
            return datetime.timezone(moment.utcoffset() or datetime.timedelta())
    return None


def unknown_zone(place: str, text: str, given: ZoneInfo) -> MissingAnswer:
    return MissingAnswer(
        f"{place}, but the time in {given.key} is not called {text.upper()} on that day. "
        "Give the time zone that it was written in, or write an offset like -04:00.",
        "time_zone",
    )
