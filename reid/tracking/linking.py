"""Tracking by detection: links boxes from frame to frame into tracklets, and cuts at every doubtful link."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.geometry.boxes import anchors, sizes
from reid.scanning.detections import Detections
from reid.tracking.thresholds import TRACKING

# More evidence than motion and appearance can ever give.
CERTAIN = 100


def motion_evidence(
    before: np.ndarray, after: np.ndarray, velocity: np.ndarray, seconds: np.ndarray | float
) -> np.ndarray:
    """That box `before` became box `after`, by going on at `velocity`, stopping, or walking off anywhere."""
    size = (sizes(before) + sizes(after)) / 2
    step = (anchors(after) - anchors(before)) / size[..., None]
    expected = velocity * (seconds / size)[..., None]
    stride = np.linalg.norm(expected, axis=-1)

    def density(offset: np.ndarray, sigma: np.ndarray | float) -> np.ndarray:
        return np.exp(-(offset**2).sum(axis=-1) / (2 * sigma**2)) / (2 * np.pi * sigma**2)

    likelihood = 0.7 * density(step - expected, TRACKING.jitter_sigma + TRACKING.swerve_share * stride)
    likelihood += 0.1 * np.exp(-TRACKING.braking * stride) * density(step, TRACKING.jitter_sigma)
    likelihood += 0.2 * density(step, TRACKING.walking_speed * seconds)
    excess = (np.abs(np.log(sizes(after) / sizes(before))) - TRACKING.free_resize).clip(0)
    return np.log(TRACKING.room_area * likelihood + 1e-9) - TRACKING.resize_cost * excess


def appearance_evidence(similarity: np.ndarray) -> np.ndarray:
    capped = similarity.clip(max=TRACKING.max_similarity)
    return TRACKING.appearance_weight * (capped - TRACKING.neutral_similarity)


def link(detections: Detections, boxes: np.ndarray, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A tracklet and a velocity for each detection. `embeddings` are whitened."""
    tracklets = np.full(len(detections), -1)
    velocities = np.zeros((len(detections), 2))
    rows = detections.embedding_rows
    count, previous = 0, None
    for frame in detections.frames():
        seconds = detections.times[frame.start] - detections.times[previous.start] if previous else np.inf
        if previous and seconds <= TRACKING.max_step_seconds:
            evidence = motion_evidence(
                boxes[previous, None], boxes[None, frame], velocities[previous, None], seconds
            )
            evidence += appearance_evidence(embeddings[rows[previous]] @ embeddings[rows[frame]].T)
            # The scan carried this box over, having seen its pixels stay the same.
            evidence[rows[previous, None] == rows[None, frame]] = CERTAIN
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
    evidence = np.pad(evidence, (0, 1), constant_values=-CERTAIN)
    paired = np.zeros(evidence.shape, bool)
    while True:
        rival = np.maximum(np.sort(evidence, axis=1)[:, -2:-1], np.sort(evidence, axis=0)[-2:-1])
        clear = (evidence >= TRACKING.min_link_evidence) & (evidence >= rival + TRACKING.min_link_lead)
        if not clear.any():
            rows, columns = np.nonzero(paired)
            return rows, columns
        paired |= clear
        evidence[clear.any(axis=1)] = evidence[:, clear.any(axis=0)] = -CERTAIN
