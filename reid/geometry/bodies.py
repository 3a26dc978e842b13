"""What a box says of the upright body in it: the rays to its head and its lower edge, and its width."""

from dataclasses import dataclass

import numpy as np

from reid.geometry.lens import Viewpoint

STEP = 1e-4
# A box that comes this near to the frame's edge, as a share of the frame, is cut by it.
EDGE = 0.004


@dataclass(frozen=True)
class Sizes:
    """Metres. The people that a camera was fitted to, who must be placed by the same sizes."""

    seated_height: float
    seated_width: float
    pupil_stature: float
    adult_stature: float


@dataclass(frozen=True, eq=False)
class Bodies:
    head_rays: np.ndarray
    foot_rays: np.ndarray
    angular_widths: np.ndarray  # metres of width for each metre of depth

    @classmethod
    def of(cls, boxes: np.ndarray, viewpoint: Viewpoint) -> "Bodies":
        left, top, width, height = boxes.astype(float).T
        middle = left + width / 2
        centres = np.column_stack([middle, top + height / 2])
        rays = viewpoint.rays(centres)
        by_x, by_y, by_height = (
            (viewpoint.pixels(rays + step) - centres) / STEP for step in STEP * np.eye(3)
        )
        # Away from the frame's middle an upright body slants, so head and feet are not above each other.
        lean = (height * by_height[:, 0] / np.minimum(by_height[:, 1], -1e-6)).clip(-0.8 * width, 0.8 * width)
        own_width = np.sqrt(width**2 - (0.7 * lean) ** 2)
        return cls(
            viewpoint.rays(np.column_stack([middle - 0.4 * lean, top])),
            viewpoint.rays(np.column_stack([middle + 0.4 * lean, top + height])),
            own_width / np.hypot(by_x[:, 0], by_y[:, 0]),
        )


def cut_edges(boxes: np.ndarray, frame_size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which boxes the frame cuts at the top, at the bottom, and at a side."""
    size = np.array(frame_size)
    (left, top), (right, bottom) = (
        (boxes[:, :2] < EDGE * size).T,
        (boxes[:, :2] + boxes[:, 2:] > (1 - EDGE) * size).T,
    )
    return top, bottom, left | right
