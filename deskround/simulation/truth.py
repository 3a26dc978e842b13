"""What really happened in a simulated lesson. Times are seconds from its start."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from .room import Room

TEACHER = "teacher"


class TruePath(NamedTuple):
    times: np.ndarray
    xy: np.ndarray

    def at(self, times: np.ndarray | float) -> np.ndarray:
        return np.stack([np.interp(times, self.times, axis) for axis in self.xy.T], axis=-1)


class TrueVisit(NamedTuple):
    start: float
    end: float
    students: tuple[str, ...]
    """Whom the teacher talked to, starting with the pupil they came for."""


class TrueStop(NamedTuple):
    start: float
    end: float
    x: float
    y: float
    kind: Literal["board", "visit", "idle"]
    facing: float
    """Radians from +x towards +y."""
    stance: Literal["standing", "crouching", "seated"] = "standing"


class Errand(NamedTuple):
    """A pupil's time out of their seat."""

    start: float
    end: float
    student: str


class Phase(NamedTuple):
    name: str
    kind: Literal["whole_class", "seatwork", "group_work"]
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class SimulatedLesson:
    room: Room
    seconds: int
    teacher: TruePath
    students: dict[str, TruePath]
    """Those present, by seat label."""
    visits: list[TrueVisit]
    stops: list[TrueStop]
    errands: list[Errand]
    phases: list[Phase]
    absent: frozenset[str]
