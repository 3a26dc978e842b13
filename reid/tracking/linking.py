"""Links boxes from frame to frame into tracklets, and cuts wherever the link is in doubt.

Evidence is a log likelihood ratio throughout: above 0 speaks for one person, below 0 for two.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.geometry.boxes import anchors, sizes
from reid.scanning.detections import Detections

LONGEST_STEP_SECONDS = 1.1
LEAST_EVIDENCE = 1.0
LEAD_OVER_RIVAL = 2.5
# Distances are in box sizes, which makes them the same near the camera and far from it.
ROOM_AREA = 15
STILL_SPREAD = 0.08
WALKING_SPEED = 0.8
BRAKING = 8
SWERVING = 0.3
LOOK_WEIGHT = 6
# Likeness past this comes from a shared pose and background, and cannot tell look-alikes apart.
ALIKE = 0.5


def motion_evidence(
    before: np.ndarray, after: np.ndarray, velocity: np.ndarray, seconds: np.ndarray | float
) -> np.ndarray:
    """That box `before` became box `after`, by staying, going on at `velocity`, or walking off anywhere."""
    size = (sizes(before) + sizes(after)) / 2
    step = (anchors(after) - anchors(before)) / size[..., None]
    expected = velocity * (seconds / size)[..., None]
    stride = np.linalg.norm(expected, axis=-1)

    def density(offset: np.ndarray, spread: np.ndarray | float) -> np.ndarray:
        return np.exp(-(offset**2).sum(axis=-1) / (2 * spread**2)) / (2 * np.pi * spread**2)

    likelihood = 0.7 * density(step - expected, STILL_SPREAD + SWERVING * stride)
    # Nobody stops dead in the middle of a stride.
    likelihood += 0.1 * np.exp(-BRAKING * stride) * density(step, STILL_SPREAD)
    likelihood += 0.2 * density(step, WALKING_SPEED * seconds)
    resizing = np.abs(np.log(sizes(after) / sizes(before)))
    return np.log(ROOM_AREA * likelihood + 1e-9) - 3 * (resizing - 0.15).clip(0)


def look_evidence(likeness: np.ndarray) -> np.ndarray:
    return LOOK_WEIGHT * (likeness.clip(max=ALIKE) - 0.25)


def link(detections: Detections, boxes: np.ndarray, looks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tracklet and a velocity for each detection. `looks` are the embeddings, made comparable."""
    tracklets = np.full(len(detections), -1)
    velocities = np.zeros((len(detections), 2))
    rows = detections.embedding_rows
    count, previous = 0, None
    for frame in detections.frames():
        seconds = detections.times[frame.start] - detections.times[previous.start] if previous else np.inf
        if previous and seconds <= LONGEST_STEP_SECONDS:
            evidence = motion_evidence(
                boxes[previous, None], boxes[None, frame], velocities[previous, None], seconds
            )
            evidence += look_evidence(looks[rows[previous]] @ looks[rows[frame]].T)
            # The scan carried this box over, having seen its pixels stay the same.
            evidence[rows[previous, None] == rows[None, frame]] = 100
            # Even a link that is too doubtful to keep says which way someone is probably going.
            best_old, best_new = linear_sum_assignment(evidence.clip(0), maximize=True)
            likely = evidence[best_old, best_new] > 0
            clear = _clear_pairs(evidence)
            for old, new in ((best_old[likely], best_new[likely]), clear):
                velocities[frame][new] = (
                    anchors(boxes[frame][new]) - anchors(boxes[previous][old])
                ) / seconds
            tracklets[frame][clear[1]] = tracklets[previous][clear[0]]
        unlinked = frame.start + np.flatnonzero(tracklets[frame] < 0)
        tracklets[unlinked] = count + np.arange(len(unlinked))
        count, previous = count + len(unlinked), frame
    return tracklets, velocities


def _clear_pairs(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns that suit each other far better than either suits another that is still free."""
    evidence = np.pad(evidence, (0, 1), constant_values=-100)
    paired = np.zeros(evidence.shape, bool)
    while True:
        rival = np.maximum(np.sort(evidence, axis=1)[:, -2:-1], np.sort(evidence, axis=0)[-2:-1])
        clear = (evidence >= LEAST_EVIDENCE) & (evidence >= rival + LEAD_OVER_RIVAL)
        if not clear.any():
            rows, columns = np.nonzero(paired)
            return rows, columns
        paired |= clear
        evidence[clear.any(axis=1)] = evidence[:, clear.any(axis=0)] = -100
