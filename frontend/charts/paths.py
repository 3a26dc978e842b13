"""One person's path as a line."""

import math
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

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


def _steadied(xy: np.ndarray, smallest_step: float) -> list[list[float]]:
    """Without the sensor's jitter, which would draw someone who sits still as a scribble."""
    first, *rest = median_filter(xy, size=(3, 1), mode="nearest").round(2).tolist()
    kept = [first]
    for point in rest[:-1]:
        if math.dist(point, kept[-1]) >= smallest_step:
            kept.append(point)
    return kept + rest[-1:]
