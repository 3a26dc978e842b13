"""One person's path as a line."""

import math
from typing import Any

import numpy as np

from frontend.charts import style


def path_trace(
    times: np.ndarray,
    xy: np.ndarray,
    person: int,
    name: str,
    line: dict[str, Any],
    max_gap: float,
    step: float,
) -> dict[str, Any]:
    # No line is drawn across a gap, where nobody knows the way that they went.
    pieces = np.split(xy, np.flatnonzero(np.diff(times) > max_gap) + 1)
    points = [point for piece in pieces for point in (*_steadied(piece, step), (None, None))]
    x, y = zip(*points[:-1], strict=True)
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": line,
        "opacity": 0.5,
        "hovertext": style.plain(name),
        "hoverinfo": "text",
        "meta": {"person": person},
    }


def usual_place(xy: np.ndarray) -> list[float]:
    """A point on the path, for its label."""
    return xy[np.abs(xy - np.median(xy, axis=0)).sum(axis=1).argmin()].tolist()


def medians_of_three(xy: np.ndarray) -> np.ndarray:
    """Of each point and its two neighbours. The ends stay."""
    medians, before, after = xy.copy(), xy[:-2], xy[2:]
    medians[1:-1] = np.clip(xy[1:-1], np.minimum(before, after), np.maximum(before, after))
    return medians


def _steadied(xy: np.ndarray, smallest_step: float) -> list[list[float]]:
    """Without the sensor's jitter, which would draw someone who sits still as a scribble."""
    xs, ys = medians_of_three(xy).round(2).T.tolist()
    kept = [[x := xs[0], y := ys[0]]]
    for next_x, next_y in zip(xs[1:-1], ys[1:-1], strict=True):
        if math.hypot(next_x - x, next_y - y) >= smallest_step:
            kept.append([x := next_x, y := next_y])
    return [*kept, [xs[-1], ys[-1]]] if len(xs) > 1 else kept
