"""The front of the room, from where the teacher stands and from how the seats are set out."""

import numpy as np
from scipy.spatial.distance import cdist

from reid.survey.layout import FACING, Front

# Metres. A teacher who is this far from every seat, and beyond the last of them, addresses the class.
APART = 1.1
# Seconds. A teacher who is unseen for this long is outside the picture, and not behind somebody.
AWAY = 45
# Metres. Pupils this close share a desk, and face across the line between them.
DESK_MATES = 0.85
# Scores are shares of the lesson. The front must have this much, and this many times the next side's.
MIN_SCORE, MIN_LEAD = 0.04, 1.5


def find_front(seats: np.ndarray, times: np.ndarray, teacher: np.ndarray, span: tuple[float, float]) -> Front:
    """On a plan that is turned straight, with the camera at the bottom. "" where no side stands out."""
    if len(seats) < 4:
        return ""
    facings = np.array(list(FACING.values()))
    scores = _by_teacher(seats, times, teacher, span, facings)
    steps = np.abs(seats[:, None] - seats)[
        (cdist(seats, seats) < DESK_MATES) & ~np.eye(len(seats), dtype=bool)
    ]
    is_across = steps[:, 0] > steps[:, 1]
    if (opening := _opening(seats, facings)) is not None:
        scores[opening] += 0.5
    elif len(steps) >= 6 and abs(is_across.mean() - 0.5) > 0.35:
        # At tables, too, pupils sit side by side. They may face sideways, so this only tips the scales.
        scores *= np.where((facings[:, 0] == 0) == (is_across.mean() > 0.5), 1, 0.5)
    second, best = np.sort(scores)[-2:]
    return list(FACING)[scores.argmax()] if best > max(MIN_SCORE, MIN_LEAD * second) else ""


def _by_teacher(
    seats: np.ndarray, times: np.ndarray, teacher: np.ndarray, span: tuple[float, float], facings: np.ndarray
) -> np.ndarray:
    """For each side, the share of the lesson that the teacher spends beyond it."""
    if not len(times):
        return np.zeros(4)
    edges = np.concatenate([span[:1], times, span[1:]])
    gaps = np.diff(edges)
    # Time out of sight is spent where they left the picture, and where they came back.
    away = np.where(gaps > AWAY, gaps / 2, 0)
    beyond = teacher @ facings.T - np.percentile(seats @ facings.T, 95, axis=0)
    is_apart = cdist(teacher, seats).min(axis=1) > APART
    seconds = gaps[1:].clip(max=1) * is_apart + away[:-1] + away[1:]
    return np.bincount(beyond.argmax(axis=1), seconds * (beyond.max(axis=1) > 0), 4) / max(
        span[1] - span[0], 1
    )


def _opening(seats: np.ndarray, facings: np.ndarray) -> int | None:
    """The open side of a horseshoe: the only one whose middle has no seat, around an empty floor."""
    low, high = seats.min(axis=0), seats.max(axis=0)
    scaled = 2 * (seats - low) / (high - low).clip(1e-6) - 1
    if len(seats) < 10 or (high - low).min() < 2.5 or (np.abs(scaled).max(axis=1) < 0.55).any():
        return None
    is_open = ~((scaled @ facings.T > 0.55) & (np.abs(scaled @ facings[:, ::-1].T) < 0.5)).any(axis=0)
    return int(is_open.argmax()) if is_open.sum() == 1 else None
