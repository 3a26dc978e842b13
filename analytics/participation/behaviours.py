"""Turns postures into the behaviours of Liu's equation 1, minute by minute."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytics.spans import Spans
from analytics.thresholds import PARTICIPATION
from reid.packing import pack, unpack
from reid.posture.kinds import STEP_SECONDS, Posture

FORMAT = 1
MOMENTS_A_MINUTE = 60 // STEP_SECONDS


class Behaviour(enum.StrEnum):
    FORWARD = "forward"
    RAISING_HEAD = "raising_head"
    HAND_RAISED = "hand_raised"
    HEAD_DOWN = "head_down"
    BENT_OVER = "bent_over"
    LOOKING_AROUND = "looking_around"


SIGNS = np.array([1, 1, 1, -1, -1, -1])
# The postures that show each behaviour, and at how many moments. One frame alone is easily misread.
_SHOWN_BY = {
    Behaviour.FORWARD: ([Posture.LOOKING_FORWARD, Posture.RAISING_HEAD, Posture.HAND_RAISED], 2),
    Behaviour.RAISING_HEAD: ([Posture.RAISING_HEAD], 1),
    Behaviour.HAND_RAISED: ([Posture.HAND_RAISED], 2),
    Behaviour.HEAD_DOWN: ([Posture.HEAD_DOWN], 2),
    Behaviour.BENT_OVER: ([Posture.BENT_OVER], 2),
    Behaviour.LOOKING_AROUND: ([Posture.LOOKING_AROUND], 2),
}
# A camera cannot tell close writing from resting on the desk, and looking up from work earns nothing.
_SEATWORK = [Posture.GLANCING_DOWN, Posture.HEAD_DOWN, Posture.BENT_OVER, Posture.RAISING_HEAD]


@dataclass(frozen=True, eq=False)
class PostureSeries:
    times: np.ndarray
    postures: np.ndarray

    def to_bytes(self) -> bytes:
        return pack(FORMAT, times=self.times.astype(float), postures=self.postures.astype(np.uint8))

    @classmethod
    def from_bytes(cls, data: bytes) -> "PostureSeries":
        return cls(**unpack(FORMAT, data))


def on_grid(series: Sequence[PostureSeries], minutes: int) -> np.ndarray:
    """The posture at each moment of a lesson. Of two cameras, the first that can tell is believed."""
    grid = np.full(minutes * MOMENTS_A_MINUTE, Posture.CANNOT_TELL, np.uint8)
    for each in reversed(series):
        moments = np.floor(each.times / STEP_SECONDS + 0.01).astype(int)
        kept = (moments >= 0) & (moments < len(grid)) & (each.postures != Posture.CANNOT_TELL)
        grid[moments[kept]] = each.postures[kept]
    return grid


def as_counted(postures: np.ndarray, seatwork: Spans, group_work: Spans) -> np.ndarray:
    """A posture that the phase asks for counts as looking forward. Moments are the last axis."""
    count = postures.shape[-1]
    is_asked = np.isin(postures, _SEATWORK) & during(seatwork, count)
    is_asked |= (postures == Posture.LOOKING_AROUND) & during(group_work, count)
    return np.where(is_asked, Posture.LOOKING_FORWARD, postures)


def during(spans: Spans, count: int) -> np.ndarray:
    times, inside = np.arange(count) * STEP_SECONDS, np.zeros(count, bool)
    for start, end in spans:
        inside |= (times >= start) & (times < end)
    return inside


def by_minute(counted: np.ndarray) -> np.ndarray:
    """The paper's H, as (..., minute, behaviour): 1 or 0, and NaN in a minute with too little to see."""
    minutes = counted.reshape(*counted.shape[:-1], counted.shape[-1] // MOMENTS_A_MINUTE, MOMENTS_A_MINUTE)
    shown = [np.isin(minutes, postures).sum(axis=-1) >= fewest for postures, fewest in _SHOWN_BY.values()]
    is_seen = (minutes != Posture.CANNOT_TELL).sum(axis=-1) >= PARTICIPATION.fewest_moments_seen
    return np.where(is_seen[..., None], np.stack(shown, axis=-1), np.nan)


def is_forward(counted: np.ndarray) -> np.ndarray:
    """1 or 0 for each moment, and NaN where it cannot be told."""
    forward = np.isin(counted, _SHOWN_BY[Behaviour.FORWARD][0])
    return np.where(counted == Posture.CANNOT_TELL, np.nan, forward)
