"""A labelled box with its picture: what training and every experiment start from."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np


class Form(enum.StrEnum):
    """How a box is given to a model."""

    PLAIN = "plain"
    MASK = "mask"
    KEYPOINTS = "keypoints"


@dataclass(frozen=True, eq=False)
class Sample:
    picture: Path  # the box, cut from the upright frame
    person: str  # unique in the whole set
    school_class: str = ""
    video: str = ""
    time: float = 0.0
    box: tuple[float, float, float, float] = (0, 0, 0, 0)  # left, top, width, height in the frame
    frame_size: tuple[int, int] = (0, 0)
    role: str = ""
    skin_tone: str = ""  # only ever a label that a researcher brought
    mask: Path | None = None  # a grey PNG of the picture's size, white on the person
    keypoints: np.ndarray | None = None  # COCO's 17 rows of x, y and confidence, in the picture's pixels


@dataclass(frozen=True)
class Split:
    """Nobody is in two parts."""

    training: list[Sample]
    validation: list[Sample]
    test: list[Sample]
    by: str  # "class" or "person"


class SampleModel(Protocol):
    """Embeddings of two models with different names must never be compared."""

    name: str
    form: Form

    def embed(self, samples: Sequence[Sample]) -> np.ndarray:
        """A row of unit length for each sample."""
        ...
