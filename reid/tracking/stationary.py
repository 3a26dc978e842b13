"""Joins the tracklets of someone who keeps their place, before anyone who walks by can claim them."""

import numpy as np

from reid.arrays import Groups
from reid.geometry.boxes import anchors, areas, intersections, iou, sizes

REST_FRAMES = 6
# In box sizes.
REST_SPREAD = 0.3
LONGEST_BREAK_SECONDS = 3.0
SAME_PLACE = 0.4
LEAST_LIKENESS = 0.2
# Two boxes that lie side by side for this long are two people.
LONGEST_DOUBLE_SECONDS = 12


def resting(boxes: np.ndarray, tracklets: Groups) -> np.ndarray:
    """Which detections are part of a few seconds in one place."""
    order, is_stationary = tracklets.order, np.zeros(len(boxes), bool)
    points, scale, numbers = anchors(boxes[order]), sizes(boxes[order]), tracklets.numbers[order]
    starts = np.arange(max(len(order) - REST_FRAMES, 0))
    is_rest = numbers[starts] == numbers[starts + REST_FRAMES]
    for step in range(1, REST_FRAMES + 1):
        is_rest &= (
            np.linalg.norm(points[starts + step] - points[starts], axis=1) < REST_SPREAD * scale[starts]
        )
    for step in range(REST_FRAMES + 1):
        is_stationary[order[starts[is_rest] + step]] = True
    return is_stationary


def join_stays(
    times: np.ndarray, boxes: np.ndarray, is_stationary: np.ndarray, pieces: Groups, looks: np.ndarray
) -> Groups:
    """`pieces` are each at rest or on the move throughout. Short ones inside a stay are part of it.

    `looks` has each piece's mean direction.
    """
    owners, latest = np.arange(len(pieces)), np.arange(len(pieces))
    starts, ends = times[pieces.firsts], times[pieces.lasts]
    places = np.array([np.median(boxes[rows[:20]], axis=0) for rows in pieces.rows])
    # For each stay that may still go on: its first piece, its end and its box.
    stays, stay_ends, stay_boxes = np.empty(0, int), np.empty(0), np.empty((0, 4))
    for piece, rows in enumerate(pieces.rows):
        is_rest = is_stationary[rows[0]]
        if not is_rest and len(rows) > REST_FRAMES:
            continue
        going_on = stay_ends >= starts[piece] - LONGEST_BREAK_SECONDS
        stays, stay_ends, stay_boxes = stays[going_on], stay_ends[going_on], stay_boxes[going_on]
        own = places[None, piece] if is_rest else boxes[rows]
        fits = iou(own, stay_boxes).min(axis=0)
        together = np.minimum(stay_ends, ends[piece]) - starts[piece]
        is_part = (intersections(own, stay_boxes) > 0.75 * areas(own)[:, None]).all(axis=0) & (fits > 0.2)
        is_same = np.where(together > LONGEST_DOUBLE_SECONDS, fits > 0.6, (fits > SAME_PLACE) | is_part)
        is_same &= looks[latest[stays]] @ looks[piece] > LEAST_LIKENESS
        last_place = np.median(boxes[rows[-20:]], axis=0)
        if is_same.any():
            best = np.where(is_same, fits, 0).argmax()
            owners[piece] = stays[best]
            if ends[piece] > stay_ends[best]:
                stay_ends[best] = ends[piece]
                latest[stays[best]] = piece if is_rest else latest[stays[best]]
                stay_boxes[best] += min(len(rows) / 40, 1) * is_rest * (last_place - stay_boxes[best])
        elif is_rest:
            stays, stay_ends = np.append(stays, piece), np.append(stay_ends, ends[piece])
            stay_boxes = np.vstack([stay_boxes, last_place])
    return Groups(owners[pieces.numbers])
