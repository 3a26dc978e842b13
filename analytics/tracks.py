"""One person's path, whatever sensed it: seconds, and metres on the floor."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass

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
    """Samples in order of time. `readings` says how many readings each sample averages."""

    times: Floats
    xy: Floats
    readings: Integers

    def __post_init__(self) -> None:
        for field, dtype in (("times", np.float64), ("xy", np.float64), ("readings", np.int64)):
            array = np.array(getattr(self, field), dtype=dtype, order="C")
            array.flags.writeable = False
            object.__setattr__(self, field, array)
        count = self.times.size
        if (self.times.shape, self.xy.shape, self.readings.shape) != ((count,), (count, 2), (count,)):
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
        )

    @classmethod
    def from_readings(cls, times: ArrayLike, xy: ArrayLike) -> "Track":
        """Drop incomplete readings and average the rest in each whole second."""
        moments = np.asarray(times, dtype=np.float64)
        points = np.asarray(xy, dtype=np.float64).reshape(len(moments), 2)
        complete = np.isfinite(moments) & np.isfinite(points).all(axis=1)
        return _average_per_second(moments[complete], points[complete], np.ones(complete.sum(), np.int64))

    def shifted(self, seconds: float) -> "Track":
        return Track(self.times + seconds, self.xy, self.readings)

    def between(self, start: float, end: float) -> "Track":
        """The samples with start <= time < end, so that adjacent spans share none."""
        kept = slice(*np.searchsorted(self.times, [start, end]))
        return Track(self.times[kept], self.xy[kept], self.readings[kept])

    def seconds_covered(self, max_gap: float) -> float:
        """The time from sample to sample, leaving out gaps longer than `max_gap`."""
        steps = np.diff(self.times)
        return float(steps[steps <= max_gap + SECOND_TOLERANCE].sum())

    def to_bytes(self) -> bytes:
        arrays = (self.times.astype("<f8"), self.xy.astype("<f8"), self.readings.astype("<i8"))
        return _HEADER.pack(_SIGNATURE, _VERSION, len(self)) + b"".join(array.tobytes() for array in arrays)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Track":
        if len(data) < _HEADER.size or bytes(data[:4]) != _SIGNATURE:
            raise ValueError("These bytes are not a stored track.")
        _, version, count = _HEADER.unpack_from(data)
        if version != _VERSION:
            raise ValueError(f"The track is stored in format {version}; this release reads {_VERSION}.")
        if len(data) != _HEADER.size + count * _BYTES_PER_SAMPLE:
            raise ValueError("The stored track has the wrong length.")
        numbers = np.frombuffer(data, "<f8", 3 * count, _HEADER.size)
        readings = np.frombuffer(data, "<i8", count, _HEADER.size + numbers.nbytes)
        return cls(numbers[:count], numbers[count:].reshape(count, 2), readings)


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
    )


def _average_per_second(times: Floats, xy: Floats, weights: Integers) -> Track:
    seconds, second_of = np.unique(np.floor(times), return_inverse=True)
    readings = np.bincount(second_of, weights)
    sums = np.column_stack([np.bincount(second_of, axis * weights) for axis in xy.T])
    return Track(seconds, sums / readings[:, None], readings.astype(np.int64))
