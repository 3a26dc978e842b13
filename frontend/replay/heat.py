"""The replay's heat map as a table. `heat.js` draws the same squares, and a browser test holds them equal."""

import math
from collections.abc import Collection

import numpy as np

from analytics.measures.movement import HEAT_CELL_METRES
from classroom.results.reflection import Reflection
from frontend.replay.data import packed, people

COLUMNS = ["x", "y", "seconds", "first_time"]
# Times are packed in hundredths.
_TOLERANCE = 0.011


def heat_rows(reflection: Reflection, chosen: Collection[int], start: float, end: float) -> list[list[float]]:
    """Warmest first. With nobody chosen it is the teachers' map, or everyone's if they have no path."""
    room, shown = reflection.lesson.kept_room, {each["id"] for each in people(reflection)}
    teachers = {each.id for each in reflection.teachers} & reflection.tracks.keys()
    corner = np.array([room.min_x, room.min_y])
    size = np.ceil(np.array([room.width, room.depth]) / HEAT_CELL_METRES)
    cells: dict[tuple[float, float], tuple[float, float]] = {}
    for person in ((shown & set(chosen)) or teachers or shown) & reflection.tracks.keys():
        times, x, y = np.cumsum(list(packed(reflection.tracks[person]).values()), axis=1) / 100
        squares = np.floor((np.column_stack([x, y])[:-1] - corner) / HEAT_CELL_METRES)
        is_counted = (
            (np.diff(times) <= room.max_gap + _TOLERANCE)
            & (start - _TOLERANCE < times[:-1])
            & (times[:-1] < end)
            & ((squares >= 0) & (squares < size)).all(axis=1)
        )
        middles = corner + (squares + 0.5) * HEAT_CELL_METRES
        stays = np.column_stack([middles, times[:-1], np.minimum(times[1:], end)])[is_counted]
        for across, down, since, until in stays.tolist():
            seconds, first = cells.get((across, down), (0, math.inf))
            cells[across, down] = seconds + until - since, min(first, since)
    rows = [[round(each, 3) for each in (*place, *stay)] for place, stay in cells.items()]
    return sorted(rows, key=lambda row: (-row[2], row[3]))
