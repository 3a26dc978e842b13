"""The heat map: an occupancy grid of the time that people spent in each square of floor."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from analytics.thresholds import WALKING
from analytics.tracks import Track


class Square(NamedTuple):
    """The square's middle in metres, the time spent in it, and when someone was first there."""

    x: float
    y: float
    seconds: float
    first_time: float


def heat_map(
    tracks: Iterable[Track],
    span: tuple[float, float],
    *,
    corner: tuple[float, float],
    max_gap: float,
    metres: float = WALKING.heat_cell_metres,
) -> list[Square]:
    """The squares that anyone was in during the span, in order of x and y. The grid starts at `corner`."""
    samples = [np.column_stack([each.xy, each.dwell_seconds(span, max_gap), each.times]) for each in tracks]
    rows = np.concatenate([np.empty((0, 4)), *samples])
    rows = rows[rows[:, 2] > 0]
    # As complex numbers, since finding the distinct rows of an array is many times slower.
    cells, cell_of = np.unique(np.floor((rows[:, :2] - corner) / metres) @ [1, 1j], return_inverse=True)
    first_times = np.full(len(cells), np.inf)
    np.minimum.at(first_times, cell_of, rows[:, 3])
    middles = corner + (np.column_stack([cells.real, cells.imag]) + 0.5) * metres
    table = np.column_stack([middles, np.bincount(cell_of, rows[:, 2]), first_times])
    return [Square(*row) for row in table.tolist()]
