"""Heading estimation: a tag's yaw calibrated against the way of walking, or the direction of approach.

Angles are in radians from +x towards +y.
"""

from dataclasses import replace

import numpy as np

from analytics.thresholds import FACING
from analytics.tracks import SECOND_TOLERANCE, Floats, Track


def calibrated(track: Track) -> Track:
    """Turns a sensor's yaw into directions on the floor, or drops it where it does not tell them.

    Neither a tag's zero nor its sense of rotation is known, but people face the way that they walk.
    """
    steps = track.xy[2:] - track.xy[:-2]
    speeds, yaw = np.hypot(*steps.T) / 2, track.facing[1:-1]
    slowest, fastest = FACING.walking_metres_a_second
    is_walking = (speeds >= slowest) & (speeds <= fastest) & ~np.isnan(yaw)
    is_walking &= track.times[2:] - track.times[:-2] <= 2 + SECOND_TOLERANCE
    unknown = replace(track, facing=np.full(len(track), np.nan))
    if is_walking.sum() < FACING.fewest_samples:
        return unknown
    courses = np.arctan2(steps[is_walking, 1], steps[is_walking, 0])
    turns = {sense: np.exp(1j * (courses - sense * yaw[is_walking])).mean() for sense in (1, -1)}
    sense = max(turns, key=lambda sense: abs(turns[sense]))
    if abs(turns[sense]) < max(FACING.least_agreement, abs(turns[-sense]) + FACING.least_lead):
        return unknown
    return replace(track, facing=np.angle(turns[sense] * np.exp(1j * sense * track.facing)))


def sensed_facing(track: Track, stop_rows: Floats) -> Floats:
    """The circular mean of the sensor's facing during each stop, or NaN without one."""
    sums = np.concatenate([[0], np.cumsum(np.nan_to_num(np.exp(1j * track.facing)))])
    first = np.searchsorted(track.times, stop_rows[:, 0] - SECOND_TOLERANCE)
    totals = sums[np.searchsorted(track.times, stop_rows[:, 1] + SECOND_TOLERANCE)] - sums[first]
    return np.where(np.abs(totals) > 1e-6, np.angle(totals), np.nan)


def approach(track: Track, stop_rows: Floats) -> Floats:
    """The direction in which the person walked into each stop, or NaN if that was not seen."""
    directions = np.full(len(stop_rows), np.nan)
    first = np.searchsorted(track.times, stop_rows[:, 0] - SECOND_TOLERANCE)
    for back in range(FACING.approach_seconds, -1, -1):
        sample = (first - back).clip(0)
        ways = stop_rows[:, 2:] - track.xy[sample]
        is_clear = np.hypot(*ways.T) >= FACING.approach_metres
        is_clear &= stop_rows[:, 0] - track.times[sample] <= FACING.approach_seconds
        directions[is_clear] = np.arctan2(ways[is_clear, 1], ways[is_clear, 0])
    return directions
