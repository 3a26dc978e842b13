"""Finds lost readings and clocks that step back, which averaging would turn into a false path."""

import numpy as np

from analytics.thresholds import READING
from analytics.tracks import METRE_TOLERANCE, Floats


def lost_readings(times: Floats, xy: Floats, is_suspect: np.ndarray) -> np.ndarray:
    """Which suspect readings, as at (0, 0), are lost: all but those walked to or from, or the only ones."""
    order = np.argsort(times, kind="stable")
    suspect = is_suspect[order]
    changes = np.flatnonzero(suspect[1:] != suspect[:-1])
    is_walked = (
        np.hypot(*(xy[order[changes + 1]] - xy[order[changes]]).T) <= READING.walked_metres + METRE_TOLERANCE
    )
    is_reached = np.append(is_walked, not len(changes)) | np.append(False, is_walked)
    is_lost = np.empty(len(times), bool)
    is_lost[order] = suspect & ~np.repeat(is_reached, np.diff([-1, *changes, len(times) - 1]))
    return is_lost


def step_back(times: Floats, xy: Floats) -> int | None:
    """The reading at which the clock steps back, if that puts the person in two places at once.

    Rows that are shuffled, newest first, repeated or joined in the wrong order do no such harm.
    """
    steps = np.diff(times)
    forwards, backwards = (steps > 0).sum(), (steps < 0).sum()
    back = np.flatnonzero(
        steps < -READING.jitter_seconds if forwards >= backwards else steps > READING.jitter_seconds
    )
    if not len(back) or len(back) > max(1, max(forwards, backwards) / 3):
        return None
    firsts = np.sort(np.unique(np.column_stack([times, xy]), axis=0, return_index=True)[1])
    by_time = firsts[np.argsort(times[firsts], kind="stable")]
    (metres, is_leap), (filed_metres, filed_leap) = (_moves(times, xy, order) for order in (by_time, firsts))
    # In order of time, two passes over the same seconds zigzag. That shows as moves too fast to walk or,
    # where readings are seldom, as a much longer path.
    if is_leap.sum() > 1.5 * filed_leap.sum() + 2:
        zigzags = np.flatnonzero(is_leap)
    elif metres.sum() > 3 * filed_metres.sum() + 10 * READING.noise_metres:
        zigzags = np.flatnonzero(metres)
    else:
        return None
    later = np.maximum(by_time[zigzags], by_time[zigzags + 1])
    return int(back[max(np.searchsorted(back, np.median(later)) - 1, 0)]) + 1


def _moves(times: Floats, xy: Floats, order: np.ndarray) -> tuple[Floats, np.ndarray]:
    """From each reading to the next: the metres, or 0 if within the noise, and whether it is too fast."""
    metres = np.hypot(*np.diff(xy[order], axis=0).T)
    walkable = READING.noise_metres + READING.walking_metres_a_second * np.abs(np.diff(times[order]))
    return metres * (metres > READING.noise_metres), metres > walkable
