"""A pinhole camera with radial lens distortion, and where it is put."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..room import TEACHING_AREA, Room

CEILING = 4.6
NEAREST = 1.0
"""Metres ahead of the lens. Anyone closer than this is left out of the picture."""
_TALLEST = 1.85


@dataclass(frozen=True, eq=False)
class Camera:
    position: np.ndarray
    axes: np.ndarray
    """Rows: the picture's right, its down, and the way the camera looks."""
    focal: float
    centre: np.ndarray
    size: tuple[int, int]
    distortion: float = 0
    """The division model: a pixel r focal lengths from the centre sees r / (1 + distortion r²)."""

    def view(self, points: np.ndarray) -> np.ndarray:
        """World points along the camera's axes; the last is their depth."""
        return (points - self.position) @ self.axes.T

    def project(self, points: np.ndarray) -> np.ndarray:
        """World points as pixels, where a whole number is a pixel's middle."""
        seen = self.view(points)
        flat = seen[..., :2] / seen[..., 2:]
        if self.distortion:
            flat *= 2 / (1 + np.sqrt(1 - 4 * self.distortion * np.square(flat).sum(axis=-1, keepdims=True)))
        return flat * self.focal + self.centre

    def pixels_per_metre(self, points: np.ndarray) -> np.ndarray:
        """How large something small at each point looks."""
        seen = self.view(points)
        squared = np.square(seen[..., :2] / seen[..., 2:]).sum(axis=-1)
        return self.focal / seen[..., 2] / np.sqrt(1 - 3 * self.distortion * squared)

    def rays(self) -> np.ndarray:
        """For each pixel, the step in the world that goes one metre deeper."""
        columns = (np.arange(self.size[0]) - self.centre[0]) / self.focal
        rows = (np.arange(self.size[1]) - self.centre[1]) / self.focal
        right, down, ahead = self.axes
        if self.distortion:
            flat = np.stack(np.meshgrid(columns, rows), axis=-1)
            flat /= 1 + self.distortion * np.square(flat).sum(axis=-1, keepdims=True)
            return (flat @ self.axes[:2] + ahead).astype(np.float32)
        across = (columns[:, None] * right + ahead).astype(np.float32)
        return across + (rows[:, None, None] * down).astype(np.float32)


@dataclass(frozen=True)
class Mount:
    """Where a teacher puts a phone. It is aimed at the class, and may not hold all of it."""

    wall: Literal["back", "front", "left", "right"]
    along: float = 0.5
    """The share of the way along that wall, from the plan's left or top."""
    height: float = 2.2
    field_of_view: float = 75
    """Degrees from the picture's left edge to its right."""
    distortion: float = 0
    """As in `Camera`. A wide lens has about -0.15."""
    turn: tuple[float, float, float] = (0, 0, 0)
    """Degrees by which the aim is off: to the right, downwards, and about the lens."""

    def __post_init__(self) -> None:
        if not -0.25 <= self.distortion <= 0 or not 30 <= self.field_of_view <= 120:
            raise ValueError("A lens takes in 30 to 120 degrees, with a distortion from -0.25 to 0.")

    def camera(self, room: Room, size: tuple[int, int]) -> Camera:
        x, y = self.along * room.width, self.along * room.depth
        spots = {
            "back": (x, room.depth - 0.1),
            "front": (x, 0.1),
            "left": (0.1, y),
            "right": (room.width - 0.1, y),
        }
        position = np.array([*spots[self.wall], self.height])
        offsets = np.array([(seat.x, seat.y) for seat in room.seats]) - position[:2]
        inwards = math.atan2(*offsets.mean(axis=0)[::-1])
        bearings = (np.arctan2(*offsets.T[::-1]) - inwards + math.pi) % math.tau - math.pi
        right, down, roll = np.radians(self.turn)
        yaw = inwards + np.percentile(bearings, [10, 90]).mean() + right
        pitch = np.median(np.arctan2(self.height - room.desk_height, np.hypot(*offsets.T))) + down
        rolled = np.array([[np.cos(roll), np.sin(roll), 0], [-np.sin(roll), np.cos(roll), 0], [0, 0, 1]])
        edge = math.tan(math.radians(self.field_of_view / 2))
        focal = size[0] / 2 / edge * (1 + math.sqrt(1 - 4 * self.distortion * edge**2)) / 2
        axes = rolled @ _axes(np.array([yaw]), np.array([pitch]))[0]
        return Camera(position, axes, focal, (np.array(size) - 1) / 2, size, self.distortion)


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
    axes = _axes(yaw, pitch)
    seen = offsets @ axes.transpose(0, 2, 1)
    focals = (np.array(size) / 2 / np.abs(seen[..., :2] / seen[..., 2:]).max(axis=1)).min(axis=1)
    best = focals.argmax()
    return Camera(position, axes[best], float(focals[best]) * 0.99, (np.array(size) - 1) / 2, size)


def _axes(yaw: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    ahead = np.column_stack([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    # With y down the plan and height up, the world's axes are left-handed.
    across = np.column_stack([-np.sin(yaw), np.cos(yaw), np.zeros_like(yaw)])
    return np.stack([across, np.cross(across, ahead), ahead], axis=1)
