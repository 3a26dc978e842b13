"""Trajectories: one person's positions in metres, resampled to one mean for each second."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Limits are inclusive, and must stay so after rounding: 700 mm * 0.001 is a hair above 0.7 m.
METRE_TOLERANCE = 1e-9
SECOND_TOLERANCE = 1e-6

_HEADER = struct.Struct("<4sIQ")  # signature, format version, number of samples
_SIGNATURE = b"DRTK"
_VERSION = 1
_BYTES_PER_SAMPLE = 32


@dataclass(frozen=True, eq=False)
class Track:
    """Samples in order of time. `readings` says how many readings each sample averages.

    `facing` is in radians from +x towards +y, and NaN where it is not known.
    """

    times: Floats
    xy: Floats
    readings: Integers
    facing: Floats = field(default_factory=lambda: np.empty(0))

    def __post_init__(self) -> None:
        if not len(self.facing):
            object.__setattr__(self, "facing", np.full(len(self.times), np.nan))
        for name in ("times", "xy", "readings", "facing"):
            array = np.array(getattr(self, name), np.int64 if name == "readings" else np.float64, order="C")
            array.flags.writeable = False
            object.__setattr__(self, name, array)
        count = self.times.size
        if self.xy.shape != (count, 2) or {self.times.shape, self.readings.shape, self.facing.shape} != {
            (count,)
        }:
            raise ValueError("A track needs n times, n pairs of coordinates and n counts of readings.")
        if not (np.isfinite(self.times).all() and np.isfinite(self.xy).all()):
            raise ValueError("A track's times and coordinates must be finite.")
        if (np.diff(self.times) <= 0).any():
            raise ValueError("A track's times must increase.")
        if (self.readings < 1).any():
            raise ValueError("Each sample of a track needs at least one reading.")

    def __len__(self) -> int:
        return len(self.times)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Track)
            and np.array_equal(self.times, other.times)
            and np.array_equal(self.xy, other.xy)
            and np.array_equal(self.readings, other.readings)
            and np.array_equal(self.facing, other.facing, equal_nan=True)
        )

    @classmethod
    def from_readings(cls, times: ArrayLike, xy: ArrayLike, facing: Floats | None = None) -> "Track":
        """Drop incomplete readings and average the rest in each whole second."""
        moments = np.asarray(times, dtype=np.float64)
        points = np.asarray(xy, dtype=np.float64).reshape(len(moments), 2)
        complete = np.isfinite(moments) & np.isfinite(points).all(axis=1)
        weights, facing = np.ones(complete.sum(), np.int64), None if facing is None else facing[complete]
        return _average_per_second(moments[complete], points[complete], weights, facing)

    def shifted(self, seconds: float) -> "Track":
        return replace(self, times=self.times + seconds)

    def between(self, start: float, end: float) -> "Track":
        """The samples with start <= time < end, so that adjacent spans share none."""
        kept = slice(*np.searchsorted(self.times, [start, end]))
        return Track(self.times[kept], self.xy[kept], self.readings[kept], self.facing[kept])

    def seconds_covered(self, max_gap: float) -> float:
        """The time from sample to sample, leaving out gaps longer than `max_gap`."""
        steps = np.diff(self.times)
        return float(steps[steps <= max_gap + SECOND_TOLERANCE].sum())

    def dwell_seconds(self, span: tuple[float, float], max_gap: float) -> Floats:
        """The time from each sample to the next, or to the span's end. 0 outside it and before a gap."""
        steps = np.diff(self.times, append=self.times[-1:])
        is_counted = (steps <= max_gap + SECOND_TOLERANCE) & (self.times >= span[0]) & (self.times < span[1])
        return np.where(is_counted, np.minimum(steps, span[1] - self.times), 0)

    def to_bytes(self) -> bytes:
        arrays = [self.times.astype("<f8"), self.xy.astype("<f8"), self.readings.astype("<i8")]
        if not np.isnan(self.facing).all():
            arrays.append(self.facing.astype("<f8"))
        return _HEADER.pack(_SIGNATURE, _VERSION, len(self)) + b"".join(array.tobytes() for array in arrays)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Track":
        if len(data) < _HEADER.size or bytes(data[:4]) != _SIGNATURE:
            raise ValueError("These bytes are not a stored track.")
        _, version, count = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ValueError(f"The track is stored in format {version}; this release reads {_VERSION}.")
        end = _HEADER.size + count * _BYTES_PER_SAMPLE
        if len(data) not in (end, end + count * 8):  # without and with `facing`
            raise ValueError("The stored track has the wrong length.")
        numbers = np.frombuffer(data, "<f8", 3 * count, _HEADER.size)
        readings = np.frombuffer(data, "<i8", count, _HEADER.size + numbers.nbytes)
        return cls(
            numbers[:count], numbers[count:].reshape(count, 2), readings, np.frombuffer(data[end:], "<f8")
        )


def merge(tracks: Sequence[Track]) -> Track:
    """Join one person's several tags, as if all their readings had come from one."""
    tracks = [track for track in tracks if len(track)]
    if not tracks:
        return Track.from_readings([], [])
    if len(tracks) == 1:
        return tracks[0]
    return _average_per_second(
        np.concatenate([track.times for track in tracks]),
        np.concatenate([track.xy for track in tracks]),
        np.concatenate([track.readings for track in tracks]),
        np.concatenate([track.facing for track in tracks]),
    )


def fill_gaps(primary: Track, secondary: Track) -> Track:
    """Add those of `secondary`'s samples that are a second or more from any of `primary`'s."""
    reach = 1 - SECOND_TOLERANCE
    first = np.searchsorted(primary.times, secondary.times - reach)
    needed = first == np.searchsorted(primary.times, secondary.times + reach)
    times = np.concatenate([primary.times, secondary.times[needed]])
    order = np.argsort(times)
    return Track(
        times[order],
        np.concatenate([primary.xy, secondary.xy[needed]])[order],
        np.concatenate([primary.readings, secondary.readings[needed]])[order],
        np.concatenate([primary.facing, secondary.facing[needed]])[order],
    )


def _average_per_second(times: Floats, xy: Floats, weights: Integers, facing: Floats | None) -> Track:
    seconds, second_of = np.unique(np.floor(times), return_inverse=True)
    readings = np.bincount(second_of, weights)
    sums = np.column_stack([np.bincount(second_of, axis * weights) for axis in xy.T])
    angles = np.empty(0)
    if facing is not None:
        x, y = (np.bincount(second_of, np.nan_to_num(part(facing)) * weights) for part in (np.cos, np.sin))
        angles = np.where(np.hypot(x, y) > 1e-6, np.arctan2(y, x), np.nan)
    return Track(seconds, sums / readings[:, None], readings.astype(np.int64), angles)
