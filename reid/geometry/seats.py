"""Registration of the seating chart to where people seem to sit, by iterative closest points."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.geometry.boxes import areas, grown, intersections
from reid.geometry.thresholds import GEOMETRY

# The chart is tried at these scales, about the point below the camera.
SCALES = np.linspace(0.8, 1.2, 21)


def apparent_seats(sitters: np.ndarray, seats: np.ndarray, camera: np.ndarray) -> np.ndarray:
    """Where the seats seem to be, given where people seem to sit.

    Sitters are placed by an assumed height, so a class of small children seems drawn towards the camera,
    and floor points that are a little off move everybody the same way.
    """
    if min(len(sitters), len(seats)) < GEOMETRY.min_sitters:
        return seats

    def attempt(scale: float) -> tuple[float, np.ndarray]:
        scaled, shift = camera + (seats - camera) * scale, np.zeros(2)
        for _ in range(3):
            gaps = cdist(sitters, scaled + shift).clip(max=2 * GEOMETRY.seat_sigma)
            sitter, seat = linear_sum_assignment(gaps)
            near = gaps[sitter, seat] < 2 * GEOMETRY.seat_sigma
            if near.any():
                shift = np.median((sitters[sitter] - scaled[seat])[near], axis=0).clip(
                    -GEOMETRY.max_chart_shift, GEOMETRY.max_chart_shift
                )
        # Of two fits that are as good, the one that changes the chart less wins.
        change = abs(scale - 1) + 0.3 * np.abs(shift).sum()
        return gaps[sitter, seat].mean() + 0.3 * change, scaled + shift

    return min(map(attempt, SCALES), key=lambda result: result[0])[1]


def seats_taken(boxes: np.ndarray, places: np.ndarray, sits: np.ndarray, seats: np.ndarray) -> np.ndarray:
    """The number of the seat that one student is in at each detection, or -1."""
    gaps = np.nan_to_num(cdist(places, seats), nan=np.inf)
    nearest = np.where(sits & (gaps.min(axis=1) < GEOMETRY.seat_radius), gaps.argmin(axis=1), -1)
    taken = np.full(len(boxes), -1)
    # Half hidden or leaning over, someone seems to be a seat further on. Their usual seat goes first.
    for seat in np.argsort(-np.bincount(nearest[nearest >= 0])):
        if (is_here := (nearest == seat) & (taken < 0)).any():
            usual = np.median(boxes[is_here], axis=0)[None]
            is_inside = intersections(boxes, grown(usual, 0.15))[:, 0] > 0.6 * areas(boxes)
            taken[(taken < 0) & (is_here | is_inside)] = seat
    return taken
