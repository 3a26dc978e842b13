"""Stay-point detection: where a person stood still, after Shou et al. (2023).

docs/stops-and-visits.md defines it.
"""

import math
from dataclasses import dataclass

from analytics.errors import InputError
from analytics.tracks import METRE_TOLERANCE, SECOND_TOLERANCE, Floats, Track


@dataclass(frozen=True)
class StopParameters:
    """`duration` and `max_gap` are in seconds, `radius` and `range` in metres."""

    duration: float = 10
    radius: float = 1
    range: float = 1
    max_gap: float = 10

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (math.isfinite(value) and value > 0):
                raise InputError(f"The {name.replace('_', ' ')} must be a number above 0, not {value:g}.")


@dataclass(frozen=True)
class Stop:
    """The times of a stop's first and last sample, and the centroid of its samples."""

    start: float
    end: float
    x: float
    y: float


def detect_stops(track: Track, parameters: StopParameters) -> list[Stop]:
    return [Stop(*row) for row in detect_stop_rows(track, parameters).tolist()]


def detect_stop_rows(track: Track, parameters: StopParameters) -> Floats:
    """The same stops as an array with the columns start, end, x and y."""
    # Numba takes a while to load, and most users of this module need only the types above.
    from analytics.compiled import scan

    return scan(
        track.times,
        track.xy,
        max(parameters.duration - SECOND_TOLERANCE, SECOND_TOLERANCE),
        parameters.radius + METRE_TOLERANCE,
        parameters.max_gap + SECOND_TOLERANCE,
    )
