"""What the pipeline asks of a detector and of an embedder, whichever library runs them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from reid.models.details import Details

# A box with a lower score is not a detection, so a detector need not report it.
MIN_SCORE = 0.4
# DINOv2 gets crops of this many patches, and gives the patch tokens of these layers.
PATCH = 14
ROWS, COLUMNS = 10, 5
CROP_HEIGHT, CROP_WIDTH = ROWS * PATCH, COLUMNS * PATCH
LAYERS = (4, 8)


class Detector(Protocol):
    runtime: str
    is_cheaper_on_windows: bool

    def __call__(self, images: list[np.ndarray], scale: float, /) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each image, boxes in its pixels and their scores as people."""


class DetailedDetector(ABC):
    """A detector that can also give masks or keypoints."""

    @abstractmethod
    def details(self, frame: np.ndarray) -> Details: ...


class DetectorWithBackbone(ABC):
    """A detector so slow that a small one is worth learning from it, on its own early layers."""

    @abstractmethod
    def feature_maps(self, image: np.ndarray) -> tuple[np.ndarray, ...]:
        """Two of (channel, row, column), with a cell for every 8 pixels and for every 16."""


class RowEmbedder(ABC):
    """A re-identification model: from crops of any size to unit rows of this length."""

    length: int

    @abstractmethod
    def __call__(self, crops: Sequence[np.ndarray] | np.ndarray) -> np.ndarray: ...


# From crops (n, height, width, 3) to patch tokens (n, layer, patch, channel).
TokenEmbedder = Callable[[np.ndarray], np.ndarray]
Embedder = TokenEmbedder | RowEmbedder
