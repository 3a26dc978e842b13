"""A posed person as tapered capsules. Body points are (ahead, right, up) from the floor under the hips."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from ..room import DESK_HEIGHT
from .looks import Look
from .scenery import Colour

_MODEL_HEIGHT = 1.7
_SHOE, _EYE = (38, 36, 38), (34, 26, 24)
_UP = np.array([0.0, 0.0, 1.0])


class Pose(NamedTuple):
    stance: Literal["seated", "crouching", "standing", "walking"]
    lean: float = 0
    """Radians forward from the hips."""
    turn: float = 0
    """Radians of the head to the right."""
    swing: float = 0
    """From -1 to 1: through a stride when walking, or a gesture when standing."""


class Capsule(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    start_radius: float
    end_radius: float
    colour: Colour
    material: Literal["skin", "hair", "cloth", "top"] = "cloth"


def build_body(
    look: Look, pose: Pose, x: float, y: float, heading: float, desk_height: float = DESK_HEIGHT
) -> list[Capsule]:
    """The person's capsules in the world."""
    scale = look.height / _MODEL_HEIGHT
    hip_heights = {"seated": 0.5 * (desk_height / DESK_HEIGHT) / scale, "crouching": 0.33}
    hips = _UP * hip_heights.get(pose.stance, 0.92)
    spine = _rotation(0, pose.lean)
    # Children's heads are nearly adult-sized.
    head_axes = _rotation(pose.turn, pose.lean * 1.1 - 0.1) / math.sqrt(scale)
    parts = [
        *_trunk(look, hips, spine),
        *_head(look, hips + spine @ (0.02, 0, 0.675), head_axes),
        *_arms(look, pose, hips, spine, desk_height / scale),
        *_legs(look, pose, hips),
    ]
    to_world = _rotation(heading, 0) * scale
    place = np.array([x, y, 0])
    return [
        Capsule(
            to_world @ start + place, to_world @ end + place, first * scale, last * scale, colour, material
        )
        for start, end, first, last, colour, material in parts
    ]


def _rotation(yaw: float, pitch: float) -> np.ndarray:
    cy, sy, cp, sp = math.cos(yaw), math.sin(yaw), math.cos(pitch), math.sin(pitch)
    return np.array([[cy * cp, -sy, cy * sp], [sy * cp, cy, sy * sp], [-sp, 0, cp]])


def _trunk(look: Look, hips: np.ndarray, spine: np.ndarray) -> Iterator[Capsule]:
    def at(ahead: float, side: float, up: float) -> np.ndarray:
        return hips + spine @ (ahead, side, up)

    yield Capsule(at(0, -0.065, -0.02), at(0, 0.065, -0.02), 0.105, 0.105, look.trousers)
    yield Capsule(at(0.005, 0, 0.1), at(0.005, 0, 0.39), 0.112, 0.118, look.top, "top")
    for side in (-1, 1):
        yield Capsule(at(0, side * 0.062, 0.1), at(0, side * 0.078, 0.39), 0.105, 0.102, look.top, "top")
        yield Capsule(at(-0.01, 0, 0.48), at(0, side * 0.17, 0.445), 0.058, 0.054, look.top, "top")
    yield Capsule(at(0.005, 0, 0.49), at(0.005, 0, 0.505), 0.07, 0.064, look.trim)
    yield Capsule(at(0.012, 0, 0.52), at(0.015, 0, 0.62), 0.052, 0.045, look.skin, "skin")


