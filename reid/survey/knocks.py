"""Knocks and drift: how each view of a video is turned against the main one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import orthogonal_procrustes

from reid.arrays import unit
from reid.geometry.boxes import corners, from_corners
from reid.geometry.lens import Viewpoint, transformed
from reid.geometry.views import View

# Each view is compared with the main one, and failing that with this many that are nearest in time.
MAX_NEIGHBOURS = 3
# Frame diagonals. Corners that a turn leaves further out than this were zoomed, or seen from elsewhere.
MAX_MISFIT = 0.015


def transforms_to_main(views: Sequence[View]) -> dict[int, np.ndarray]:
    """From each view's pixels to those of the longest. Views that do not match lack one."""
    if not views:
        return {}
    main = max(range(len(views)), key=lambda number: views[number].seconds)
    found = {main: np.eye(3)}
    for number in sorted(range(len(views)), key=lambda number: abs(number - main))[1:]:
        nearest = sorted(found, key=lambda other: abs(other - number))[:MAX_NEIGHBOURS]
        for other in dict.fromkeys([main, *nearest]):
            transform = views[other].landmarks.shift_of(views[number].landmarks).transform
            if transform is not None:
                found[number] = found[other] @ transform
                break
    return found


def boxes_in_main(boxes: np.ndarray, numbers: np.ndarray, transforms: dict[int, np.ndarray]) -> np.ndarray:
    """NaN for a box whose view has no transform."""
    moved = np.full(boxes.shape, np.nan)
    for number, transform in transforms.items():
        left, top, right, bottom = corners(boxes[numbers == number]).T
        x, y = (left + right) / 2, (top + bottom) / 2
        sides = [
            transformed(transform, np.column_stack(side))
            for side in ((left, y), (x, top), (right, y), (x, bottom))
        ]
        moved[numbers == number] = from_corners(
            np.column_stack([side[:, index % 2] for index, side in enumerate(sides)])
        )
    return moved


def turned(main: Viewpoint, view: View, transform: np.ndarray) -> Viewpoint | None:
    """The main camera, turned on the spot until it sees the room's corners where this view does."""
    own = view.landmarks.points.astype(float)
    there = transformed(transform, own)
    is_shared = ((there >= 0) & (there <= main.lens.frame_size)).all(axis=1)
    if is_shared.sum() < 3:
        return main if np.allclose(transform, np.eye(3)) else None
    own, rays = own[is_shared], unit(main.rays(there[is_shared]))
    rotation = orthogonal_procrustes(unit(main.rays(own)), rays)[0].T
    viewpoint = replace(main, to_rays=rotation @ main.to_rays)
    misfit = np.median(np.linalg.norm(viewpoint.pixels(rays) - own, axis=1))
    return viewpoint if misfit < MAX_MISFIT * np.hypot(*main.lens.frame_size) else None
