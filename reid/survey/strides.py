"""Strides: a walker goes about as fast towards the camera as across the picture, which tells the depth."""

import numpy as np

from reid.geometry.lens import Viewpoint, homogeneous

# Detections in a stride: two seconds.
STEPS = 4
MAX_STRIDES = 120


def find_strides(times: np.ndarray, places: np.ndarray, viewpoint: Viewpoint) -> np.ndarray:
    """The pixels of the floor at both ends of each straight and steady stride: by stride, end and axis."""
    spans = np.arange(max(len(times) - STEPS, 0))[:, None] + np.arange(STEPS + 1)
    steps = np.linalg.norm(np.diff(places[spans], axis=1), axis=2)
    lengths = np.linalg.norm(places[spans[:, -1]] - places[spans[:, 0]], axis=1)
    is_steady = (np.ptp(times[spans], axis=1) < 0.55 * STEPS) & (lengths > 0.8)
    is_steady &= (
        (lengths > 0.9 * steps.sum(axis=1))
        & (steps.max(axis=1) < 0.45 * lengths)
        & (steps.min(axis=1) > 0.08 * lengths)
    )
    ends = spans[is_steady][:: is_steady.sum() // MAX_STRIDES + 1, ::STEPS].ravel()
    return viewpoint.pixels(homogeneous(places[ends]) * [1, 1, 0] - viewpoint.position).reshape(-1, 2, 2)
