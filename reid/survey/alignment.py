"""Registration of this lesson's seats to those already known, by iterative closest points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from reid.geometry.lens import homogeneous, transformed
from reid.survey.layout import FACING, Front, rotation, row_angle

MIN_SEATS = 3
# Metres. Seats further apart than this are no pair.
REACH = 0.5
MIN_PAIRED = 0.6
# Two estimates of one room differ in scale along each axis, since each guesses the lens anew.
STRETCHES, STRETCH_SIGMA = (0.8, 1, 1.25), 0.15
# How many of the first guesses are refined.
MAX_GUESSES = 60
# Costs are in unpaired seats. Another pairing that costs less than this much more makes the fit ambiguous.
MIN_LEAD = 0.75
WRONG_FRONT_COST, CAMERA_COST = 4, 2


@dataclass(frozen=True, eq=False)
class Alignment:
    similarity: np.ndarray  # 3 by 3, from found to known, with no mirror
    pairs: dict[int, int]  # from found to known
    error: float  # the pairs' root mean square distance under the similarity, in metres


def align_seats(
    found: ArrayLike,
    known: ArrayLike,
    *,
    found_front: Front = "",
    known_front: Front = "",
    camera_now: ArrayLike | None = None,
    camera_before: ArrayLike | None = None,
) -> Alignment | None:
    """None where the seats do not fit, or fit two ways. Each camera's place is on its own plan."""
    ours, theirs = (np.asarray(seats, float).reshape(-1, 2) for seats in (found, known))
    fewest = min(len(ours), len(theirs))
    if fewest < MIN_SEATS or not (np.isfinite(ours).all() and np.isfinite(theirs).all()):
        return None
    fits = []
    for guess in _guesses(ours, theirs):
        affine, pairs, cost = _refined(ours, theirs, guess)
        if found_front and known_front:
            is_kept = affine[:2, :2] @ FACING[found_front] @ FACING[known_front] > 0.5
            cost += 0 if is_kept else WRONG_FRONT_COST
        if camera_now is not None and camera_before is not None:
            # A phone mostly stands near its last place, and now and then anywhere.
            moved = np.linalg.norm(transformed(affine, camera_now) - np.asarray(camera_before))
            cost += CAMERA_COST * min(float(moved) / 4, 1)
        fits.append((cost, pairs))
    cost, pairs = min(fits, key=lambda fit: fit[0])
    rivals = [other for other, own in fits if len(own.items() & pairs.items()) < 0.7 * len(pairs)]
    if len(pairs) < max(MIN_PAIRED * fewest, MIN_SEATS) or min(rivals, default=np.inf) < cost + MIN_LEAD:
        return None
    sources, targets = ours[list(pairs)], theirs[list(pairs.values())]
    similarity = similarity_between(sources, targets)
    error = np.sqrt(((transformed(similarity, sources) - targets) ** 2).sum(axis=1).mean())
    return Alignment(similarity, pairs, float(error))


def _guesses(ours: np.ndarray, theirs: np.ndarray) -> list[np.ndarray]:
    """Each way of laying rows on rows and one of our middle seats on one of theirs, the likeliest first."""
    tree, straightened = KDTree(theirs), rotation(-row_angle(ours))
    middle = ours[np.argsort(np.linalg.norm(ours - ours.mean(axis=0), axis=1))[:3]]
    guesses, costs = [], []
    for turn in row_angle(theirs) + np.arange(4) * np.pi / 2:
        for across in STRETCHES:
            for along in STRETCHES:
                linear = rotation(turn) @ np.diag([across, along, 1]) @ straightened
                shifts = (theirs[:, None] - transformed(linear, middle)).reshape(-1, 2)
                gaps = tree.query(transformed(linear, ours) + shifts[:, None])[0].clip(max=REACH)
                costs.append((gaps**2).sum(axis=1))
                matrices = np.tile(linear, (len(shifts), 1, 1))
                matrices[:, :2, 2] = shifts
                guesses.append(matrices)
    by_turn = np.concatenate(guesses).reshape(4, -1, 3, 3)
    best = np.concatenate(costs).reshape(4, -1).argsort(axis=1)[:, : MAX_GUESSES // 4]
    return [guess for own, order in zip(by_turn, best, strict=True) for guess in own[order]]


def _refined(
    ours: np.ndarray, theirs: np.ndarray, affine: np.ndarray
) -> tuple[np.ndarray, dict[int, int], float]:
    for reach in (1.5 * REACH, 1.5 * REACH, REACH, REACH, REACH):
        gaps = cdist(transformed(affine, ours), theirs).clip(max=reach)
        own, other = linear_sum_assignment(gaps**2)
        misfits = gaps[own, other] / reach
        own, other = own[misfits < 1], other[misfits < 1]
        # Ridge regression, since seats in one line say nothing of the stretch across it.
        sources = homogeneous(ours[own] - ours.mean(axis=0))
        step = np.linalg.solve(
            sources.T @ sources + np.diag([1, 1, 1e-6]),
            sources.T @ (theirs[other] - transformed(affine, ours[own])),
        ).T
        step[:, 2] -= step[:, :2] @ ours.mean(axis=0)
        affine = affine + np.vstack([step, np.zeros(3)])
    stretches = np.log(np.linalg.svd(affine[:2, :2], compute_uv=False)) / STRETCH_SIGMA
    cost = misfits @ misfits + 0.2 * stretches @ stretches
    return affine, dict(zip(own.tolist(), other.tolist(), strict=True)), float(cost)


def similarity_between(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The least-squares fit, in which a complex factor is the turn and the scale."""
    one, other = sources @ [1, 1j], targets @ [1, 1j]
    factor, shift = np.linalg.lstsq(np.column_stack([one, np.ones(len(one))]), other)[0]
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag], [0, 0, 1]]
    )
