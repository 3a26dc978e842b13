"""Homes: the seats that identities keep for a good part of a video, and how well a box fits each."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage, stats
from scipy.spatial.distance import cdist

from reid.arrays import Groups
from reid.geometry.boxes import anchors, iou, sizes
from reid.identity.reassignment import NOBODY
from reid.identity.thresholds import IDENTITY
from reid.tracking.thresholds import TRACKING
from reid.tracking.tracks import Tracks

NO_HOME = -1
# So many boxes are tried as the middle of a seat.
_SAMPLES = 200


@dataclass(frozen=True)
class Home:
    """A heavy-tailed distribution of one identity's boxes in one seat."""

    identity: int
    box: np.ndarray
    spreads: np.ndarray  # of `_offsets`

    @classmethod
    def of(cls, identity: int, boxes: np.ndarray) -> "Home":
        box = np.median(boxes, axis=0)
        spreads = stats.median_abs_deviation(_offsets(boxes, box), scale="normal")
        return cls(identity, box, np.hypot(spreads, IDENTITY.min_home_spreads))

    def evidence(self, boxes: np.ndarray) -> np.ndarray:
        """That these boxes are in this seat, and not anywhere in the room."""
        densities = stats.t.logpdf(_offsets(boxes, self.box), df=4, scale=self.spreads)
        return densities.sum(axis=1) + np.log(TRACKING.room_area)

    def distance_to(self, other: "Home") -> float:
        """Between the heads, in sizes of the smaller box."""
        larger, smaller = sorted((self.box, other.box), key=lambda box: -sizes(box))
        return float(np.linalg.norm(_offsets(larger[None], smaller)[0, :2]))


def find_walks(tracks: Tracks, identities: np.ndarray) -> np.ndarray:
    """The detections of someone who takes several steps that lead somewhere. One jump is no walk."""
    is_walking, steps = np.zeros(len(tracks), bool), IDENTITY.walk_frames
    for rows in Groups(identities).rows:
        if identities[rows[0]] == NOBODY or len(rows) <= steps:
            continue
        boxes, times = tracks.stabilised_boxes[rows], tracks.times[rows]
        points, size = anchors(boxes), sizes(boxes)
        strides = np.linalg.norm(np.diff(points, axis=0), axis=1) / size[1:]
        is_stride = (strides > TRACKING.jitter_sigma) & (np.diff(times) <= TRACKING.max_step_seconds)
        is_walk = np.convolve(is_stride, np.ones(steps), "valid") >= steps - 1
        is_walk &= (
            np.linalg.norm(points[steps:] - points[:-steps], axis=1) > IDENTITY.walk_sizes * size[steps:]
        )
        is_walking[rows] = np.convolve(is_walk, np.ones(steps + 1)) > 0
    return is_walking


def find_homes(
    tracks: Tracks, identities: np.ndarray, is_walking: np.ndarray
) -> tuple[list[Home], np.ndarray]:
    """The homes, and for each detection the one that its identity keeps just then, or NO_HOME.

    Only a walk leads to another home close by. So a track that slips on to a neighbour does not make one.
    """
    homes, numbers = list[Home](), np.full(len(tracks), NO_HOME)
    least = _least_frames(tracks)
    for rows in Groups(identities).rows:
        labels, count = ndimage.label(~is_walking[rows])
        if identities[rows[0]] == NOBODY or not count:
            continue
        spells = [
            part for (span,) in ndimage.find_objects(labels) for part in _by_seat(tracks, rows[span], least)
        ]
        places = np.array([np.median(tracks.stabilised_boxes[spell], axis=0) for spell in spells])
        lengths = np.array([len(spell) for spell in spells])
        while lengths.sum() >= least:
            is_here = (iou(places[[lengths.argmax()]], places)[0] > IDENTITY.same_seat_iou) & (lengths > 0)
            own = np.concatenate([spells[index] for index in np.flatnonzero(is_here)])
            lengths[is_here] = 0
            boxes = tracks.stabilised_boxes[own]
            if len(own) >= least and _is_seat(boxes):
                numbers[own] = len(homes)
                homes.append(Home.of(int(identities[rows[0]]), boxes))
    return homes, numbers


def find_unclaimed_seats(tracks: Tracks, identities: np.ndarray) -> list[np.ndarray]:
    """Sure boxes of nobody's that keep turning up in one place: a pupil who was taken for a neighbour."""
    free, found = np.flatnonzero((identities == NOBODY) & (tracks.scores > IDENTITY.sure_score)), []
    least = _least_frames(tracks)
    while len(free) >= least:
        boxes = tracks.stabilised_boxes[free]
        is_near = iou(boxes[:: len(free) // _SAMPLES + 1], boxes) > IDENTITY.same_seat_iou
        is_here = is_near[is_near.sum(axis=1).argmax()]
        if len(np.unique(tracks.times[free[is_here]])) < least:
            break
        found.append(free[is_here])
        free = free[~is_here]
    return found


def _by_seat(tracks: Tracks, rows: np.ndarray, least: float) -> list[np.ndarray]:
    """A spell without a walk, parted between the places, far apart, that have `least` of its rows."""
    parts = []
    while len(rows) >= least:
        boxes = tracks.stabilised_boxes[rows]
        tried = boxes[:: len(rows) // _SAMPLES + 1]
        distances = cdist(anchors(tried), anchors(boxes)) / sizes(tried)[:, None]
        is_here = (
            distances[(distances < IDENTITY.home_radius).sum(axis=1).argmax()] < IDENTITY.other_seat_sizes
        )
        if is_here.sum() < least:
            break
        parts.append(rows[is_here])
        rows = rows[~is_here]
    return [np.concatenate([*parts[:1], rows]), *parts[1:]]


def _least_frames(tracks: Tracks) -> float:
    return max(IDENTITY.home_share * len(np.unique(tracks.times)), IDENTITY.min_home_frames)


def _is_seat(boxes: np.ndarray) -> bool:
    """People take turns to stand in one place, and someone seen here and there keeps none."""
    box = np.median(boxes, axis=0)
    distances = np.linalg.norm(_offsets(boxes, box)[:, :2], axis=1)
    return bool(box[3] < IDENTITY.standing_aspect * box[2] and np.median(distances) < IDENTITY.home_radius)


def _offsets(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """From `box`: across and down to the middle of the top edge in box sizes, then log width and height."""
    tops = boxes[:, :2] + boxes[:, 2:] * [0.5, 0] - (box[:2] + box[2:] * [0.5, 0])
    return np.hstack([tops / sizes(box), np.log(boxes[:, 2:] / box[2:])])
