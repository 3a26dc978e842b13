"""How far each detection's name can be trusted."""

import numpy as np

from reid.arrays import Groups
from reid.geometry.boxes import iou
from reid.identity.reassignment import NOBODY
from reid.tracking.tracks import Tracks

# Among look-alikes a change of seat is_stationary on a few seconds' walk, and the rest of the lesson on that.
CHANGED_SEAT = 0.7
SEAT_FRAMES = 40
SEAT_SHARE = 0.1
UNMARKED = 0.99


def confidences(
    tracks: Tracks, tracklets: Groups, identities: np.ndarray, chances: np.ndarray, is_marked: np.ndarray
) -> np.ndarray:
    sureness = np.minimum(chances * tracks.link_chances[tracklets.firsts][tracklets.numbers], UNMARKED)
    runs = Groups(identities)
    for rows in runs.rows:
        if identities[rows[0]] != NOBODY:
            sureness[_in_unmarked_seat(tracks, rows, is_marked)] *= CHANGED_SEAT
    sureness[(tracklets.mean(is_marked) > 0)[tracklets.numbers]] = 1
    return np.where(identities == NOBODY, 0, sureness)


def _in_unmarked_seat(tracks: Tracks, rows: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """Long spells in a seat other than where the person was marked or, failing that, first sat."""
    boxes = tracks.stabilised_boxes
    left = rows[tracks.is_stationary[rows] & (boxes[rows, 3] < 1.7 * boxes[rows, 2])]
    seats = []
    while len(left) >= SEAT_FRAMES:
        is_here = iou(boxes[left[None, len(left) // 2]], boxes[left])[0] > 0.2
        if is_here.sum() >= max(SEAT_FRAMES, SEAT_SHARE * len(rows)):
            seats.append(left[is_here])
        left = left[~is_here]
    seats.sort(key=lambda seat: seat[0])
    vouched = [bool(is_marked[seat].any()) for seat in seats]
    if seats and not any(vouched):
        vouched[0] = True
    return np.concatenate(
        [rows[:0], *(seat for seat, is_vouched in zip(seats, vouched, strict=True) if not is_vouched)]
    )
