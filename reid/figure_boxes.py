"""One figure's sightings, ready to store."""

from dataclasses import dataclass

import numpy as np

from reid.marks import Mark
from reid.packing import pack, unpack
from reid.people import People

FORMAT = 1


@dataclass(frozen=True, eq=False)
class FigureBoxes:
    times: np.ndarray  # seconds from the first frame, in order
    boxes: np.ndarray  # left, top, width, height
    tracklets: np.ndarray
    is_marked: np.ndarray

    @classmethod
    def of(cls, people: People, rows: np.ndarray) -> "FigureBoxes":
        trails, identities = people.trails, people.identities
        tracklets = identities.tracklets[rows].astype(np.int32)
        return cls(trails.times[rows], trails.boxes[rows], tracklets, identities.is_marked[rows])

    def nearest(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def mark(self, row: int, key: str, *, is_denial: bool = False) -> Mark:
        left, top, width, height = (round(side, 1) for side in self.boxes[row].tolist())
        return Mark(float(self.times[row]), (left, top, width, height), key, is_denial)

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "FigureBoxes":
        return cls(**unpack(FORMAT, data))
