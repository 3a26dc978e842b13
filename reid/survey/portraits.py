"""The frame in which to name the class, and the box of each seat's pupil in it."""

from collections.abc import Sequence

import numpy as np

from reid.identity.marks import Box
from reid.identity.people import People
from reid.survey.sitting import Sitter
from reid.tracking.tracks import Tracks

# Box widths. A box further than this from a seat's usual one may hold somebody who stands in front of it.
TYPICAL = 0.4


def clearest_time(tracks: Tracks, sitters: Sequence[Sitter], is_usable: np.ndarray) -> float:
    """The frame with most seats taken by their pupils unhidden, or else with most people."""
    rows = np.concatenate([_typical(each) for each in sitters]) if sitters else np.flatnonzero(is_usable)
    times, frames = np.unique(tracks.times[rows], return_inverse=True)
    return float(times[np.bincount(frames, 1 - 0.5 * tracks.occlusions[rows]).argmax()])


def portrait(people: People, sitter: Sitter, clear_time: float) -> tuple[float, Box]:
    """A detection of whoever mostly sits there: at `clear_time` if there is one, or else the least hidden."""
    tracks, rows = people.tracks, _typical(sitter)
    identities = people.assignment.identities[rows]
    rows = rows[identities == np.bincount(identities).argmax()]
    row = rows[np.where(tracks.times[rows] == clear_time, -1, tracks.occlusions[rows]).argmin()]
    left, top, width, height = tracks.boxes[row].tolist()
    return float(tracks.times[row]), (left, top, width, height)


def _typical(sitter: Sitter) -> np.ndarray:
    return sitter.rows[sitter.gaps <= max(TYPICAL, np.median(sitter.gaps))]
