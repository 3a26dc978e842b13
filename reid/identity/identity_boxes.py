"""One identity's detections, in the form that is stored."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reid.geometry.placing import Placing, Scene
from reid.identity.marks import Mark
from reid.identity.people import People
from reid.packing import pack, renamed, restored, unpack

FORMAT = 1
STORED_AS = {"is_stationary": "rests"}


@dataclass(frozen=True, eq=False)
class IdentityBoxes:
    times: np.ndarray  # seconds from the first frame, in order
    boxes: np.ndarray  # left, top, width, height
    tracklets: np.ndarray
    is_marked: np.ndarray
    is_stationary: np.ndarray
    clear_cells: np.ndarray  # packed bits of what a masked copy may show; no columns where that is nothing

    @classmethod
    def of(cls, people: People, rows: np.ndarray, clear_cells: np.ndarray | None = None) -> "IdentityBoxes":
        tracks, assignment = people.tracks, people.assignment
        tracklets = assignment.tracklets[rows].astype(np.int32)
        cells = np.empty((len(rows), 0), bool) if clear_cells is None else clear_cells[rows]
        return cls(
            tracks.times[rows],
            tracks.boxes[rows],
            tracklets,
            assignment.is_marked[rows],
            tracks.is_stationary[rows],
            np.packbits(cells.reshape(len(rows), -1), axis=1),
        )

    def nearest(self, time: float) -> int:
        return int(np.abs(self.times - time).argmin())

    def mark(self, row: int, key: str, *, is_denial: bool = False) -> Mark:
        left, top, width, height = (round(side, 1) for side in self.boxes[row].tolist())
        return Mark(float(self.times[row]), (left, top, width, height), key, is_denial)

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **renamed(vars(self), STORED_AS))

    @classmethod
    def from_bytes(cls, data: bytes) -> "IdentityBoxes":
        return cls(**restored(unpack(FORMAT, data), STORED_AS))


def fingerprints(times: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """A number for each detection, by which it is found again after identities have been assigned anew."""
    left, top = boxes[:, :2].astype(np.int64).T
    return (np.rint(times * 1000).astype(np.int64) << 28) + (left << 14) + top


def place_again(scene: Scene, identities: Mapping[str, IdentityBoxes]) -> dict[str, np.ndarray]:
    """Places in metres, by key, for people of whom only the boxes were kept."""
    if not identities:
        return {}
    times, boxes, is_stationary = (
        np.concatenate([getattr(each, name) for each in identities.values()])
        for name in ("times", "boxes", "is_stationary")
    )
    rows = np.split(np.arange(len(times)), np.cumsum([len(each.times) for each in identities.values()])[:-1])
    placing = Placing(scene, times, boxes, is_stationary, rows)
    for key, own in zip(identities, rows, strict=True):
        if key in scene.seats:
            placing.put_on_seats(own, boxes)
    return {key: placing.places[own] for key, own in zip(identities, rows, strict=True)}
