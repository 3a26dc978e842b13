"""Finds lost readings and clocks that step back, which averaging would turn into a false path."""

import numpy as np

from analytics.thresholds import READING
from analytics.tracks import METRE_TOLERANCE, Floats


def lost_readings(times: Floats, xy: Floats, is_suspect: np.ndarray) -> np.ndarray:
    """A run of suspect readings, as at (0, 0), is lost unless they walk there or have no other place."""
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
    leaps = _leaps(times, xy, by_time)
    if len(leaps) <= 1.5 * len(_leaps(times, xy, firsts)) + 2:
        return None
    later = np.maximum(by_time[leaps], by_time[leaps + 1])
    return int(back[max(np.searchsorted(back, np.median(later)) - 1, 0)]) + 1


def _leaps(times: Floats, xy: Floats, order: np.ndarray) -> np.ndarray:
    reach = READING.noise_metres + READING.walking_metres_a_second * np.abs(np.diff(times[order]))
    return np.flatnonzero(np.hypot(*np.diff(xy[order], axis=0).T) > reach)
