"""Numba's compiled loops: the stay-point scan for stops, and medians over runs of samples."""

import contextlib
import math

import numba
import numpy as np

from analytics.tracks import Floats, Integers


@numba.njit(nogil=True)
def scan(times: Floats, xy: Floats, duration: float, radius: float, max_gap: float) -> Floats:
    """Rows of start, end, x, y.

    Checking every sample against each new centroid would be quadratic in a stop's length. Instead,
    all samples are known to lie within `reach` of an `anchor`, an earlier centroid. While `reach`
    plus the centroid's drift from the anchor is within the radius, none of them can be outside.
    """
    count = len(times)
    stops = np.empty((count // 2, 4))
    found = 0
    first = 0
    while first < count:
        sum_x = anchor_x = xy[first, 0]
        sum_y = anchor_y = xy[first, 1]
        reach = 0.0
        last = first
        while last + 1 < count and times[last + 1] - times[last] <= max_gap:
            x, y = xy[last + 1, 0], xy[last + 1, 1]
            size = last + 2 - first
            centre_x, centre_y = (sum_x + x) / size, (sum_y + y) / size
            reach = max(reach, math.sqrt((x - anchor_x) ** 2 + (y - anchor_y) ** 2))
            if reach + math.sqrt((centre_x - anchor_x) ** 2 + (centre_y - anchor_y) ** 2) > radius:
                farthest = 0.0
                for index in range(first, last + 2):
                    farthest = max(farthest, (xy[index, 0] - centre_x) ** 2 + (xy[index, 1] - centre_y) ** 2)
                anchor_x, anchor_y, reach = centre_x, centre_y, math.sqrt(farthest)
                if reach > radius:
                    break
            sum_x += x
            sum_y += y
            last += 1
        if times[last] - times[first] >= duration:
            stops[found, 0] = times[first]
            stops[found, 1] = times[last]
            stops[found, 2] = sum_x / (last + 1 - first)
            stops[found, 3] = sum_y / (last + 1 - first)
            found += 1
            first = last + 1
        else:
            first += 1
    return stops[:found]


@numba.njit(nogil=True)
def fill_medians(xy: Floats, firsts: Integers, counts: Integers, medians: Floats) -> None:
    """For each run of samples that is not empty."""
    for run in range(len(firsts)):
        if counts[run]:
            for axis in range(2):
                medians[run, axis] = np.median(xy[firsts[run] : firsts[run] + counts[run], axis])


# Numba caches beside this file or in the user's cache folder. With neither writable it refuses,
# and each process then compiles for itself.
with contextlib.suppress(RuntimeError):
    scan.enable_caching()
    fill_medians.enable_caching()
