"""Decides which parts of a named person's boxes can be shown without showing anybody else.

Whatever is in doubt stays blurred: a missed detection or a wrong guess hides a person.
"""

import numpy as np

from reid.boxes import corners, grown, intersections
from reid.people import People
from reid.placing import rows_by_number
from reid.polish import NOBODY
from reid.review import SURE
from reid.runs import Runs
from reid.trails import Trails

ROWS, COLUMNS = 16, 8
# A box's upper corners hold whoever is behind the head, whether or not the detector saw them.
SILHOUETTE = np.ones((ROWS, COLUMNS), bool)
SILHOUETTE[:4, [0, 1, -2, -1]] = SILHOUETTE[4:6, [0, -1]] = False
MARGIN = 0.08
# Seconds. Two people cannot exchange seats in this time, and nobody strays far from a straight line.
SHORT_GAP = 2.6
LONGEST_STEP = 1.1
WALKER_LINGERS, STRAY_LINGERS = 5, 0.6


def clear_cells(people: People, confirmed: np.ndarray) -> np.ndarray:
    """For each sighting, a grid over its box: the cells that are safe until that person's next sighting.

    `confirmed` holds the numbers of the figures whose names a user has confirmed.
    """
    trails, figures = people.trails, people.identities.figures
    cells = np.zeros((len(trails), ROWS, COLUMNS), bool)
    moments, frames = np.unique(trails.times, return_inverse=True)
    following, crosses = np.full(len(trails), -1), _crosses(trails, frames)
    for number in confirmed:
        rows = people.figures[number].rows
        is_vouched = _vouched(people, rows, crosses)
        is_step = (np.diff(frames[rows]) == 1) & (np.diff(trails.times[rows]) <= LONGEST_STEP)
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
        ends = corners(trails.boxes[[rows, following[rows]]])
        down, across = (_touched(ends, zones[near], axis, count) for axis, count in ((1, ROWS), (0, COLUMNS)))
        down &= (owners[near] != figures[rows, None])[:, None]
        cells[rows] = SILHOUETTE & (down.astype(np.float32) @ across.swapaxes(1, 2).astype(np.float32) == 0)
    return cells


def _vouched(people: People, rows: np.ndarray, crosses: np.ndarray) -> np.ndarray:
    """The sightings that follow from a picture that the user saw, with no chance of a mix-up between."""
    trails, identities = people.trails, people.identities
    stays = trails.rests[rows[:-1]] & trails.rests[rows[1:]]
    holds = (np.diff(trails.times[rows]) <= SHORT_GAP) & (stays | (np.diff(trails.trails[rows]) == 0))
    is_safe = (identities.confidences[rows] >= SURE) & ~crosses[rows]
    spells = Runs(np.cumsum(np.append(False, ~(holds & is_safe[:-1] & is_safe[1:]))))
    return is_safe & (spells.mean(identities.is_marked[rows]) > 0)[spells.numbers]


def _crosses(trails: Trails, frames: np.ndarray) -> np.ndarray:
    """Where two people on the move overlap, a trail may run on from one to the other."""
    crosses = np.zeros(len(trails), bool)
    for rows in rows_by_number(np.flatnonzero(~trails.rests & (trails.covered > 0)), frames):
        crosses[rows] = (intersections(trails.boxes[rows], trails.boxes[rows]) > 0).sum(axis=1) > 1
    return crosses


def _zones(people: People) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Wherever someone may be, seen or not: from when to when, within which corners, and who."""
    trails, figures = people.trails, people.identities.figures
    edges = corners(grown(trails.boxes, MARGIN))
    strays = np.flatnonzero(figures == NOBODY)
    spans, zones = [trails.times[strays, None] + [-STRAY_LINGERS, STRAY_LINGERS]], [edges[strays]]
    owners = [figures[strays]]
    for number, figure in enumerate(people.figures):
        times, own = trails.times[figure.rows], edges[figure.rows]
        is_short = np.diff(times) <= SHORT_GAP
        swept = np.hstack([np.minimum(own[:-1, :2], own[1:, :2]), np.maximum(own[:-1, 2:], own[1:, 2:])])
        # Someone who was lost from sight in their seat may be there for as long as they are unseen.
        lingers = np.where(trails.rests[figure.rows], np.inf, WALKER_LINGERS)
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
