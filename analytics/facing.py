"""Which way someone faced, in radians from +x towards +y."""

from dataclasses import replace

import numpy as np

from analytics.tracks import SECOND_TOLERANCE, Floats, Track

_WALKING_SPEED = (0.4, 2.5)
_FEWEST_STEPS = 20
# The mean cosine between the turned yaw and the way of walking. Below this, the tag swings or hangs askew.
_LEAST_AGREEMENT = 0.5
_APPROACH_METRES = 0.5
_APPROACH_SECONDS = 10


def calibrated(track: Track) -> Track:
    """Turns a sensor's yaw into directions on the floor, or drops it where it does not tell them.

    Neither a tag's zero nor its sense of rotation is known, but people face the way that they walk.
    """
    steps = track.xy[2:] - track.xy[:-2]
    speeds, yaw = np.hypot(*steps.T) / 2, track.facing[1:-1]
    is_walking = (speeds >= _WALKING_SPEED[0]) & (speeds <= _WALKING_SPEED[1]) & ~np.isnan(yaw)
    is_walking &= track.times[2:] - track.times[:-2] <= 2 + SECOND_TOLERANCE
    unknown = replace(track, facing=np.full(len(track), np.nan))
    if is_walking.sum() < _FEWEST_STEPS:
        return unknown
    courses = np.arctan2(steps[is_walking, 1], steps[is_walking, 0])
    turns = {sense: np.exp(1j * (courses - sense * yaw[is_walking])).mean() for sense in (1, -1)}
    sense = max(turns, key=lambda sense: abs(turns[sense]))
    # Someone who walks only up and down one line fits both senses.
    if abs(turns[sense]) < max(_LEAST_AGREEMENT, abs(turns[-sense]) + 0.1):
        return unknown
    return replace(track, facing=np.angle(turns[sense] * np.exp(1j * sense * track.facing)))


def sensed_facing(track: Track, stop_rows: Floats) -> Floats:
    """The mean over each stop, or NaN."""
    sums = np.concatenate([[0], np.cumsum(np.nan_to_num(np.exp(1j * track.facing)))])
    first = np.searchsorted(track.times, stop_rows[:, 0] - SECOND_TOLERANCE)
    totals = sums[np.searchsorted(track.times, stop_rows[:, 1] + SECOND_TOLERANCE)] - sums[first]
    return np.where(np.abs(totals) > 1e-6, np.angle(totals), np.nan)


def approach(track: Track, stop_rows: Floats) -> Floats:
    """The way from the last place before each stop that is clear of it, or NaN."""
    directions = np.full(len(stop_rows), np.nan)
    first = np.searchsorted(track.times, stop_rows[:, 0] - SECOND_TOLERANCE)
    for back in range(_APPROACH_SECONDS, -1, -1):
        sample = (first - back).clip(0)
        ways = stop_rows[:, 2:] - track.xy[sample]
        is_clear = np.hypot(*ways.T) >= _APPROACH_METRES
        is_clear &= stop_rows[:, 0] - track.times[sample] <= _APPROACH_SECONDS
        directions[is_clear] = np.arctan2(ways[is_clear, 1], ways[is_clear, 0])
    return directions
