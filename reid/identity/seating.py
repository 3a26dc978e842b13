"""Linear assignment of identities to the seating chart, which works even for a class in uniform."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.arrays import sums_by
from reid.geometry.thresholds import GEOMETRY
from reid.identity.thresholds import IDENTITY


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
    seated = [_SeatedTime(identities[number]) for number in numbers]
    first, last = min(each.times[0] for each in seated), max(each.times[-1] for each in seated)
    settling = min(IDENTITY.settling_frames, max(each.frames.sum() for each in seated) / 4)
    allowed = np.array([[key not in denied[number] for key in keys] for number in numbers])
    fits, since = map(np.array, zip(*(each.fit(places, settling) for each in seated), strict=True))
    merits = (
        allowed
        * (fits > IDENTITY.min_seat_fit)
        * (np.minimum(fits / IDENTITY.good_seat_fit, 1) + 0.2 * fits)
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
        if np.ptp(each.places, axis=0).max() > IDENTITY.walker_range
    }
    first, second, *_ = [*sorted(roaming.values(), reverse=True), 0, 0]
    return max(roaming, key=roaming.__getitem__) if first >= max(2 * second, 6) else None


class _SeatedTime:
    """An identity's seated time, in bins of a few seconds."""

    def __init__(self, presence: Presence) -> None:
        times, places = presence.times[presence.is_seated], presence.places[presence.is_seated]
        bins = np.arange(len(times)) // 8
        self.frames, self.times = np.bincount(bins), times[::8]
        self.places = sums_by(bins, places, len(self.frames)) / self.frames[:, None]

    def fit(self, seats: np.ndarray, settling: float) -> tuple[np.ndarray, np.ndarray]:
        """For each seat: how well they fill it, and from when."""
        nearness = np.exp(-cdist(self.places, seats, "sqeuclidean") / (2 * GEOMETRY.seat_sigma**2))
        weights = nearness * self.frames[:, None] + 1e-12
        totals = weights.sum(axis=0)
        closeness = (weights * nearness).sum(axis=0) / totals
        since = self.times[(weights.cumsum(axis=0) >= np.minimum(totals, settling) / 2).argmax(axis=0)]
        return closeness * np.minimum(totals / closeness.clip(1e-9) / settling, 1), since
