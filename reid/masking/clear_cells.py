"""Allow-list masking: which parts of a confirmed person's boxes can be shown without showing anybody else.

Whatever is in doubt stays blurred: a missed detection or a wrong guess hides a person.
"""

import numpy as np

from reid.arrays import Groups, rows_by_number
from reid.geometry.boxes import corners, grown, intersections
from reid.identity.people import People
from reid.identity.reassignment import NOBODY
from reid.identity.thresholds import IDENTITY
from reid.masking.thresholds import MASKING
from reid.tracking.tracks import Tracks

ROWS, COLUMNS = 16, 8
# A box's upper corners hold whoever is behind the head, whether or not the detector saw them.
SILHOUETTE = np.ones((ROWS, COLUMNS), bool)
SILHOUETTE[:4, [0, 1, -2, -1]] = SILHOUETTE[4:6, [0, -1]] = False


def clear_cells(people: People, confirmed: np.ndarray) -> np.ndarray:
    """For each detection, a grid over its box: the cells that are safe until that person's next detection.

    `confirmed` holds the numbers of the identities whose names a user has confirmed.
    """
    tracks, identities = people.tracks, people.assignment.identities
    cells = np.zeros((len(tracks), ROWS, COLUMNS), bool)
    moments, frames = np.unique(tracks.times, return_inverse=True)
    following, crosses = np.full(len(tracks), -1), _crosses(tracks, frames)
    for number in confirmed:
        rows = people.identities[number].rows
        is_vouched = _vouched(people, rows, crosses)
        is_step = (np.diff(frames[rows]) == 1) & (np.diff(tracks.times[rows]) <= MASKING.max_step_seconds)
        is_step &= is_vouched[:-1] & is_vouched[1:]
        following[rows[:-1][is_step]] = rows[1:][is_step]
    shown = np.flatnonzero(following >= 0)
    if not len(shown):
        return cells

    spans, zones, owners = _zones(people)
    first = (np.searchsorted(moments, spans[:, 0], side="right") - 1).clip(0)
    counts = (np.searchsorted(moments, spans[:, 1]) - first).clip(0)
    zone_of = np.repeat(np.arange(len(zones)), counts)
    frame_of = np.arange(len(zone_of)) - np.repeat(np.cumsum(counts) - counts - first, counts)
    order = np.argsort(frame_of, kind="stable")
    bounds = np.searchsorted(frame_of[order], np.arange(len(moments) + 1))
    for rows in rows_by_number(shown, frames):
        near = zone_of[order[bounds[frames[rows[0]]] : bounds[frames[rows[0]] + 1]]]
        ends = corners(tracks.boxes[[rows, following[rows]]])
        down, across = (_touched(ends, zones[near], axis, count) for axis, count in ((1, ROWS), (0, COLUMNS)))
        down &= (owners[near] != identities[rows, None])[:, None]
        cells[rows] = SILHOUETTE & (down.astype(np.float32) @ across.swapaxes(1, 2).astype(np.float32) == 0)
    return cells


def _vouched(people: People, rows: np.ndarray, crosses: np.ndarray) -> np.ndarray:
    """The detections that follow from a crop that the user saw, with no chance of a mix-up between."""
    tracks, assignment = people.tracks, people.assignment
    stays = tracks.is_stationary[rows[:-1]] & tracks.is_stationary[rows[1:]]
    holds = (np.diff(tracks.times[rows]) <= MASKING.short_gap_seconds) & (
        stays | (np.diff(tracks.ids[rows]) == 0)
    )
    is_safe = (assignment.confidences[rows] >= IDENTITY.sure_confidence) & ~crosses[rows]
    intervals = Groups(np.cumsum(np.append(False, ~(holds & is_safe[:-1] & is_safe[1:]))))
    return is_safe & (intervals.mean(assignment.is_marked[rows]) > 0)[intervals.numbers]


def _crosses(tracks: Tracks, frames: np.ndarray) -> np.ndarray:
    """Where two people on the move overlap, a track may run on from one to the other."""
    crosses = np.zeros(len(tracks), bool)
    for rows in rows_by_number(np.flatnonzero(~tracks.is_stationary & (tracks.occlusions > 0)), frames):
        crosses[rows] = (intersections(tracks.boxes[rows], tracks.boxes[rows]) > 0).sum(axis=1) > 1
    return crosses


def _zones(people: People) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Wherever someone may be, seen or not: from when to when, within which corners, and who."""
    tracks, identities = people.tracks, people.assignment.identities
    edges = corners(grown(tracks.boxes, MASKING.margin))
    strays = np.flatnonzero(identities == NOBODY)
    spans, zones = (
        [tracks.times[strays, None] + [-MASKING.stray_linger_seconds, MASKING.stray_linger_seconds]],
        [edges[strays]],
    )
    owners = [identities[strays]]
    for number, identity in enumerate(people.identities):
        times, own = tracks.times[identity.rows], edges[identity.rows]
        is_short = np.diff(times) <= MASKING.short_gap_seconds
        swept = np.hstack([np.minimum(own[:-1, :2], own[1:, :2]), np.maximum(own[:-1, 2:], own[1:, 2:])])
        # Someone who was lost from sight in their seat may be there for as long as they are unseen.
        lingers = np.where(tracks.is_stationary[identity.rows], np.inf, MASKING.walker_linger_seconds)
        since = np.maximum(times - lingers, np.append(-np.inf, times[:-1]))
        until = np.minimum(times + lingers, np.append(times[1:], np.inf))
        for kept, starts, ends, where in (
            (is_short, times[:-1], times[1:], swept),
            (np.append(True, ~is_short), since, times, own),
            (np.append(~is_short, True), times, until, own),
        ):
            spans.append(np.column_stack([starts, ends])[kept])
            zones.append(where[kept])
            owners.append(np.full(kept.sum(), number))
    return np.vstack(spans), np.vstack(zones), np.concatenate(owners)


def _touched(ends: np.ndarray, zones: np.ndarray, axis: int, count: int) -> np.ndarray:
    """By box, band and zone: whether they meet along this axis as the box moves from one end to the other."""
    low, high = ends[..., axis, None], ends[..., axis + 2, None]
    lines = low + (high - low) * np.linspace(0, 1, count + 1)
    return (lines[..., :-1].min(axis=0)[..., None] < zones[:, axis + 2]) & (
        lines[..., 1:].max(axis=0)[..., None] > zones[:, axis]
    )
