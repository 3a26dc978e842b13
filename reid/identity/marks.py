"""Must-link and cannot-link constraints from a user, who marks who is who.

A mark is a moment and a box, so it outlasts any new scan.
"""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid.arrays import Groups
from reid.geometry.boxes import grown, iou
from reid.identity.thresholds import IDENTITY
from reid.tracking.tracks import Tracks

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Mark:
    """Marks with one `key` are one person, and marks with two are two.

    A later mark on the same detection replaces an earlier one.
    """

    time: float
    box: Box
    key: str
    is_denial: bool = False  # this is not the person with that key


@dataclass(frozen=True)
class Marked:
    """Marks by the row of their detection."""

    claims: dict[int, Mark]
    denials: dict[int, set[str]]


def locate(tracks: Tracks, marks: Sequence[Mark]) -> Marked:
    claims: dict[int, Mark] = {}
    fits: dict[int, float] = {}
    denials = defaultdict(set)
    for mark in marks:
        for fit, row in _candidates(tracks, mark):
            earlier = claims.get(row)
            # Two people marked side by side, of whom the detector found one: the better fit has the box.
            if earlier and fit < min(fits[row], IDENTITY.exact_mark_iou):
                continue
            if mark.is_denial:
                denials[row].add(mark.key)
                if earlier and earlier.key == mark.key:
                    del claims[row]
            else:
                denials[row].discard(mark.key)
                claims[row], fits[row] = mark, fit
            break
    return Marked(claims, {row: keys for row, keys in denials.items() if keys})


def cuts_between(tracks: Tracks, marked: Marked, embeddings: np.ndarray) -> np.ndarray:
    """The detections at which a track must be cut: its weakest link between two marks that disagree."""
    by_track, is_cut = Groups(tracks.ids), np.zeros(len(tracks), bool)
    claims = sorted(marked.claims, key=lambda row: (by_track.numbers[row], row))
    pairs = set(itertools.pairwise(claims))
    for row in marked.denials:
        place = bisect.bisect(
            claims, (by_track.numbers[row], row), key=lambda row: (by_track.numbers[row], row)
        )
        pairs |= {(min(row, other), max(row, other)) for other in claims[max(place - 1, 0) : place + 1]}
    for first, second in pairs:
        if (
            first != second
            and by_track.numbers[first] == by_track.numbers[second]
            and _disagree(marked, first, second)
        ):
            own = by_track.rows[by_track.numbers[first]]
            span = own[(own >= first) & (own <= second)]
            along = embeddings[tracks.embedding_rows[span]]
            similarity = np.einsum("ij,ij->i", along[1:], along[:-1])
            doubt = (1 - tracks.link_probabilities[span[1:]]) * np.exp(-4 * similarity)
            is_cut[span[1 + doubt.argmax()]] = True
    return is_cut


def _disagree(marked: Marked, first: int, second: int) -> bool:
    one, other = (marked.claims[row].key if row in marked.claims else None for row in (first, second))
    is_denied = one in marked.denials.get(second, ()) or other in marked.denials.get(first, ())
    return is_denied or (None not in (one, other) and one != other)


def _candidates(tracks: Tracks, mark: Mark) -> list[tuple[float, int]]:
    """The detections that a mark may mean, with how well each fits, the best first."""
    wanted = np.array([mark.box])
    near = np.arange(*np.searchsorted(tracks.times, mark.time + IDENTITY.mark_seconds * np.array([-1, 1])))
    candidates = []
    for track in np.unique(tracks.ids[near[iou(grown(wanted, 0.5), tracks.boxes[near])[0] > 0]]):
        rows = near[tracks.ids[near] == track]
        times = tracks.times[rows]
        # The box may be drawn between two of the frames that were scanned.
        then = np.array([[np.interp(mark.time, times, side) for side in tracks.boxes[rows].T]])
        # Someone last seen a moment ago has walked on since, so both boxes get room for that.
        away = max(times[0] - mark.time, mark.time - times[-1], 0)
        room = np.array([-1, 0, 2, 0]) * away * mark.box[3]
        overlap = float(iou(wanted + room, then + room)[0, 0])
        if overlap >= IDENTITY.mark_iou:
            candidates.append((overlap - 0.6 * away, int(rows[np.abs(times - mark.time).argmin()])))
    if candidates:
        return sorted(candidates, reverse=True)
    near = np.arange(
        *np.searchsorted(tracks.times, mark.time + IDENTITY.seated_mark_seconds * np.array([-1, 1]))
    )
    near = near[tracks.is_stationary[near] & (iou(wanted, tracks.boxes[near])[0] >= IDENTITY.seated_mark_iou)]
    return [
        (IDENTITY.mark_iou, int(row)) for row in near[np.argsort(np.abs(tracks.times[near] - mark.time))[:1]]
    ]
