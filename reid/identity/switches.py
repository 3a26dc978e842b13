"""Identity switches between walkers: found by swapping them where they meet, and by Viterbi decoding."""

import numpy as np

from reid.arrays import Groups, pairs_within, sums_by, unit
from reid.geometry.boxes import anchors, sizes
from reid.identity.thresholds import IDENTITY

MOST_SWAPS = 20


def find_swaps(
    embeddings: np.ndarray,
    times: np.ndarray,
    boxes: np.ndarray,
    identities: np.ndarray,
    *,
    only_at: np.ndarray | None = None,
) -> list[tuple[int, int, float]]:
    """Two identities and the moment from which each is really the other, in the order in which to swap them.

    Arguments have a row per embedding, in order of time. `only_at` picks the rows at which two may meet.
    """
    identities, swaps = identities.copy(), []
    first, second = pairs_within(times - IDENTITY.meeting_seconds, times, times)
    is_near = np.linalg.norm(anchors(boxes[first]) - anchors(boxes[second]), axis=1) < sizes(boxes[first])
    if only_at is not None:
        is_near &= only_at[first] | only_at[second]
    first, second = first[is_near], second[is_near]
    for _ in range(MOST_SWAPS):
        meetings = np.sort(np.column_stack([identities[first], identities[second]]), axis=1)
        options = []
        for one, other in np.unique(meetings, axis=0).tolist():
            if 0 <= one < other:
                moments = times[first[(meetings == (one, other)).all(axis=1)]]
                best = _best_swap(embeddings, times, identities == one, identities == other, moments)
                options.append((*best, one, other))
        gain, time, one, other = max(options, default=(0, 0, 0, 0))
        if gain < IDENTITY.min_swap_gain:
            break
        swaps.append((one, other, time))
        identities = swapped(identities, times, one, other, time)
    return swaps


def swapped(identities: np.ndarray, times: np.ndarray, one: int, other: int, time: float) -> np.ndarray:
    return np.where((times >= time) & np.isin(identities, (one, other)), one + other - identities, identities)


def _best_swap(
    embeddings: np.ndarray, times: np.ndarray, is_one: np.ndarray, is_other: np.ndarray, moments: np.ndarray
) -> tuple[float, float]:
    """How much better each one's past would fit the other's future, at the best of these moments."""
    moments, pasts, futures, is_enough = np.unique(moments), [], [], np.array(True)
    for own in (is_one, is_other):
        sums = np.vstack([np.zeros(embeddings.shape[1], embeddings.dtype), embeddings[own].cumsum(axis=0)])
        counts = np.searchsorted(times[own], moments)
        is_enough = is_enough & (np.minimum(counts, own.sum() - counts) >= IDENTITY.min_embeddings)
        pasts.append(unit(sums[counts]))
        futures.append(unit(sums[-1] - sums[counts]))
    gains = np.where(is_enough, ((pasts[0] - pasts[1]) * (futures[1] - futures[0])).sum(axis=1), 0)
    return float(gains.max()), float(moments[gains.argmax()])


def find_switches(embeddings: np.ndarray, tracks: Groups, identities: np.ndarray) -> np.ndarray:
    """For embeddings in order of time, whether each begins to look more like somebody else."""
    is_switch, known = np.zeros(len(embeddings), bool), identities >= 0
    count = identities.max(initial=0) + 1
    totals = sums_by(identities[known], embeddings[known], count)
    counts = np.bincount(identities[known], minlength=count)
    for rows in tracks.rows:
        own = rows[known[rows]]
        # A track must not vouch for itself.
        is_rival = counts - np.bincount(identities[own], minlength=count) >= IDENTITY.min_embeddings
        if len(rows) >= 4 and is_rival.sum() > 1:
            centroids = unit((totals - sums_by(identities[own], embeddings[own], count))[is_rival])
            is_switch[rows[1:]] = np.diff(_viterbi(embeddings[rows] @ centroids.T)) != 0
    return is_switch


def _viterbi(similarity: np.ndarray) -> np.ndarray:
    totals = similarity.copy()
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - IDENTITY.switch_cost)
    path = [int(totals[-1].argmax())]
    for earlier in totals[-2::-1]:
        path.append(
            path[-1] if earlier[path[-1]] >= earlier.max() - IDENTITY.switch_cost else int(earlier.argmax())
        )
    return np.array(path[::-1])
