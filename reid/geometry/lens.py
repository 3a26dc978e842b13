"""Radial distortion by the division model, and the rays of a camera that has it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Lens:
    """Centred on the frame, with square pixels."""

    frame_size: tuple[int, int]
    focal_length: float  # in pixels
    distortion: float = 0  # a corner is at 1 + this of its distortion-free radius; negative for a barrel

    def undistorted(self, pixels: np.ndarray) -> np.ndarray:
        centre, offsets, squares = self._polar(pixels)
        return centre + offsets / (1 + self.distortion * squares).clip(0.05)

    def distorted(self, pixels: np.ndarray) -> np.ndarray:
        centre, offsets, squares = self._polar(pixels)
        return centre + 2 * offsets / (1 + np.sqrt((1 - 4 * self.distortion * squares).clip(0)))

    def _polar(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        centre = np.array(self.frame_size) / 2
        offsets = pixels - centre
        return centre, offsets, (offsets**2).sum(axis=1, keepdims=True) / (centre @ centre)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    position: np.ndarray  # x, y and height in metres
    to_rays: np.ndarray  # from undistorted pixels
    lens: Lens

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """For each pixel, the step in x, y and height that goes one metre deeper into the scene."""
        return homogeneous(self.lens.undistorted(pixels)) @ self.to_rays.T

    def pixels(self, rays: np.ndarray, *, min_depth: float | None = None) -> np.ndarray:
        """The inverse of `rays`. What is behind the camera is NaN, or is brought to `min_depth`."""
        seen = rays @ np.linalg.inv(self.to_rays).T
        depths = seen[:, 2:]
        depths = np.where(depths > 0, depths, np.nan) if min_depth is None else depths.clip(min_depth)
        return self.lens.distorted(seen[:, :2] / depths)

    def homography(self) -> np.ndarray:
        """From undistorted pixels to the floor."""
        x, y, height = self.position
        return np.array([[height, 0, -x], [0, height, -y], [0, 0, -1]]) @ self.to_rays


def homogeneous(points: ArrayLike) -> np.ndarray:
    points = np.asarray(points, float)
    return np.column_stack([points, np.ones(len(points))])


def transformed(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Through a 3 by 3 matrix, with NaN where the third coordinate is not positive."""
    mapped = homogeneous(np.reshape(points, (-1, 2))) @ matrix.T
    return mapped[:, :2] / np.where(mapped[:, 2:] > 0, mapped[:, 2:], np.nan)
