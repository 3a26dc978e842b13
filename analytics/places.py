"""Each student's place during a stop: their median position, else their last one, else their seat."""

from collections.abc import Mapping, Sequence

import numpy as np

from analytics.thresholds import VISITS
from analytics.tracks import SECOND_TOLERANCE, Floats, Track


def student_places(
    stop_rows: Floats,
    students: Sequence[str],
    *,
    seats: Mapping[str, tuple[float, float]],
    tracks: Mapping[str, Track],
) -> Floats:
    """By stop, student and axis; infinite where a place is unknown."""
    places = np.full((len(stop_rows), len(students), 2), np.inf)
    for column, student in enumerate(students):
        if student in seats:
            places[:, column] = seats[student]
        if student in tracks and len(tracks[student]):
            tracked = _tracked_places(tracks[student], stop_rows[:, 0], stop_rows[:, 1])
            np.copyto(places[:, column], tracked, where=~np.isnan(tracked))
    return places


def _tracked_places(track: Track, starts: Floats, ends: Floats) -> Floats:
    """The median position in each span, else the last one shortly before it, else NaN."""
    from analytics.compiled import fill_medians  # loads Numba

    first = np.searchsorted(track.times, starts - SECOND_TOLERANCE)
    counts = np.searchsorted(track.times, ends + SECOND_TOLERANCE) - first
    places = np.full((len(starts), 2), np.nan)

    recent = (first > 0) & (starts - track.times[first - 1] <= VISITS.last_seen_seconds + SECOND_TOLERANCE)
    places[recent] = track.xy[first[recent] - 1]

    fill_medians(track.xy, first, counts, places)
    return places