def _head(look: Look, middle: np.ndarray, axes: np.ndarray) -> Iterator[Capsule]:
    size = float(np.linalg.norm(axes[0]))

    def part(
        start: tuple[float, float, float],
        end: tuple[float, float, float],
        radii: tuple[float, float],
        colour: Colour,
        material: Literal["skin", "hair"] = "skin",
    ) -> Capsule:
        return Capsule(
            middle + axes @ start, middle + axes @ end, radii[0] * size, radii[1] * size, colour, material
        )

    lips = (round(look.skin[0] * 0.75), round(look.skin[1] * 0.52), round(look.skin[2] * 0.56))
    yield part((0.005, 0, 0.015), (0.03, 0, -0.055), (0.082, 0.056), look.skin)
    yield part((0.004, 0, 0.043), (-0.03, 0, 0.012), (0.08, 0.086), look.hair, "hair")
    yield part((0.082, 0, 0.0), (0.094, 0, -0.028), (0.007, 0.012), look.skin)
    yield part((0.081, -0.018, -0.062), (0.081, 0.018, -0.062), (0.007, 0.007), lips)
    for side in (-1, 1):
        yield part((0.077, side * 0.024, 0.002), (0.071, side * 0.04, 0.002), (0.009, 0.008), _EYE)
        yield part((0.082, side * 0.018, 0.024), (0.07, side * 0.048, 0.024), (0.005, 0.005), look.hair)
        if look.long_hair:
            yield part(
                (-0.025, side * 0.04, 0.01), (-0.045, side * 0.055, -0.15), (0.06, 0.042), look.hair, "hair"
            )
        else:
            yield part((0, side * 0.08, 0), (0.005, side * 0.076, -0.025), (0.014, 0.01), look.skin)


def _arms(look: Look, pose: Pose, hips: np.ndarray, spine: np.ndarray, desk: float) -> Iterator[Capsule]:
    for side in (-1, 1):
        shoulder = hips + spine @ (0, side * 0.18, 0.435)
        if pose.stance in ("seated", "crouching"):
            elbow = np.array([0.17 + 0.25 * pose.lean, side * 0.25, desk + 0.05])
            forearm = np.array([0.2, -side * 0.13, 0.0])
        else:
            upper = -side * pose.swing * 0.35 if pose.stance == "walking" else 0.05
            bend = 0.35 + (max(0, side * pose.swing) * 1.3 if pose.stance == "standing" else 0)
            elbow = shoulder + np.array([math.sin(upper), side * 0.18, -math.cos(upper)]) * 0.28
            forearm = np.array([math.sin(upper + bend), 0, -math.cos(upper + bend)]) * 0.24
        wrist = elbow + forearm
        if look.long_sleeves:
            yield Capsule(shoulder, elbow, 0.054, 0.045, look.top)
            yield Capsule(elbow, wrist - forearm * 0.1, 0.045, 0.033, look.top)
        else:
            yield Capsule(shoulder, (shoulder + elbow) / 2, 0.055, 0.05, look.top)
            yield Capsule(shoulder, elbow, 0.043, 0.038, look.skin, "skin")
            yield Capsule(elbow, wrist, 0.039, 0.026, look.skin, "skin")
        yield Capsule(wrist + forearm * 0.12, wrist + forearm * 0.42, 0.032, 0.022, look.skin, "skin")


def _legs(look: Look, pose: Pose, hips: np.ndarray) -> Iterator[Capsule]:
    for side in (-1, 1):
        hip = hips + np.array([0, side * 0.085, -0.02])
        if pose.stance == "seated":
            knee = hip + np.array([0.42, side * 0.02, 0])
            ankle = np.array([0.44, side * 0.1, 0.08])
        elif pose.stance == "crouching":
            knee = hip + np.array([0.38, side * 0.08, 0.15])
            ankle = np.array([0.08, side * 0.12, 0.1])
        else:
            thigh = side * pose.swing * 0.36 if pose.stance == "walking" else side * 0.04
            shin = thigh - 0.06 + min(0, thigh)
            knee = hip + np.array([math.sin(thigh), side * 0.05, -math.cos(thigh)]) * 0.42
            ankle = knee + np.array([math.sin(shin), side * 0.03, -math.cos(shin)]) * 0.41
        yield Capsule(hip, knee, 0.084, 0.06, look.trousers)
        yield Capsule(knee, ankle, 0.06, 0.044, look.trousers)
        sole = ankle - _UP * 0.035
        yield Capsule(sole - (0.02, 0, 0), sole + np.array([0.14, side * 0.02, 0]), 0.042, 0.034, _SHOE)
