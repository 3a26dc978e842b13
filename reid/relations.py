"""What time and place say about pairs of tracklets, whatever they look like."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reid.boxes import areas, intersections, iou
from reid.sightings import Sightings
from reid.tracklets import anchors, motion_evidence, sizes

LONGEST_WALK_SECONDS = 4.0
# In box sizes a second: a run.
FASTEST_SPEED = 2.5
SEAT_MEMORY_SECONDS = 30
# Two boxes that lie on one another may be one person, found twice.
DOUBLE_WEIGHT = 0.1


@dataclass(frozen=True)
class Relations:
    """Symmetric matrices with a row and a column per tracklet."""

    clashes: sparse.csr_array  # frames in which one person would have to be in two places
    bonds: sparse.csr_array  # evidence that one carries on from the other


@dataclass(frozen=True)
class _Ends:
    """One end of every tracklet."""

    times: np.ndarray
    boxes: np.ndarray
    velocities: np.ndarray
    resting: np.ndarray
    places: np.ndarray
    looks: np.ndarray


def relate(sightings: Sightings, tracklets: np.ndarray, looks: np.ndarray) -> Relations:
    count = tracklets.max() + 1
    members = np.split(np.argsort(tracklets, kind="stable"), np.cumsum(np.bincount(tracklets))[:-1])
    starts = _ends(sightings, looks, [rows[:6] for rows in members])
    ends = _ends(sightings, looks, [rows[:-7:-1] for rows in members])
    earlier, later = _close_in_time(ends.times, starts.times)
    seconds = starts.times[later] - ends.times[earlier]
    before, after = ends.boxes[earlier], starts.boxes[later]

    distance = np.linalg.norm(anchors(after) - anchors(before), axis=1)
    too_far = distance > (1 + FASTEST_SPEED * seconds) * np.maximum(sizes(before), sizes(after))
    clashes = _seen_together(sightings, tracklets, count)
    clashes += _symmetric(too_far * 1.0, earlier, later, count)

    forwards = motion_evidence(before, after, ends.velocities[earlier], seconds)
    backwards = motion_evidence(after, before, -starts.velocities[later], seconds)
    evidence = np.logaddexp(forwards, backwards) - np.log(2) - 0.5 * seconds
    evidence += 6 * ((ends.looks[earlier] * starts.looks[later]).sum(axis=1) - 0.2)
    rival = np.maximum(_best_other(evidence, earlier), _best_other(evidence, later)).clip(0)
    walks = _symmetric((evidence - rival).clip(0), earlier, later, count)
    return Relations(clashes, walks.maximum(_seat_bonds(ends, starts)))


def _ends(sightings: Sightings, looks: np.ndarray, inwards: list[np.ndarray]) -> _Ends:
    """`inwards` has each tracklet's few rows at this end, the outermost first."""
    outer = np.array([rows[0] for rows in inwards])
    inner = np.array([rows[:3][-1] for rows in inwards])
    boxes = sightings.boxes
    seconds = sightings.times[outer] - sightings.times[inner]
    velocities = (anchors(boxes[outer]) - anchors(boxes[inner])) / np.where(seconds, seconds, 1)[:, None]
    places = np.array([np.median(boxes[rows], axis=0) for rows in inwards])
    strays = np.array([np.ptp(anchors(boxes[rows]), axis=0).max() for rows in inwards])
    resting = (strays < 0.25 * sizes(places)) & np.array([len(rows) >= 3 for rows in inwards])
    return _Ends(
        sightings.times[outer],
        boxes[outer],
        velocities,
        resting,
        places,
        looks[sightings.feature_rows[outer]],
    )


def _close_in_time(ends: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a tracklet and one that starts soon after its end. `starts` is sorted."""
    first = np.searchsorted(starts, ends, side="right")
    last = np.searchsorted(starts, ends + LONGEST_WALK_SECONDS, side="right")
    later = np.concatenate([np.arange(*span) for span in zip(first, last, strict=True)])
    return np.repeat(np.arange(len(ends)), last - first), later


def _best_other(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each value, the largest of the others in its group."""
    best, second = np.full((2, groups.max(initial=0) + 1), -np.inf)
    np.maximum.at(best, groups, values)
    leads = values == best[groups]
    np.maximum.at(second, groups[~leads], values[~leads])
    return np.where(leads, second[groups], best[groups])


def _seat_bonds(ends: _Ends, starts: _Ends) -> sparse.csr_array:
    """Someone at rest who drops out of sight is probably whoever is next seen at rest in that place."""
    values, earlier, later = [], [], []
    for tracklet in np.flatnonzero(ends.resting):
        span = np.searchsorted(starts.times, ends.times[tracklet] + np.array([-10, 4 * SEAT_MEMORY_SECONDS]))
        others = np.arange(max(span[0], tracklet + 1), span[1])
        overlap = iou(ends.places[None, tracklet], starts.places[others])[0]
        for index in np.flatnonzero(starts.resting[others] & (overlap > 0.4))[:3]:
            away = max(starts.times[others[index]] - ends.times[tracklet], 0)
            values.append(6 * overlap[index] / (1 + away / SEAT_MEMORY_SECONDS))
            earlier.append(tracklet)
            later.append(others[index])
    return _symmetric(np.array(values), np.array(earlier, int), np.array(later, int), len(ends.times))


def _seen_together(sightings: Sightings, tracklets: np.ndarray, count: int) -> sparse.csr_array:
    frames = np.unique(sightings.times, return_inverse=True)[1]
    presence = sparse.csr_array((np.ones(len(frames)), (frames, tracklets)))
    doubles = []
    for frame in sightings.frames():
        boxes = sightings.boxes[frame]
        nested = intersections(boxes, boxes) > 0.7 * np.minimum.outer(areas(boxes), areas(boxes))
        doubles.append(tracklets[frame][np.argwhere(np.triu(nested, 1))])
    first, second = np.concatenate(doubles).T
    relief = _symmetric(np.full(len(first), 1 - DOUBLE_WEIGHT), first, second, count)
    return sparse.csr_array(presence.T @ presence - relief)


def _symmetric(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, count: int) -> sparse.csr_array:
    matrix = sparse.csr_array((values, (rows, columns)), shape=(count, count))
    return matrix + matrix.T
