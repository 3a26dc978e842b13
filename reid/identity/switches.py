"""Finds where a track has run on from one walker to another, now that everyone's look is known."""

import numpy as np

from reid.arrays import Groups, pairs_within, sums_by, unit
from reid.geometry.boxes import anchors, sizes

# In likeness, summed over descriptions.
SWITCH_COST = 0.3
FEWEST_DESCRIPTIONS = 12
MEETING_SECONDS = 1.1
SWAP_GAIN = 0.2
MOST_SWAPS = 20


def find_swaps(
    looks: np.ndarray, times: np.ndarray, boxes: np.ndarray, identities: np.ndarray
) -> list[tuple[int, int, float]]:
    """Two identities and the moment from which each is really the other, in the order in which to swap them.

    Arguments have a row per description, in order of time.
    """
    identities, swaps = identities.copy(), []
    first, second = pairs_within(times - MEETING_SECONDS, times, times)
    is_near = np.linalg.norm(anchors(boxes[first]) - anchors(boxes[second]), axis=1) < sizes(boxes[first])
    first, second = first[is_near], second[is_near]
    for _ in range(MOST_SWAPS):
        meetings = np.sort(np.column_stack([identities[first], identities[second]]), axis=1)
        options = [
            (
                *_best_swap(
                    looks,
                    times,
                    identities == one,
                    identities == other,
                    times[first[(meetings == (one, other)).all(axis=1)]],
                ),
                one,
                other,
            )
            for one, other in np.unique(meetings, axis=0).tolist()
            if 0 <= one < other
        ]
        gain, time, one, other = max(options, default=(0, 0, 0, 0))
        if gain < SWAP_GAIN:
            break
        swaps.append((one, other, time))
        identities = swapped(identities, times, one, other, time)
    return swaps


def swapped(identities: np.ndarray, times: np.ndarray, one: int, other: int, time: float) -> np.ndarray:
    return np.where((times >= time) & np.isin(identities, (one, other)), one + other - identities, identities)


def _best_swap(
    looks: np.ndarray, times: np.ndarray, is_one: np.ndarray, is_other: np.ndarray, moments: np.ndarray
) -> tuple[float, float]:
    """How much better each one's past would fit the other's future, at the best of these moments."""
    moments, pasts, futures, is_enough = np.unique(moments), [], [], np.array(True)
    for own in (is_one, is_other):
        sums = np.vstack([np.zeros(looks.shape[1], looks.dtype), looks[own].cumsum(axis=0)])
        counts = np.searchsorted(times[own], moments)
        is_enough = is_enough & (np.minimum(counts, own.sum() - counts) >= FEWEST_DESCRIPTIONS)
        pasts.append(unit(sums[counts]))
        futures.append(unit(sums[-1] - sums[counts]))
    gains = np.where(is_enough, ((pasts[0] - pasts[1]) * (futures[1] - futures[0])).sum(axis=1), 0)
    return float(gains.max()), float(moments[gains.argmax()])


def switches(looks: np.ndarray, tracks: Groups, identities: np.ndarray) -> np.ndarray:
    """For descriptions in order of time, whether each begins to look more like somebody else."""
    is_switch, known = np.zeros(len(looks), bool), identities >= 0
    count = identities.max(initial=0) + 1
    totals = sums_by(identities[known], looks[known], count)
    counts = np.bincount(identities[known], minlength=count)
    for rows in tracks.rows:
        own = rows[known[rows]]
        # A track must not vouch for itself.
        is_rival = counts - np.bincount(identities[own], minlength=count) >= FEWEST_DESCRIPTIONS
        if len(rows) >= 4 and is_rival.sum() > 1:
            centres = unit((totals - sums_by(identities[own], looks[own], count))[is_rival])
            is_switch[rows[1:]] = np.diff(_best_path(looks[rows] @ centres.T)) != 0
    return is_switch


def _best_path(likeness: np.ndarray) -> np.ndarray:
    totals = likeness.copy()
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - SWITCH_COST)
    path = [int(totals[-1].argmax())]
    for earlier in totals[-2::-1]:
        path.append(path[-1] if earlier[path[-1]] >= earlier.max() - SWITCH_COST else int(earlier.argmax()))
    return np.array(path[::-1])
