"""Ties two cameras that filmed at once: a RANSAC similarity between the paths of someone whom both saw."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from reid.survey.alignment import similarity_between

Path = tuple[np.ndarray, np.ndarray]  # whole seconds on a common clock, and places in metres


@dataclass(frozen=True)
class TyingThresholds:
    walkers_tried: int = 4  # of each camera, from the one who roams the most
    misfit: float = 0.5  # metres; about twice one camera's error
    least_share: float = 0.6  # of the common seconds must fit, which two different walkers hardly do
    least_seconds: int = 10
    least_spread: float = 0.6  # metres; someone who stays in one place leaves the turn free
    seat_reach: float = 0.7  # metres between two cameras' places for one seat, once a walker has tied them
    least_seats: int = 3
    most_rescaling: float = 1.4  # each camera knows its own scale better than this


TYING = TyingThresholds()


def tie_by_walkers(own: Sequence[Path], known: Sequence[Path]) -> np.ndarray | None:
    """The similarity matrix from the plan of `own` to that of `known`, or None if nobody walks in both."""
    fits = [fit for pair in itertools.product(_walkers(own), _walkers(known)) if (fit := _fit(*pair))]
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def settle_on_seats(own: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, dict[int, int]]:
    """The small similarity that brings roughly tied seats onto the known ones, and which are the same.

    Visits are judged at the seats, and each camera places a walker less well than a sitter.
    """
    gaps = cdist(own, known).clip(max=TYING.seat_reach)
    matched = zip(*linear_sum_assignment(gaps**2), strict=True)
    pairs = {int(one): int(other) for one, other in matched if gaps[one, other] < TYING.seat_reach}
    if len(pairs) < TYING.least_seats:
        return np.eye(3), pairs
    return similarity_between(own[list(pairs)], known[list(pairs.values())]), pairs


def _walkers(paths: Sequence[Path]) -> list[Path]:
    long_enough = [path for path in paths if len(path[0]) >= TYING.least_seconds]
    return sorted(long_enough, key=lambda path: -_spread(path[1]) * len(path[0]))[: TYING.walkers_tried]


def _fit(own: Path, known: Path) -> tuple[int, np.ndarray] | None:
    """The number of seconds that fit, and the similarity."""
    _seconds, own_rows, known_rows = np.intersect1d(own[0], known[0], return_indices=True)
    if len(own_rows) < TYING.least_seconds:
        return None
    source, target = own[1][own_rows], known[1][known_rows]
    # OpenCV fits in single precision, which survey coordinates would exhaust.
    middle = target.mean(axis=0)
    matrix, fitting = cv2.estimateAffinePartial2D(source, target - middle, ransacReprojThreshold=TYING.misfit)
    if matrix is None:
        return None
    fits, scale = fitting.ravel().astype(bool), np.hypot(*matrix[:, 0])
    is_sound = (
        fits.mean() >= TYING.least_share
        and _spread(target[fits]) >= TYING.least_spread
        and 1 / TYING.most_rescaling <= scale <= TYING.most_rescaling
    )
    similarity = np.vstack([matrix, [0, 0, 1]])
    similarity[:2, 2] += middle
    return (int(fits.sum()), similarity) if is_sound else None


def _spread(places: np.ndarray) -> float:
    return float(np.sqrt(places.var(axis=0).sum()))
