"""How each simulated person is built and dressed."""

import colorsys
from dataclasses import dataclass

import numpy as np

from ..room import Room
from ..truth import TEACHER
from .scenery import Colour

_SKINS = [(240, 196, 168), (226, 176, 142), (204, 152, 114), (172, 120, 86), (132, 90, 64), (232, 186, 150)]
_HAIRS = [(30, 26, 26), (62, 42, 30), (102, 68, 40), (176, 138, 82), (130, 66, 36), (40, 32, 30)]
_TROUSERS = [(48, 60, 92), (44, 44, 50), (72, 92, 124), (96, 88, 76)]
_WHITE, _NAVY = (232, 232, 228), (46, 60, 108)
_GOLDEN_RATIO = 0.618
_AGES, _STATURES = (6, 12, 15, 18), (1.16, 1.51, 1.66, 1.71)


@dataclass(frozen=True)
class Look:
    height: float
    skin: Colour
    hair: Colour
    top: Colour
    trim: Colour
    trousers: Colour
    long_hair: bool
    long_sleeves: bool
    striped: bool


@dataclass(frozen=True)
class Cast:
    """Who is in the room, where that is not twelve-year-olds and a teacher in red."""

    age: float = 12
    teacher_height: float = 1.76
    teacher_top: Colour = (168, 48, 52)

    def __post_init__(self) -> None:
        if not _AGES[0] <= self.age <= _AGES[-1]:
            raise ValueError(f"Pupils are {_AGES[0]} to {_AGES[-1]} years old.")

    @property
    def growth(self) -> float:
        """The pupils' height, and their furniture's, as a multiple of that at twelve."""
        return float(np.interp(self.age, _AGES, _STATURES) / np.interp(12, _AGES, _STATURES))


USUAL_CAST = Cast()


def dress(room: Room, uniform: bool, rng: np.random.Generator, cast: Cast = USUAL_CAST) -> dict[str, Look]:
    """A look for the teacher and for every seat. In uniform, pupils share every colour."""
    looks = {
        TEACHER: Look(
            cast.teacher_height,
            _SKINS[1],
            _HAIRS[1],
            cast.teacher_top,
            _WHITE,
            _TROUSERS[1],
            False,
            True,
            False,
        )
    }
    first_hue = rng.random()
    for index, seat in enumerate(room.seats):
        height, long_hair = rng.uniform(1.44, 1.58) * cast.growth, bool(rng.random() < 0.45)
        if uniform:
            looks[seat.label] = Look(
                height, _SKINS[1], _HAIRS[0], _NAVY, _WHITE, _TROUSERS[1], long_hair, True, False
            )
            continue
        # Steps of the golden ratio keep hues apart however many there are; red is left to the teacher.
        hue = 0.08 + 0.82 * ((first_hue + index * _GOLDEN_RATIO) % 1)
        saturation, value = [(0.65, 0.72), (0.3, 0.9), (0.6, 0.42)][index % 3]
        red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, value))
        looks[seat.label] = Look(
            height=height,
            skin=_SKINS[rng.integers(len(_SKINS))],
            hair=_HAIRS[rng.integers(len(_HAIRS))],
            top=(red, green, blue),
            trim=_NAVY if value > 0.8 else _WHITE,
            trousers=_TROUSERS[rng.integers(len(_TROUSERS))],
            long_hair=long_hair,
            long_sleeves=bool(rng.random() < 0.5),
            striped=bool(rng.random() < 0.3),
        )
    return looks
