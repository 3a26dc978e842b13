"""Registration of the seats to the teacher's path, which runs between them and stops beside them.

Boxes tie the pupils' size to the teacher's only loosely. An error in it moves every seat along its line of
sight, and so against the teacher.
"""

import numpy as np
from scipy.spatial.distance import cdist

from reid.survey.thresholds import SURVEY

SCALES = np.linspace(0.8, 1.2, 41)
# Seconds. The path is cut into pieces of this length, each of which is a rest, a walk or neither.
PIECE_SECONDS = 3
# Fewer rests fit a wrong scale by chance. Their errors are alike, so more count as no more than this many.
RESTS = 30


def seat_scale(seats: np.ndarray, times: np.ndarray, path: np.ndarray) -> float:
    """By how much the seats' distances from the camera, which is at 0, 0, should be multiplied."""
    rests, walked = _rests_and_walks(times, path)
    if len(rests) < RESTS or not (len(seats) and len(walked)):
        return 1.0

    def merit(scale: float) -> float:
        resting, walking = (cdist(each, scale * seats).min(axis=1) for each in (rests, walked))
        is_beside = _bell(resting - SURVEY.beside_seat, SURVEY.beside_sigma)
        # Some rests are nowhere near a seat, and hardly any is in one.
        fit = np.log(is_beside + 0.25 - 0.2 * _bell(resting, SURVEY.seat_room)).mean()
        fit -= 2 * _bell(walking, SURVEY.seat_room).mean()
        return float(RESTS * fit - (np.log(scale) / SURVEY.seat_scale_sigma) ** 2 / 2)

    return float(max(SCALES, key=merit))


def _rests_and_walks(times: np.ndarray, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A place for each rest, and all the places on walks."""
    rests, walks = [], [np.empty((0, 2))]
    for piece in np.split(path, np.flatnonzero(np.diff(times // PIECE_SECONDS)) + 1):
        reach = np.linalg.norm(np.ptp(piece, axis=0)) if len(piece) > 2 else np.nan
        if reach < SURVEY.rest_reach:
            rests.append(piece.mean(axis=0))
        elif reach > SURVEY.walk_reach:
            walks.append(piece)
    places = np.reshape(rests, (-1, 2))
    is_new = np.linalg.norm(np.diff(places, axis=0, prepend=np.inf), axis=1) > SURVEY.rest_reach
    return places[is_new], np.vstack(walks)


def _bell(metres: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-((metres / sigma) ** 2) / 2)
