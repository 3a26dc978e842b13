"""Seats in the picture: the places where a box stays for much of the lesson, whoever it is taken for."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.arrays import Groups
from reid.survey.thresholds import SURVEY

ROUNDS = 4
# Seeds are chosen among at most this many boxes.
MAX_SEEDS = 1500
# Two places that are both taken in less than this share of the rarer one's frames are one pupil, leaning.
MIN_TOGETHER = 0.25


@dataclass(frozen=True, eq=False)
class Sitter:
    box: np.ndarray  # the usual one, in the main view
    rows: np.ndarray  # the detections in this seat, among those that were looked at
    gaps: np.ndarray  # from each of them to the usual box


def find_sitters(times: np.ndarray, boxes: np.ndarray, rows: np.ndarray) -> list[Sitter]:
    """k-medians over the boxes in `rows`, in which a seat takes at most one box of each frame."""
    if not len(rows):
        return []
    frames = Groups(times[rows])
    chosen = np.unique(np.linspace(0, len(frames) - 1, SURVEY.max_frames).round().astype(int))
    in_frames = [rows[frames.rows[frame]] for frame in chosen]
    # A class that has not come in yet, or has left, must not make every seat seem rarely taken.
    counts = np.array([len(own) for own in in_frames])
    needed = max(SURVEY.min_occupancy * (counts >= np.percentile(counts, 90) / 2).sum(), 3)

    usual, left = np.empty((0, 4)), np.concatenate(in_frames)
    for round_number in range(ROUNDS + 1):
        if round_number < ROUNDS:
            usual = np.vstack([usual, _seeds(times[left], boxes[left], needed)])
        taken = _assigned(boxes, in_frames, usual)
        taken = [own for own in _merged(times, boxes, taken) if len(own) >= needed]
        usual = np.reshape([np.median(boxes[own], axis=0) for own in taken], (-1, 4))
        left = np.setdiff1d(np.concatenate(in_frames), np.concatenate([np.empty(0, int), *taken]))
    return [
        Sitter(box, own, gaps(boxes[own], box[None])[:, 0]) for box, own in zip(usual, taken, strict=True)
    ]


def gaps(boxes: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """From each box to each seat's usual one, in widths. The lower edge counts least: desks hide it."""
    one, other = boxes[:, None], usual[None]
    steps = one - other
    across, down = steps[..., 0] + steps[..., 2] / 2, steps[..., 1]
    squares = across**2 + down**2 + (0.4 * steps[..., 2]) ** 2 + (0.3 * (down + steps[..., 3])) ** 2
    return np.sqrt(squares / (one[..., 2] * other[..., 2]))


def _seeds(times: np.ndarray, boxes: np.ndarray, needed: float) -> np.ndarray:
    """The densest boxes, each of which claims its neighbours."""
    picked = np.random.default_rng(0).permutation(len(boxes))[:MAX_SEEDS]
    weight = len(boxes) / max(len(picked), 1)
    times, boxes = times[picked], boxes[picked]
    distances = gaps(boxes, boxes) / SURVEY.seat_reach
    nearness, is_free, seeds = (1 - distances**2).clip(0), np.ones(len(boxes), bool), []
    while is_free.any():
        best = ((nearness @ is_free) * is_free).argmax()
        is_near = is_free & (distances[best] < 1)
        if weight * is_near.sum() < needed / 2:
            break
        seeds.append(boxes[best])
        is_free &= ~is_near
    return np.reshape(seeds, (-1, 4))


def _assigned(boxes: np.ndarray, in_frames: list[np.ndarray], usual: np.ndarray) -> list[np.ndarray]:
    taken: list[list[int]] = [[] for _ in usual]
    for rows in in_frames:
        costs = gaps(boxes[rows], usual).clip(max=SURVEY.seat_reach)
        for box, seat in zip(*linear_sum_assignment(costs**2), strict=True):
            if costs[box, seat] < SURVEY.seat_reach:
                taken[seat].append(rows[box])
    return [np.array(own) for own in taken if own]


def _merged(times: np.ndarray, boxes: np.ndarray, taken: list[np.ndarray]) -> list[np.ndarray]:
    """Without the places that are a second box on a better-filled seat, or its pupil in another pose."""
    taken = sorted(taken, key=len, reverse=True)
    usual = np.reshape([np.median(boxes[own], axis=0) for own in taken], (-1, 4))
    distances = gaps(usual, usual)
    kept: list[int] = []
    for seat, own in enumerate(taken):
        if not any(
            distances[seat, other] < 0.2 or np.isin(times[own], times[taken[other]]).mean() < MIN_TOGETHER
            for other in kept
            if distances[seat, other] < 1.5 * SURVEY.seat_reach
        ):
            kept.append(seat)
    return [taken[seat] for seat in kept]
