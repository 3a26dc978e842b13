"""Which students a stop was near."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import astuple
from typing import TypeVar

import numpy as np

from analytics.stops import Stop
from analytics.tracks import METRE_TOLERANCE, SECOND_TOLERANCE, Floats, Track

K = TypeVar("K", bound=Hashable)

# The teacher often hides the student they are with, so a recent sighting still counts.
LAST_SEEN_SECONDS = 30


def visited_students(
    stops: Sequence[Stop],
    *,
    seats: Mapping[K, tuple[float, float]],
    tracks: Mapping[K, Track],
    visit_range: float,
) -> list[list[K]]:
    """For each stop, the students within `visit_range` metres. Leave absent students out."""
    students = list({**seats, **tracks})
    rows = np.array([astuple(stop) for stop in stops], dtype=np.float64).reshape(-1, 4)
    near = distances(rows, students, seats=seats, tracks=tracks) <= visit_range + METRE_TOLERANCE
    return [[students[index] for index in np.flatnonzero(row)] for row in near]


def distances(
    stop_rows: Floats,
    students: Sequence[K],
    *,
    seats: Mapping[K, tuple[float, float]],
    tracks: Mapping[K, Track],
) -> Floats:
    """Metres from each stop (rows) to each student (columns); infinite where a place is unknown."""
    places = np.full((len(stop_rows), len(students), 2), np.inf)
    for column, student in enumerate(students):
        if student in seats:
            places[:, column] = seats[student]
        if student in tracks and len(tracks[student]):
            tracked = _tracked_places(tracks[student], stop_rows[:, 0], stop_rows[:, 1])
            np.copyto(places[:, column], tracked, where=~np.isnan(tracked))
    return np.hypot(places[..., 0] - stop_rows[:, 2:3], places[..., 1] - stop_rows[:, 3:4])


def _tracked_places(track: Track, starts: Floats, ends: Floats) -> Floats:
    """The median position in each span, else the last one shortly before it, else NaN."""
    first = np.searchsorted(track.times, starts - SECOND_TOLERANCE)
    counts = np.searchsorted(track.times, ends + SECOND_TOLERANCE) - first
    places = np.full((len(starts), 2), np.nan)

    recent = (first > 0) & (starts - track.times[first - 1] <= LAST_SEEN_SECONDS + SECOND_TOLERANCE)
    places[recent] = track.xy[first[recent] - 1]

    # All medians at once: lay the spans' samples end to end, sort within each, take the middles.
    seen = counts > 0
    first, counts = first[seen], counts[seen]
    offsets = np.cumsum(counts) - counts
    span_of = np.repeat(np.arange(len(counts)), counts)
    samples = track.xy[np.arange(len(span_of)) + (first - offsets)[span_of]]
    for axis, values in enumerate(samples.T):
        ordered = values[np.lexsort((values, span_of))]
        places[seen, axis] = (ordered[offsets + (counts - 1) // 2] + ordered[offsets + counts // 2]) / 2
    return places
