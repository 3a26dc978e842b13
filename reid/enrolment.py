"""Finds the sighting that each enrolment box points at."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from reid.boxes import iou
from reid.sightings import Sightings

LEAST_OVERLAP = 0.3
SAME_MOMENT_SECONDS = 0.55
# The detector can miss a seated pupil for a while. Whoever fills that very box shortly after is them.
SAME_SEAT_SECONDS = 15
SAME_SEAT_OVERLAP = 0.6


class EnrolmentBox(Protocol):
    @property
    def person(self) -> str: ...
    @property
    def time(self) -> float: ...
    @property
    def left(self) -> float: ...
    @property
    def top(self) -> float: ...
    @property
    def width(self) -> float: ...
    @property
    def height(self) -> float: ...


def enrolled_rows(
    sightings: Sightings, tracklets: np.ndarray, enrolment: Sequence[EnrolmentBox]
) -> dict[int, str]:
    """Names for some of the sightings. A tracklet gets one name at most: the one that fits it best."""
    claims = [
        (fit, entry, row)
        for entry, box in enumerate(enrolment)
        for fit, row in _candidates(sightings, tracklets, box)
    ]
    named: dict[int, str] = {}
    tracklet_names: dict[int, str] = {}
    placed = set()
    for _, entry, row in sorted(claims, reverse=True):
        person = enrolment[entry].person
        if entry not in placed and tracklet_names.setdefault(int(tracklets[row]), person) == person:
            placed.add(entry)
            named[row] = person
    return named


def _candidates(sightings: Sightings, tracklets: np.ndarray, entry: EnrolmentBox) -> list[tuple[float, int]]:
    wanted = np.array([[entry.left, entry.top, entry.width, entry.height]])
    near = np.arange(*np.searchsorted(sightings.times, entry.time + SAME_SEAT_SECONDS * np.array([-1, 1])))
    candidates = []
    for tracklet in np.unique(tracklets[near]):
        rows = near[tracklets[near] == tracklet]
        times, boxes = sightings.times[rows], sightings.boxes[rows]
        closest = np.abs(times - entry.time).argmin()
        seconds = abs(times[closest] - entry.time)
        # The box may be drawn between two of the frames that were looked at.
        then = np.array([[np.interp(entry.time, times, side) for side in boxes.T]])
        overlap = float(iou(wanted, then)[0, 0])
        if seconds <= SAME_MOMENT_SECONDS and overlap >= LEAST_OVERLAP:
            candidates.append(
                (overlap - 0.3 * seconds * (not times[0] < entry.time < times[-1]), rows[closest])
            )
        elif len(rows) >= 4 and iou(wanted, boxes).min() >= SAME_SEAT_OVERLAP:
            candidates.append((0.5 * overlap - 0.01 * seconds, rows[closest]))
    return [(fit, int(row)) for fit, row in candidates]
