"""The posture model in use: Deskround's own, or the paper's where DESKROUND_POSTURE_MODEL names a file."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from reid.appearance import Embedder, unit
from reid.models import has_cuda, store
from reid.posture.classifier import PoseClassifier
from reid.posture.crops import resized
from reid.scan import DEFAULT_EMBEDDER

COEFFICIENTS = Path(__file__).with_name("coefficients.npz")
SIDE, LAYERS, BATCH = 112, (12,), 32


@dataclass(frozen=True)
class PostureModel:
    name: str  # changes whenever features change their meaning
    classifier: PoseClassifier
    _describe: Callable[[Sequence[np.ndarray]], np.ndarray]

    def describe(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """A row of features for each of `square_crop`'s crops."""
        features = np.empty((len(crops), len(self.classifier.weights)), np.float32)
        for start in range(0, len(crops), BATCH):
            features[start : start + BATCH] = self._describe(crops[start : start + BATCH])
        return features


@lru_cache(maxsize=1)
def load_posture_model() -> PostureModel:
    if path := os.environ.get("DESKROUND_POSTURE_MODEL"):
        from reid.posture.paper.files import load_paper_model

        paper = load_paper_model(Path(path).expanduser())
        return PostureModel(paper.name, PoseClassifier.identity(), paper.log_probabilities)
    backbone = load_backbone(store.named(DEFAULT_EMBEDDER, "DESKROUND_EMBEDDER"))
    data = COEFFICIENTS.read_bytes()
    name = f"deskround-{hashlib.sha256(data).hexdigest()[:12]}"
    return PostureModel(name, PoseClassifier.from_bytes(data), lambda crops: pooled(backbone, crops))


def pooled(backbone: Embedder, crops: Sequence[np.ndarray]) -> np.ndarray:
    tokens = unit(backbone(np.stack([resized(crop, SIDE) for crop in crops])))
    return 10 * tokens.reshape(len(crops), 2, 4, 8, -1)[:, :, :, 1:-1].mean(axis=(2, 3)).reshape(
        len(crops), -1
    )


def load_backbone(source: store.Source) -> Embedder:
    if has_cuda():
        from reid.models.pytorch import TorchEmbedder

        return TorchEmbedder(source, "cuda", LAYERS)
    from reid.models.cpu import OpenVinoEmbedder

    return OpenVinoEmbedder(source, SIDE, SIDE, LAYERS)
