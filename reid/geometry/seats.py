"""Seats."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.geometry.boxes import areas, grown, intersections

SEAT_SPREAD = 0.35
AT_SEAT = 0.45
MOST_DRIFT = 0.35
FEWEST_SITTERS = 6
STRETCHES = np.linspace(0.8, 1.2, 21)


def apparent_seats(sitters: np.ndarray, seats: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """Where the seats seem to be, given where people seem to sit.

    Sitters are placed by an assumed height, so a class of small children seems drawn towards the camera,
    and floor points that are a little off move everybody the same way.
    """
    if min(len(sitters), len(seats)) < FEWEST_SITTERS:
        return seats

    def attempt(stretch: float) -> tuple[float, np.ndarray]:
        stretched, drift = camera + (seats - camera) * stretch, np.zeros(2)
        for _ in range(3):
            gaps = cdist(sitters, stretched + drift).clip(max=2 * SEAT_SPREAD)
            sitter, seat = linear_sum_assignment(gaps)
            near = gaps[sitter, seat] < 2 * SEAT_SPREAD
            if near.any():
                drift = np.median((sitters[sitter] - stretched[seat])[near], axis=0).clip(
                    -MOST_DRIFT, MOST_DRIFT
                )
        return gaps[sitter, seat].mean() + 0.3 * (
            abs(stretch - 1) + 0.3 * np.abs(drift).sum()
        ), stretched + drift

    return min(map(attempt, STRETCHES), key=lambda result: result[0])[1]


def seats_taken(boxes: np.ndarray, places: np.ndarray, sits: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """The number of the seat that one student is in at each detection, or -1."""
    gaps = np.nan_to_num(cdist(places, seats), nan=np.inf)
    nearest = np.where(sits & (gaps.min(axis=1) < AT_SEAT), gaps.argmin(axis=1), -1)
    taken = np.full(len(boxes), -1)
    # Half hidden or leaning over, someone seems to be a seat further on. Their usual seat goes first.
    for seat in np.argsort(-np.bincount(nearest[nearest >= 0])):
        if (is_here := (nearest == seat) & (taken < 0)).any():
            usual = np.median(boxes[is_here], axis=0)[None]
            is_inside = intersections(boxes, grown(usual, 0.15))[:, 0] > 0.6 * areas(boxes)
            taken[(taken < 0) & (is_here | is_inside)] = seat
    return taken
