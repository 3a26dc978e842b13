"""Confidence scores: how far each detection's identity can be trusted."""

import numpy as np

from reid.arrays import Groups
from reid.geometry.boxes import iou
from reid.identity.reassignment import NOBODY
from reid.identity.thresholds import IDENTITY
from reid.tracking.tracks import Tracks


def confidences(
    tracks: Tracks,
    tracklets: Groups,
    identities: np.ndarray,
    probabilities: np.ndarray,
    is_marked: np.ndarray,
) -> np.ndarray:
    links = tracks.link_probabilities[tracklets.firsts][tracklets.numbers]
    scores = np.minimum(probabilities * links, IDENTITY.max_confidence)
    for rows in Groups(identities).rows:
        if identities[rows[0]] != NOBODY:
            scores[_in_unmarked_seat(tracks, rows, is_marked)] *= IDENTITY.changed_seat_factor
    scores[(tracklets.mean(is_marked) > 0)[tracklets.numbers]] = 1
    return np.where(identities == NOBODY, 0, scores)


def _in_unmarked_seat(tracks: Tracks, rows: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Long stays in a seat other than where the person was marked or, failing that, first sat."""
    boxes = tracks.stabilised_boxes
    left = rows[tracks.is_stationary[rows] & (boxes[rows, 3] < 1.7 * boxes[rows, 2])]
    seats = []
    while len(left) >= IDENTITY.seat_frames:
        is_here = iou(boxes[left[None, len(left) // 2]], boxes[left])[0] > 0.2
        if is_here.sum() >= max(IDENTITY.seat_frames, IDENTITY.seat_share * len(rows)):
            seats.append(left[is_here])
        left = left[~is_here]
    seats.sort(key=lambda seat: seat[0])
    vouched = [bool(is_marked[seat].any()) for seat in seats]
    if seats and not any(vouched):
        vouched[0] = True
    return np.concatenate(
        [rows[:0], *(seat for seat, is_vouched in zip(seats, vouched, strict=True) if not is_vouched)]
    )
