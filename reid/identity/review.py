"""Uncertainty sampling for the review: each identity's clearest crops, and the names most in doubt."""

from dataclasses import dataclass

import numpy as np

from reid.geometry.boxes import corners
from reid.identity.people import Basis, People
from reid.identity.thresholds import IDENTITY
from reid.scanning.detections import STEP_SECONDS

PORTRAITS = 4


@dataclass(frozen=True)
class Doubt:
    identity: int
    row: int
    start: float
    end: float
    cost: float  # the seconds that are expected to be wrong


class Review:
    def __init__(self, people: People) -> None:
        self.people = people
        tracks = people.tracks
        gaps = np.abs(corners(tracks.boxes) - [0, 0, *tracks.frame_size])
        at_edge = (gaps < 0.005 * tracks.frame_size.max()).any(axis=1)
        # A crop is kept of the detection that was embedded, and of no later one.
        has_crop = np.zeros(len(tracks), bool)
        has_crop[np.unique(tracks.embedding_rows, return_index=True)[1]] = True
        self._clarity = tracks.scores * (1.01 - tracks.occlusions) ** 2 * np.where(at_edge, 0.5, 1)
        self._clarity *= np.where(has_crop, 1, 1e-3)

    def portraits(self, rows: np.ndarray) -> list[int]:
        """The best row from each part of `rows`, so that a card that mixes two people shows it."""
        heights = self.people.tracks.boxes[rows, 3]
        merit = self._clarity[rows] * np.sqrt((heights / np.median(heights)).clip(max=1.2))
        best = [
            part[merit[part].argmax()]
            for part in np.array_split(np.arange(len(rows)), min(PORTRAITS, len(rows)))
        ]
        return [int(rows[index]) for index in best if merit[index] >= 0.2 * merit.max()]

    def doubts(self) -> list[Doubt]:
        """Intervals that may belong to somebody else, the most costly first."""
        times, confidences, found = self.people.tracks.times, self.people.assignment.confidences, []
        for number, identity in enumerate(self.people.identities):
            unsure = identity.rows[confidences[identity.rows] < IDENTITY.sure_confidence]
            if identity.basis == Basis.THING or not 0 < len(unsure) < len(identity.rows):
                continue
            for rows in np.split(
                unsure, np.flatnonzero(np.diff(times[unsure]) > IDENTITY.doubt_gap_seconds) + 1
            ):
                if len(rows) * STEP_SECONDS >= IDENTITY.min_doubt_seconds:
                    # An answer holds for the crop's own tracklet, so a long one settles most.
                    tracklets = np.unique(self.people.assignment.tracklets[rows], return_inverse=True)[1]
                    row = rows[(self._clarity[rows] * np.bincount(tracklets)[tracklets]).argmax()]
                    cost = float((1 - confidences[rows]).sum() * STEP_SECONDS)
                    found.append(Doubt(number, int(row), float(times[rows[0]]), float(times[rows[-1]]), cost))
        return sorted(found, key=lambda doubt: -doubt.cost)


def spells(times: np.ndarray, longest_break: float) -> list[tuple[float, float]]:
    """From when to when somebody was seen."""
    parts = np.split(times, np.flatnonzero(np.diff(times) > longest_break) + 1)
    return [(float(part[0]), float(part[-1]) + STEP_SECONDS) for part in parts]


def seconds_seen(times: np.ndarray) -> int:
    return len(np.unique(np.floor(times)))
