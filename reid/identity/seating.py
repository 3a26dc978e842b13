"""Names people from the seating chart, which works where a class in uniform leaves nothing else to go on."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.arrays import sums_by

# In metres.
SEAT_SPREAD = 0.35
WALKING_SPREAD = 1.0
SETTLING_FRAMES = 60
LEAST_FIT, GOOD_FIT = 0.15, 0.5


@dataclass(frozen=True)
class Presence:
    """Where one identity was, at the moments when that is known."""

    times: np.ndarray
    places: np.ndarray
    is_seated: np.ndarray


def match_seats(
    identities: Mapping[int, Presence],
    seats: Mapping[str, np.ndarray],
    denied: Sequence[Collection[str]],
) -> dict[int, tuple[str, float]]:
    """A key and a confidence for some of the identities. A seat belongs to whoever first settles in it."""
    numbers, keys = [number for number, each in identities.items() if each.is_seated.any()], list(seats)
    if not (numbers and keys):
        return {}
    places = np.array([seats[key] for key in keys])
    spells = [_Spells(identities[number]) for number in numbers]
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
        numbers[identity]: (keys[seat], float(min(0.95, 0.45 + 0.55 * fits[identity, seat])))
        for identity, seat in pairs
    }


def find_walker(identities: Mapping[int, Presence]) -> int | None:
    """The one who is on their feet far longer than anyone else: in a lesson, probably the teacher."""
    roaming = {
        number: int((~each.is_seated).sum())
        for number, each in identities.items()
        if np.ptp(each.places, axis=0).max() > WALKING_SPREAD
    }
    first, second, *_ = [*sorted(roaming.values(), reverse=True), 0, 0]
    return max(roaming, key=roaming.__getitem__) if first >= max(2 * second, 6) else None


class _Spells:
    """A identity's seated time, in pieces of a few seconds."""

    def __init__(self, identity: Presence) -> None:
        times, places = identity.times[identity.is_seated], identity.places[identity.is_seated]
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
