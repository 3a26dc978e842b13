"""The boxes that the camera is fitted to: one for each seat, and a spread of those of each walker."""

from dataclasses import dataclass

import numpy as np

from reid.arrays import Groups
from reid.geometry.bodies import cut_edges
from reid.geometry.boxes import anchors
from reid.geometry.thresholds import GEOMETRY
from reid.identity.people import Basis, People
from reid.survey.sitting import Sitter, find_sitters
from reid.survey.thresholds import SURVEY

# Box widths a second, and in all. Someone who leans over in their seat does not move this fast or far.
WALKING_SPEED, WALKING_RANGE = 0.4, 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """Boxes are in the main view's pixels, with a row for each detection."""

    frame_size: tuple[int, int]
    times: np.ndarray
    boxes: np.ndarray
    sitters: list[Sitter]
    walkers: list[np.ndarray]  # the rows in which each is on their feet; whoever walks most is first
    teacher_rows: np.ndarray  # all the rows of that first one
    may_show_feet: np.ndarray

    @property
    def seat_boxes(self) -> np.ndarray:
        return np.reshape([sitter.box for sitter in self.sitters], (-1, 4))

    @property
    def is_class(self) -> bool:
        return len(self.sitters) >= SURVEY.min_class


def gather_evidence(people: People, boxes: np.ndarray) -> Evidence:
    tracks = people.tracks
    width, height = tracks.frame_size.tolist()
    is_usable = boxes[:, 2:].min(axis=1) > 0
    persons = [each.rows[is_usable[each.rows]] for each in people.identities if each.basis != Basis.THING]
    persons = [rows for rows in persons if len(rows)]
    is_walking = _walking(tracks.times, boxes, Groups(tracks.ids)) & ~tracks.is_stationary
    is_upright = boxes[:, 3] > GEOMETRY.standing_aspect * boxes[:, 2]
    cut_top, cut_bottom, cut_side = cut_edges(tracks.boxes, (width, height))

    roaming = sorted(
        (rows for rows in persons if _range(boxes[rows[is_walking[rows]]]) > WALKING_RANGE),
        key=lambda rows: -(is_walking | is_upright)[rows].sum(),
    )
    teacher_rows = roaming[0] if roaming else np.empty(0, int)
    may_sit = np.zeros(len(tracks), bool)
    for rows in persons:
        may_sit[rows] = True
    # Someone who walks for a twentieth of the time, and more than anyone else, has no pupil's seat.
    if is_walking[teacher_rows].sum() > 0.05 * len(teacher_rows):
        may_sit[teacher_rows] = False
    sitters = find_sitters(tracks.times, boxes, np.flatnonzero(may_sit & ~is_walking))
    sitters = [each for each in sitters if each.box[3] < GEOMETRY.standing_aspect * each.box[2]]

    is_up = (is_walking | is_upright) & ~cut_top & ~cut_side
    is_up[np.concatenate([np.empty(0, int), *(sitter.rows for sitter in sitters)])] = False
    walkers = [_spread(rows[is_up[rows]], boxes) for rows in roaming[: SURVEY.max_walkers]]
    return Evidence((width, height), tracks.times, boxes, sitters, walkers, teacher_rows, ~cut_bottom)


def _walking(times: np.ndarray, boxes: np.ndarray, tracks: Groups) -> np.ndarray:
    """Whoever has kept going for two steps in a row."""
    points, before = anchors(boxes), tracks.previous()
    is_walking = np.ones(len(times), bool)
    for earlier in (before, before[before]):
        steps = np.linalg.norm(points - points[earlier], axis=1) / boxes[:, 2]
        is_walking &= steps > WALKING_SPEED * (times - times[earlier])
    return is_walking


def _range(boxes: np.ndarray) -> float:
    if len(boxes) < 4:
        return 0
    return float(np.linalg.norm(np.ptp(anchors(boxes), axis=0)) / np.median(boxes[:, 2]))


def _spread(rows: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """At most one box for each spot of the picture, so that standing still adds no weight."""
    if not len(rows):
        return rows
    rows = np.random.default_rng(0).permutation(rows)
    cells = np.floor(anchors(boxes[rows]) / (0.3 * np.median(boxes[rows, 2])))
    return np.sort(rows[np.sort(np.unique(cells, axis=0, return_index=True)[1])][: SURVEY.max_walker_boxes])
