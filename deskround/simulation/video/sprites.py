"""Turns capsules into a shaded picture with depth."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from .body import Capsule
from .camera import Camera

_LIGHT = np.array([0.35, -0.6, -0.72], np.float32)
"""Towards the light, along the camera's axes: above and to the right."""
_ROUGHNESS = {"skin": 0.02, "hair": 0.2, "cloth": 0.08, "top": 0.08}
_NOTHING = np.float32(1000)


class Sprite(NamedTuple):
    left: int
    top: int
    picture: np.ndarray
    depth: np.ndarray
    """Farther than any wall where the sprite is clear."""


def draw_sprite(capsules: list[Capsule], camera: Camera, *, striped: bool, creases: np.ndarray) -> Sprite:
    """`creases` is a square of smooth noise that is stretched over the figure as folds and strands."""
    joints = np.array([(capsule.start, capsule.end) for capsule in capsules])
    metres = np.array([(capsule.start_radius, capsule.end_radius) for capsule in capsules])
    pixels, depths = camera.project(joints), camera.view(joints)[..., 2]
    radii = metres * camera.pixels_per_metre(joints) if camera.distortion else metres * camera.focal / depths
    lows = np.floor((pixels - radii[..., None]).min(axis=1)).astype(int)
    highs = np.ceil((pixels + radii[..., None]).max(axis=1)).astype(int) + 1
    corner = lows.min(axis=0) - 1
    width, height = (highs.max(axis=0) + 1 - corner).tolist()

    depth = np.full((height, width), _NOTHING)
    part = np.zeros((height, width), np.uint8)
    columns, rows = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    pixel = float(depths.mean() / camera.focal)
    shapes = [array.tolist() for array in (lows - corner, highs - corner, pixels - corner, radii, depths)]
    for index, (low, high, (start, end), (first, last), (near, far)) in enumerate(zip(*shapes, strict=True)):
        window = slice(low[1], high[1]), slice(low[0], high[0])
        x, y = columns[window[1]] - start[0], rows[window[0]] - start[1]
        dx, dy = end[0] - start[0], end[1] - start[1]
        length = math.hypot(dx, dy) + 1e-3
        dz = (far - near) / pixel
        # A capsule is a row of spheres. Where it points at the camera, a nearer one hides the one in line.
        aside = (x * dy - y * dx) / length
        nearer = np.sqrt(np.maximum(first * last - aside**2, 0)) * (dz / math.hypot(length, dz) / length)
        along = np.minimum(np.maximum((x * dx + y * dy) / length**2 - nearer, 0), 1)
        bulge = (first + along * (last - first)) ** 2 - (x - along * dx) ** 2 - (y - along * dy) ** 2
        surface = near + along * (far - near) - np.sqrt(np.abs(bulge)) * (near / camera.focal)
        shows = (bulge > 0) & (surface < depth[window])
        np.copyto(depth[window], surface, where=shows)
        np.copyto(part[window], index, where=shows)

    colours = np.array([capsule.colour for capsule in capsules], np.uint8).take(part, axis=0)
    roughness = np.array([_ROUGHNESS[capsule.material] for capsule in capsules], np.float32).take(part)
    light = _shade(depth, pixel) * (1 + roughness * cv2.resize(creases, (width, height)))
    if striped:
        rise = camera.axes[:, 2].astype(np.float32)
        x, y = columns + float(corner[0] - camera.centre[0]), rows + float(corner[1] - camera.centre[1])
        heights = depth * ((x * rise[0] + y * rise[1]) / camera.focal + rise[2])
        is_top = np.array([capsule.material == "top" for capsule in capsules]).take(part)
        light[is_top & (heights % 0.11 < 0.045)] *= 0.6
    picture = cv2.multiply(colours, cv2.merge([light] * 3), dtype=cv2.CV_8U)
    return Sprite(int(corner[0]), int(corner[1]), picture, depth)


def _shade(depth: np.ndarray, pixel: float) -> np.ndarray:
    """Light from the slope of the smoothed surface, which melts the capsules into one body."""
    solid = depth < _NOTHING
    cover = solid.astype(np.float32)
    relief = np.where(solid, depth - depth.min(), np.float32(0))

    def smooth(metres: float) -> np.ndarray:
        size = (int(metres / pixel) // 2 * 2 + 3,) * 2
        return cv2.blur(relief, size) / (cv2.blur(cover, size) + 1e-6)

    surface = smooth(0.025)
    slope_x = cv2.Sobel(surface, cv2.CV_32F, 1, 0, scale=1 / (8 * pixel))
    slope_y = cv2.Sobel(surface, cv2.CV_32F, 0, 1, scale=1 / (8 * pixel))
    facing = (slope_x * _LIGHT[0] + slope_y * _LIGHT[1] - _LIGHT[2]) / np.sqrt(slope_x**2 + slope_y**2 + 1)
    hollows = np.clip((relief - smooth(0.12)) * 5, 0, 0.3)
    return (0.5 + 0.6 * np.maximum(facing, 0)) * (1 - hollows)
