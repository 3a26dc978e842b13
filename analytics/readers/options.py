"""The user's answers to what a file may leave unsaid, such as its unit and time zone."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from analytics.errors import InputError

UNITS = {"mm": 0.001, "cm": 0.01, "m": 1.0, "ft": 0.3048}


@dataclass(frozen=True)
class ReadOptions:
    """Each of these applies only where the file itself does not say."""

    metres_per_unit: float | None = None
    time_zone: str = "UTC"
    day_first: bool | None = None
    # The day on which times of day without a date, such as 09:15:03, fall.
    date: datetime.date | None = None
    # The encoding of text that is neither UTF-8 nor UTF-16.
    code_page: str = "cp1252"
    # The heading of each role whose column is not found by its name. "" says that there is none.
    columns: Mapping[str, str] = field(default_factory=dict)
    # The events of an observation log that are visits.
    visit_events: Sequence[str] | None = None
    # Whether a label means someone in the lesson. It tells “Ada, Ben” from “Okafor, Ada”.
    is_student: Callable[[str], bool] = frozenset().__contains__

    def __post_init__(self) -> None:
        scale = self.metres_per_unit
        if scale is not None and not (math.isfinite(scale) and scale > 0):
            raise InputError(f"The scale must be a number of metres above 0, not {scale:g}.")
        try:
            ZoneInfo(self.time_zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"“{self.time_zone}” is not a time zone. Use a name such as Europe/Oslo."
            ) from None
        try:
            "a".encode(self.code_page)
        except LookupError:
            raise InputError(f"“{self.code_page}” is not a code page. Use a name such as cp1250.") from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)
