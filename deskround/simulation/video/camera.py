"""A pinhole camera without lens distortion."""

from dataclasses import dataclass

import numpy as np

from ..room import TEACHING_AREA, Room

CEILING = 4.6
_TALLEST = 1.85


@dataclass(frozen=True, eq=False)
class Camera:
    position: np.ndarray
    axes: np.ndarray
    """Rows: the picture's right, its down, and the way the camera looks."""
    focal: float
    centre: np.ndarray
    size: tuple[int, int]

    def view(self, points: np.ndarray) -> np.ndarray:
        """World points along the camera's axes; the last is their depth."""
        return (points - self.position) @ self.axes.T

    def project(self, points: np.ndarray) -> np.ndarray:
        """World points as pixels, where a whole number is a pixel's middle."""
        seen = self.view(points)
        return seen[..., :2] / seen[..., 2:] * self.focal + self.centre

    def rays(self) -> np.ndarray:
        """For each pixel, the step in the world that goes one metre deeper."""
        columns = (np.arange(self.size[0]) - self.centre[0]) / self.focal
        rows = (np.arange(self.size[1]) - self.centre[1]) / self.focal
        right, down, ahead = self.axes
        across = (columns[:, None] * right + ahead).astype(np.float32)
        return across + (rows[:, None, None] * down).astype(np.float32)


def mount_camera(room: Room, size: tuple[int, int]) -> Camera:
    """High on the front wall at its left end, turned and zoomed to just hold everywhere that people stand.

    DETR misses people who are bunched in one part of a picture, so a larger room gets a higher camera.
    """
    extent = max(room.width, room.depth)
    position = np.array([0.1 * room.width, 0.1, min(CEILING - 0.1, 2.2 + 0.24 * extent)])
    ground = [(x, y) for x in (0.5, room.width - 0.5) for y in (TEACHING_AREA + 0.5, room.depth - 0.6)]
    left, top, right, _ = room.teaching_spot
    ground += [(left, top), (right, top)]
    in_view = [(x, y, height) for x, y in ground for height in (0, _TALLEST)]
    # Someone who rounds the nearest desk is seen from the chest up; holding their feet would shrink the rest.
    in_view.append((0.8, TEACHING_AREA - 0.55, 1.2))
    offsets = np.array(in_view) - position

    yaw, pitch = np.radians(np.mgrid[25:80, 15:60].reshape(2, -1))
    ahead = np.column_stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    # With y down the plan and height up, the world's axes are left-handed.
    across = np.column_stack([-np.sin(yaw), np.cos(yaw), np.zeros_like(yaw)])
    axes = np.stack([across, np.cross(across, ahead), ahead], axis=1)
    seen = offsets @ axes.transpose(0, 2, 1)
    focals = (np.array(size) / 2 / np.abs(seen[..., :2] / seen[..., 2:]).max(axis=1)).min(axis=1)
    best = focals.argmax()
    return Camera(position, axes[best], float(focals[best]) * 0.99, (np.array(size) - 1) / 2, size)
