"""Names people from the seating chart, which works where a class in uniform leaves nothing else to go on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.boxes import areas, grown, intersections
from reid.whitening import sums_by

# In metres.
SEAT_SPREAD = 0.35
AT_SEAT = 0.45
MOST_DRIFT = 0.35
WALKING_SPREAD = 1.0
SETTLING_FRAMES = 60
LEAST_FIT, GOOD_FIT = 0.15, 0.5
FEWEST_SITTERS = 6
STRETCHES = np.linspace(0.8, 1.2, 21)


@dataclass(frozen=True)
class Presence:
    """Where one figure was, at the moments when that is known."""

    times: np.ndarray
    places: np.ndarray
    is_seated: np.ndarray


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
    """The number of the seat that one student is in at each sighting, or -1."""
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


def match_seats(
    figures: Mapping[int, Presence],
    seats: Mapping[str, np.ndarray],
    denied: Sequence[Collection[str]],
) -> dict[int, tuple[str, float]]:
    """A key and a confidence for some of the figures. A seat belongs to whoever first settles in it."""
    numbers, keys = [number for number, each in figures.items() if each.is_seated.any()], list(seats)
    if not (numbers and keys):
        return {}
    places = np.array([seats[key] for key in keys])
    spells = [_Spells(figures[number]) for number in numbers]
    first, last = min(each.times[0] for each in spells), max(each.times[-1] for each in spells)
    settling = min(SETTLING_FRAMES, max(each.frames.sum() for each in spells) / 4)
    allowed = np.array([[key not in denied[number] for key in keys] for number in numbers])
    fits, since = map(np.array, zip(*(each.fit(places, settling) for each in spells), strict=True))
    merits = (
        allowed
        * (fits > LEAST_FIT)
        * (np.minimum(fits / GOOD_FIT, 1) + 0.2 * fits)
        * (1 - 0.8 * (since - first) / max(last - first, 1))
    )
    pairs = [
        pair for pair in zip(*linear_sum_assignment(merits, maximize=True), strict=True) if merits[pair] > 0
    ]
    return {
        numbers[figure]: (keys[seat], float(min(0.95, 0.45 + 0.55 * fits[figure, seat])))
        for figure, seat in pairs
    }


def find_walker(figures: Mapping[int, Presence]) -> int | None:
    """The one who is on their feet far longer than anyone else: in a lesson, probably the teacher."""
    roaming = {
        number: int((~each.is_seated).sum())
        for number, each in figures.items()
        if np.ptp(each.places, axis=0).max() > WALKING_SPREAD
    }
    first, second, *_ = [*sorted(roaming.values(), reverse=True), 0, 0]
    return max(roaming, key=roaming.__getitem__) if first >= max(2 * second, 6) else None


class _Spells:
    """A figure's seated time, in pieces of a few seconds."""

    def __init__(self, figure: Presence) -> None:
        times, places = figure.times[figure.is_seated], figure.places[figure.is_seated]
        pieces = np.arange(len(times)) // 8
        self.frames, self.times = np.bincount(pieces), times[::8]
        self.places = sums_by(pieces, places, len(self.frames)) / self.frames[:, None]

    def fit(self, seats: np.ndarray, settling: float) -> tuple[np.ndarray, np.ndarray]:
        """For each seat: how well they fill it, and from when."""
        nearness = np.exp(-cdist(self.places, seats, "sqeuclidean") / (2 * SEAT_SPREAD**2))
        weights = nearness * self.frames[:, None] + 1e-12
        totals = weights.sum(axis=0)
        closeness = (weights * nearness).sum(axis=0) / totals
        since = self.times[(weights.cumsum(axis=0) >= np.minimum(totals, settling) / 2).argmax(axis=0)]
        return closeness * np.minimum(totals / closeness.clip(1e-9) / settling, 1), since
