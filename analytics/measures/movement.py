"""How a teacher used the floor."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from analytics.measures.visits import entropy_bits, within
from analytics.spans import Spans
from analytics.tracks import SECOND_TOLERANCE, Floats, Track

Rectangle = tuple[float, float, float, float]  # least x and y, then greatest

HEAT_CELL_METRES = 0.5
ENTROPY_CELL_METRES = 1.0
# A sensor's jitter adds up to hundreds of metres a lesson, so a step counts once it is this long.
_SMALLEST_STEP_METRES = 0.5


@dataclass(frozen=True)
class Movement:
    """`heat` has rows of a cell's middle x and y, and the seconds in it."""

    seconds_tracked: float
    stops: int
    seconds_stopped: float
    mean_stop: float | None
    median_stop: float | None
    longest_stop: float | None
    metres: float
    mean_speed: float | None
    speed_between_stops: float | None
    spatial_entropy_bits: float
    seconds_in_zones: dict[str, float]
    seconds_in_no_zone: float
    heat: list[list[float]]


def movement(
    track: Track,
    stops: Spans,
    span: tuple[float, float],
    *,
    zones: Mapping[str, Sequence[Rectangle]],
    corner: tuple[float, float],
    max_gap: float,
) -> Movement | None:
    """None if the teacher was not seen in the span. The grids start at `corner`."""
    # A sample stands for the time until the next, as the gaps inside a stop do.
    gaps = np.diff(track.times, append=track.times[-1:])
    seconds = np.where(gaps <= max_gap + SECOND_TOLERANCE, gaps, 0)
    inside = (track.times >= span[0]) & (track.times < span[1])
    metres = _steps(track, seconds > 0)[inside]
    times, xy = track.times[inside], track.xy[inside]
    seconds = np.minimum(seconds[inside], span[1] - times)
    if not seconds.any():
        return None

    kept = within(stops, *span)
    lengths = [end - start for start, end in kept]
    is_walking = np.searchsorted(np.ravel(kept), times, side="right") % 2 == 0
    in_zones = {name: _is_in(xy, rectangles) for name, rectangles in zones.items()}
    return Movement(
        seconds_tracked=float(seconds.sum()),
        stops=len(lengths),
        seconds_stopped=sum(lengths, 0.0),
        mean_stop=statistics.mean(lengths) if lengths else None,
        median_stop=statistics.median(lengths) if lengths else None,
        longest_stop=max(lengths, default=None),
        metres=float(metres.sum()),
        mean_speed=_speed(metres, seconds),
        speed_between_stops=_speed(metres[is_walking], seconds[is_walking]),
        spatial_entropy_bits=entropy_bits(_cells(xy, seconds, corner, ENTROPY_CELL_METRES)[:, 2]),
        seconds_in_zones={name: float(seconds[is_in].sum()) for name, is_in in in_zones.items()},
        seconds_in_no_zone=float(
            seconds[~np.any([np.zeros(len(xy), bool), *in_zones.values()], axis=0)].sum()
        ),
        heat=_cells(xy, seconds, corner, HEAT_CELL_METRES).round(3).tolist(),
    )


def distances_between(first: Track, second: Track) -> Floats:
    """One for each second in which both were seen."""
    _seconds, ours, theirs = np.intersect1d(
        np.floor(first.times), np.floor(second.times), return_indices=True
    )
    return np.hypot(*(first.xy[ours] - second.xy[theirs]).T)


def _steps(track: Track, is_joined: np.ndarray) -> Floats:
    """The metres gone from each sample to the next. Nobody knows the way across a gap."""
    steps = np.zeros(len(track))
    for piece in np.split(np.arange(len(track)), np.flatnonzero(~is_joined)[:-1] + 1):
        points = median_filter(track.xy[piece], size=(3, 1), mode="nearest").tolist()
        reached = 0
        for index, point in enumerate(points):
            if (step := math.dist(point, points[reached])) >= _SMALLEST_STEP_METRES:
                steps[piece[index - 1]], reached = step, index
    return steps


def _speed(metres: Floats, seconds: Floats) -> float | None:
    return float(metres.sum() / seconds.sum()) if seconds.any() else None


def _is_in(xy: Floats, rectangles: Sequence[Rectangle]) -> np.ndarray:
    return np.any([((xy >= each[:2]) & (xy < each[2:])).all(axis=1) for each in rectangles], axis=0)


def _cells(xy: Floats, seconds: Floats, corner: tuple[float, float], size: float) -> Floats:
    cells, cell_of = np.unique(np.floor((xy - corner) / size), axis=0, return_inverse=True)
    rows = np.column_stack([corner + (cells + 0.5) * size, np.bincount(cell_of, seconds)])
    return rows[rows[:, 2] > 0]
