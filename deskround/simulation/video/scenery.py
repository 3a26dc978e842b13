"""The empty room, ray-cast once."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ..room import DESK_HEIGHT, Desk, Room, Seat
from .camera import CEILING, Camera

Colour = tuple[int, int, int]
Block = tuple[tuple[float, float, float], tuple[float, float, float], Colour]

_WOOD, _PANEL, _STEEL = (214, 182, 136), (176, 178, 176), (88, 92, 98)
_PAPER = (238, 237, 230)
_POSTERS = [(222, 196, 120), (150, 184, 206), (212, 150, 134), (166, 196, 150), _PAPER]
_LIGHT_BY_AXIS = np.array([0.84, 0.72, 1.0], np.float32)
_TEXELS_PER_METRE = 60


@dataclass(frozen=True, eq=False)
class Scenery:
    picture: np.ndarray
    depth: np.ndarray
    is_floor: np.ndarray
    """Whether each pixel shows bare floor."""


def draw_scenery(room: Room, camera: Camera, rng: np.random.Generator) -> Scenery:
    rays = camera.rays()
    rays[rays == 0] = 1e-9
    origin = camera.position.astype(np.float32)
    exits = (np.where(rays > 0, np.array([room.width, room.depth, CEILING], np.float32), 0) - origin) / rays
    depth, axis = exits.min(axis=2), exits.argmin(axis=2)
    x, y, height = np.moveaxis(origin + rays * depth[..., None], 2, 0)
    is_floor = (axis == 2) & (height < 1)

    walls = np.array([(120, 108, 92), (186, 204, 196), (240, 236, 224)], np.float32)
    picture = walls[np.digitize(height, (0.1, 1.0))]
    picture *= (np.array([0.93, 0.86, 1], np.float32)[axis] * (0.9 + 0.03 * height))[..., None]
    floor = cv2.remap(
        _floor_texture(room, rng), x * _TEXELS_PER_METRE, y * _TEXELS_PER_METRE, cv2.INTER_LINEAR
    )
    picture[is_floor] = floor[is_floor]

    for low, high, colour in _blocks(room, rng):
        window = _window(camera, low, high)
        near = (np.array(low, np.float32) - origin) / rays[window]
        far = (np.array(high, np.float32) - origin) / rays[window]
        entries = np.minimum(near, far)
        entry = entries.max(axis=2)
        hit = (entry > 0) & (entry <= np.maximum(near, far).min(axis=2)) & (entry < depth[window])
        heights = origin[2] + rays[window][hit][:, 2] * entry[hit]
        light = _LIGHT_BY_AXIS[entries[hit].argmax(axis=1)] * np.minimum(0.72 + 0.4 * heights, 1)
        picture[window][hit] = light[:, None] * colour
        depth[window][hit] = entry[hit]
        is_floor[window][hit] = False

    picture *= (1.04 - 0.012 * depth + rng.normal(0, 0.012, depth.shape).astype(np.float32))[..., None]
    return Scenery(picture.clip(0, 255).astype(np.uint8), depth, is_floor)


def _window(camera: Camera, low: tuple[float, ...], high: tuple[float, ...]) -> tuple[slice, slice]:
    corners = np.array(list(product(*zip(low, high, strict=True))))
    if camera.view(corners)[:, 2].min() <= 0:
        return slice(None), slice(None)
    if camera.distortion:
        # Straight edges bulge beyond their corners.
        corners = np.linspace(corners[:, None], corners[None], 9).reshape(-1, 3)
    pixels = camera.project(corners).clip(0, camera.size)
    (left, top), (right, bottom) = pixels.min(axis=0).astype(int), pixels.max(axis=0).astype(int) + 1
    return slice(top, bottom), slice(left, right)


def _floor_texture(room: Room, rng: np.random.Generator) -> np.ndarray:
    """Half-metre tiles from above, with the furniture's soft shadows."""
    scale, tile = _TEXELS_PER_METRE, _TEXELS_PER_METRE // 2
    light = np.kron(
        rng.normal(1, 0.018, (int(room.depth * 2) + 2, int(room.width * 2) + 2)), np.ones((tile, tile))
    )
    light[::tile] *= 0.92
    light[:, ::tile] *= 0.92
    shade = np.ones_like(light)
    for seat in room.seats:
        cv2.circle(shade, (round(seat.x * scale), round(seat.y * scale)), round(0.27 * scale), (0.65,), -1)
    for desk in room.desks:
        left, top, right, bottom = (
            round(edge * scale) for edge in (desk.left, desk.top, desk.right, desk.bottom)
        )
        shade[top - 3 : bottom + 3, left - 3 : right + 3] = 0.55
    light *= cv2.GaussianBlur(shade, (0, 0), 0.11 * scale) + rng.normal(0, 0.015, light.shape)
    return (light[..., None] * (184, 182, 172)).astype(np.float32)


