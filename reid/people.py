"""Each person's boxes, ready to store, and the clearest pictures of them."""

from dataclasses import dataclass

import numpy as np

from reid.boxes import corners, covered
from reid.identity import Identities
from reid.packing import pack, unpack
from reid.sightings import Sightings

FORMAT = 1
PORTRAITS = 3
PORTRAIT_SPACING_SECONDS = 2

Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class PersonBoxes:
    times: np.ndarray  # (n,) seconds from the first frame, in order
    boxes: np.ndarray  # (n, 4) left, top, width, height

    def __post_init__(self) -> None:
        object.__setattr__(self, "times", np.asarray(self.times, np.float64))
        object.__setattr__(self, "boxes", np.asarray(self.boxes, np.float32))
        if self.times.ndim != 1 or self.boxes.shape != (len(self.times), 4):
            raise ValueError("Every time needs one box.")
        if (np.diff(self.times) < 0).any():
            raise ValueError("Boxes must be in order of time.")

    def __len__(self) -> int:
        return len(self.times)

    def to_bytes(self) -> bytes:
        return pack(FORMAT, times=self.times, boxes=self.boxes)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PersonBoxes":
        return cls(**unpack(FORMAT, data))


@dataclass(frozen=True)
class FoundPerson:
    label: str
    boxes: PersonBoxes
    portraits: list[tuple[float, Box]]


def found_people(sightings: Sightings, identities: Identities) -> list[FoundPerson]:
    """Everyone who has a name or a label, by first appearance."""
    clarity = _clarity(sightings, identities)
    people = []
    for label, rows in identities.rows_by_person().items():
        boxes = PersonBoxes(sightings.times[rows], sightings.boxes[rows])
        people.append(FoundPerson(label, boxes, _portraits(boxes, clarity[rows])))
    return people


def _clarity(sightings: Sightings, identities: Identities) -> np.ndarray:
    hidden = np.zeros(len(sightings))
    for frame in sightings.frames():
        hidden[frame] = covered(sightings.boxes[frame])
    gaps = np.abs(corners(sightings.boxes) - [0, 0, *sightings.frame_size])
    at_edge = (gaps < 0.005 * max(sightings.frame_size)).any(axis=1)
    return sightings.scores * identities.confidences * (1 - hidden) ** 2 * np.where(at_edge, 0.5, 1)


def _portraits(person: PersonBoxes, clarity: np.ndarray) -> list[tuple[float, Box]]:
    """The best moment from each third of the record, so that a card that mixes two people shows it."""
    heights = person.boxes[:, 3]
    merit = clarity * np.sqrt((heights / np.median(heights)).clip(max=1.2))
    portraits: list[tuple[float, Box]] = []
    for rows in np.array_split(np.arange(len(person)), min(PORTRAITS, len(person))):
        best = rows[merit[rows].argmax()]
        time = float(person.times[best])
        fresh = not portraits or time - portraits[-1][0] >= PORTRAIT_SPACING_SECONDS
        if fresh and merit[best] >= 0.3 * merit.max():
            left, top, width, height = person.boxes[best].tolist()
            portraits.append((time, (left, top, width, height)))
    return portraits
