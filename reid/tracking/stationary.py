"""Stay-point detection: joins the tracklets of someone who keeps their place, before a passer-by can."""

import numpy as np

from reid.arrays import Groups
from reid.geometry.boxes import anchors, iou, sizes
from reid.tracking.thresholds import TRACKING


def find_stationary(boxes: np.ndarray, tracklets: Groups) -> np.ndarray:
    """Which detections are part of a few seconds in one place."""
    order, is_stationary = tracklets.order, np.zeros(len(boxes), bool)
    points, scale, numbers = anchors(boxes[order]), sizes(boxes[order]), tracklets.numbers[order]
    frames = TRACKING.stationary_frames
    starts = np.arange(max(len(order) - frames, 0))
    is_still = numbers[starts] == numbers[starts + frames]
    for step in range(1, frames + 1):
        distances = np.linalg.norm(points[starts + step] - points[starts], axis=1)
        is_still &= distances < TRACKING.stationary_radius * scale[starts]
    for step in range(frames + 1):
        is_stationary[order[starts[is_still] + step]] = True
    return is_stationary


def join_stays(
    times: np.ndarray, boxes: np.ndarray, is_stationary: np.ndarray, tracklets: Groups, embeddings: np.ndarray
) -> Groups:
    """A stay is the tracklets of one person in one place, with any short moving ones between them.

    Each of `tracklets` is stationary or moving throughout, and has a row of `embeddings`.
    """
    owners, latest = np.arange(len(tracklets)), np.arange(len(tracklets))
    starts, ends = times[tracklets.firsts], times[tracklets.lasts]
    first_boxes = np.array([np.median(boxes[rows[:20]], axis=0) for rows in tracklets.rows])
    # For each stay that may still go on: its first tracklet, its end and its box.
    stays, stay_ends, stay_boxes = np.empty(0, int), np.empty(0), np.empty((0, 4))
    for tracklet, rows in enumerate(tracklets.rows):
        is_still = is_stationary[rows[0]]
        if not is_still and len(rows) > TRACKING.stationary_frames:
            continue
        going_on = stay_ends >= starts[tracklet] - TRACKING.max_stay_gap_seconds
        stays, stay_ends, stay_boxes = stays[going_on], stay_ends[going_on], stay_boxes[going_on]
        own = first_boxes[None, tracklet] if is_still else boxes[rows]
        overlaps = iou(own, stay_boxes).min(axis=0)
        is_same = (overlaps > TRACKING.stay_iou) & (
            embeddings[latest[stays]] @ embeddings[tracklet] > TRACKING.stay_similarity
        )
        last_box = np.median(boxes[rows[-20:]], axis=0)
        if is_same.any():
            best = np.where(is_same, overlaps, 0).argmax()
            owners[tracklet] = stays[best]
            if ends[tracklet] > stay_ends[best]:
                stay_ends[best] = ends[tracklet]
                latest[stays[best]] = tracklet if is_still else latest[stays[best]]
                # The stay's box follows its person as they shift, the faster for a longer tracklet.
                stay_boxes[best] += min(len(rows) / 40, 1) * is_still * (last_box - stay_boxes[best])
        elif is_still:
            stays, stay_ends = np.append(stays, tracklet), np.append(stay_ends, ends[tracklet])
            stay_boxes = np.vstack([stay_boxes, last_box])
    return Groups(owners[tracklets.numbers])