def _blocks(room: Room, rng: np.random.Generator) -> Iterator[Block]:
    yield from _wall_fittings(room, rng)
    seats = {seat.label: seat for seat in room.seats}
    for desk in room.desks:
        yield from _desk(desk, room.desk_height, is_table=any(seats[label].group for label in desk.seats))
    for seat in room.seats:
        yield from _stool(seat, room.desk_height / DESK_HEIGHT)


def _wall_fittings(room: Room, rng: np.random.Generator) -> Iterator[Block]:
    width, depth = room.width, room.depth
    yield (room.board[0], 0, 0.9), (room.board[1], 0.02, 2.1), (70, 110, 92)
    yield (width - 0.03, room.door[0] - 0.07, 0), (width, room.door[1] + 0.07, 2.12), _PAPER
    yield (width - 0.04, room.door[0], 0), (width, room.door[1], 2.05), (186, 142, 96)
    yield (width - 0.09, room.door[1] - 0.2, 1.0), (width, room.door[1] - 0.07, 1.03), _STEEL
    for y in np.arange(2.6, depth - 1.7, 2.0).tolist():
        yield (width - 0.04, y, 1.05), (width, y + 1.5, 2.75), (270, 270, 266)
        for pane, (low, high) in product((y + 0.06, y + 0.78), ((1.11, 2.15), (2.21, 2.69))):
            yield (width - 0.05, pane, low), (width, pane + 0.66, high), (222, 258, 290)
    yield (0.8, depth - 0.02, 1.2), (width - 0.8, depth, 2.3), (240, 204, 156)
    for x in np.arange(1.0, width - 1.4, 0.62).tolist():
        low = rng.uniform(1.3, 1.65)
        yield (x, depth - 0.03, low), (x + 0.42, depth, low + 0.56), _POSTERS[rng.integers(len(_POSTERS))]


def _desk(desk: Desk, height: float, *, is_table: bool) -> Iterator[Block]:
    left, top, right, bottom = desk.left + 0.03, desk.top + 0.03, desk.right - 0.03, desk.bottom - 0.03
    under = height - 0.03
    yield (desk.left, desk.top, under), (desk.right, desk.bottom, height), _WOOD
    yield (left, top, 0.04), (right, top + 0.02, under), _PANEL
    if is_table:
        yield (left, bottom - 0.02, 0.04), (right, bottom, under), _PANEL
    else:
        for x in (left, right - 0.02):
            yield (x, top, 0.04), (x + 0.02, bottom, under), _PANEL
    for x, y in product((left, right), (top, bottom)):
        yield (x - 0.015, y - 0.015, 0), (x + 0.015, y + 0.015, under), _STEEL


def _stool(seat: Seat, scale: float) -> Iterator[Block]:
    """Not a chair, and no book on the desk: DETR spends its few guesses on those and misses pupils."""
    yield (seat.x - 0.13, seat.y - 0.13, 0.37 * scale), (seat.x + 0.13, seat.y + 0.13, 0.4 * scale), _STEEL
    yield (seat.x - 0.03, seat.y - 0.03, 0), (seat.x + 0.03, seat.y + 0.03, 0.37 * scale), _STEEL
