"""A teacher's movement: distance, speed, stops, time in zones and spatial entropy."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.ndimage import median_filter

from analytics.measures.heat import heat_map
from analytics.measures.visits import entropy_bits, within
from analytics.spans import Spans
from analytics.thresholds import WALKING
from analytics.tracks import Floats, Track

Rectangle = tuple[float, float, float, float]  # least x and y, then greatest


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
    inside = (track.times >= span[0]) & (track.times < span[1])
    metres = _steps(track, track.dwell_seconds((-math.inf, math.inf), max_gap) > 0)[inside]
    times, xy = track.times[inside], track.xy[inside]
    seconds = track.dwell_seconds(span, max_gap)[inside]
    if not seconds.any():
        return None

    kept = within(stops, *span)
    lengths = [end - start for start, end in kept]
    is_walking = np.searchsorted(np.ravel(kept), times, side="right") % 2 == 0
    in_zones = {name: _is_in(xy, rectangles) for name, rectangles in zones.items()}
    squares = partial(heat_map, [track], span, corner=corner, max_gap=max_gap)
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
        spatial_entropy_bits=entropy_bits(
            [each.seconds for each in squares(metres=WALKING.entropy_cell_metres)]
        ),
        seconds_in_zones={name: float(seconds[is_in].sum()) for name, is_in in in_zones.items()},
        seconds_in_no_zone=float(
            seconds[~np.any([np.zeros(len(xy), bool), *in_zones.values()], axis=0)].sum()
        ),
        heat=[[round(value, 3) for value in each[:3]] for each in squares()],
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
            if (step := math.dist(point, points[reached])) >= WALKING.smallest_step_metres:
                steps[piece[index - 1]], reached = step, index
    return steps


def _speed(metres: Floats, seconds: Floats) -> float | None:
    return float(metres.sum() / seconds.sum()) if seconds.any() else None


def _is_in(xy: Floats, rectangles: Sequence[Rectangle]) -> np.ndarray:
    return np.any([((xy >= each[:2]) & (xy < each[2:])).all(axis=1) for each in rectangles], axis=0)
