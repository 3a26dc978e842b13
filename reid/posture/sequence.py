"""Temporal rules: from one person's poses, a step apart, to postures, which take time and place in too."""

import numpy as np

from reid.geometry.boxes import centres
from reid.posture.crops import is_readable
from reid.posture.kinds import STEP_SECONDS, Pose, Posture
from reid.posture.sampling import moments
from reid.posture.thresholds import POSTURE

_BY_POSE = np.array(
    [
        Posture.CANNOT_TELL,
        Posture.LOOKING_FORWARD,
        Posture.GLANCING_DOWN,
        Posture.LOOKING_AROUND,
        Posture.HAND_RAISED,
    ],
    np.uint8,
)


def sure_poses(probabilities: np.ndarray) -> np.ndarray:
    is_sure = (probabilities.max(axis=1) >= POSTURE.min_probability) & (
        probabilities[:, Pose.CANNOT_TELL] < POSTURE.back_probability
    )
    return np.where(is_sure, probabilities.argmax(axis=1), Pose.CANNOT_TELL)


def postures_of(times: np.ndarray, boxes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """A Posture for each of one person's sampled rows, which are in order of time."""
    if not len(times):
        return np.empty(0, np.uint8)
    boxes = np.asarray(boxes, float)
    is_next = np.diff(moments(times)) == 1
    poses = np.where(
        is_readable(boxes) & ~_is_walking(boxes, is_next), sure_poses(probabilities), Pose.CANNOT_TELL
    )
    drops = _drops(boxes, np.isin(poses, [Pose.FORWARD, Pose.TURNED]))
    # A raised hand makes a box as tall as standing does.
    is_standing = (boxes[:, 3] > POSTURE.standing_height * boxes[:, 2]) | (drops < -POSTURE.standing_rise)
    poses[is_standing & (poses != Pose.HAND_RAISED)] = Pose.CANNOT_TELL

    postures, is_down = _BY_POSE[poses], poses == Pose.DOWN
    follows_down = np.append(False, is_next & is_down[:-1])
    runs = np.cumsum(~(is_down & follows_down))
    postures[is_down & (np.bincount(runs)[runs] * STEP_SECONDS >= POSTURE.sustained_seconds)] = (
        Posture.HEAD_DOWN
    )
    postures[is_down & (drops > POSTURE.bent_drop)] = Posture.BENT_OVER
    postures[follows_down & (poses == Pose.FORWARD)] = Posture.RAISING_HEAD
    return postures


def _is_walking(boxes: np.ndarray, is_next: np.ndarray) -> np.ndarray:
    """Seen elsewhere a step before or after, and at neither step in this place."""
    before, after = boxes[:-1], boxes[1:]
    # Bending moves only a box's top, and legs that come into view only its bottom.
    down = np.minimum(*np.abs([after[:, 1] - before[:, 1], _bottoms(after) - _bottoms(before)]))
    across = centres(after)[:, 0] - centres(before)[:, 0]
    is_near = np.hypot(across, down) < POSTURE.same_place * np.maximum(before[:, 2], after[:, 2])
    moved, stayed = np.pad(is_next & ~is_near, 1), np.pad(is_next & is_near, 1)
    return (moved[:-1] | moved[1:]) & ~(stayed[:-1] | stayed[1:])


def _drops(boxes: np.ndarray, is_upright: np.ndarray) -> np.ndarray:
    """How far each box's top lies below its usual height in that place, in widths. Zero if unknown.

    The moments before and the moments after must agree, so a new seat or a moved camera is no drop.
    """
    upright = np.flatnonzero(is_upright)
    if not len(upright):
        return np.zeros(len(boxes))
    rows, steps = np.arange(len(boxes))[:, None], np.arange(POSTURE.max_usual_steps)
    sides = np.searchsorted(upright, rows) - 1 - steps, np.searchsorted(upright, rows, "right") + steps
    earlier, later = (
        _drops_from(boxes, boxes[upright.take(side, mode="clip")], (side >= 0) & (side < len(upright)))
        for side in sides
    )
    return np.nan_to_num(np.fmin(earlier, later).clip(0) + np.fmax(earlier, later).clip(max=0))


def _drops_from(boxes: np.ndarray, others: np.ndarray, exists: np.ndarray) -> np.ndarray:
    """Each box against the median of its row of `others`. NaN where too few of them are in its place."""
    across = np.abs(centres(others)[..., 0] - centres(boxes)[:, None, 0])
    counts = exists & (across < POSTURE.same_place * others[..., 2])
    known = counts.sum(axis=1) >= POSTURE.min_usual_steps
    usual = np.full_like(boxes, np.nan)
    usual[known] = np.ma.median(np.ma.array(others, mask=np.dstack([~counts] * 4)), axis=1)[known]
    drops = boxes[:, 1] - usual[:, 1]
    # A box that shifted whole was moved by the camera or its owner's chair.
    is_shifted = np.abs(boxes[:, 3] - usual[:, 3]) < np.abs(drops) / 3
    return np.where(is_shifted, 0, drops / usual[:, 2])


def _bottoms(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 1] + boxes[:, 3]
