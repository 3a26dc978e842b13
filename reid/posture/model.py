"""The posture model in use: Deskround's own, or the paper's where DESKROUND_POSTURE_MODEL names a file."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from reid.errors import ModelError
from reid.models import store
from reid.models.loading import DEFAULT_EMBEDDER, onnx_setting
from reid.posture.backbone import BATCH, Backbone
from reid.posture.classifier import PoseClassifier
from reid.posture.head import COEFFICIENTS, Head

EMBEDDER_SETTING = "DESKROUND_EMBEDDER"
# Raise this when crops or tokens change their meaning. New coefficients change the name by themselves.
METHOD = 1


@dataclass(frozen=True)
class PostureModel:
    name: str  # changes whenever features change their meaning
    classifier: PoseClassifier
    _extract: Callable[[Sequence[np.ndarray]], np.ndarray]

    def features(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """A row of features for each of `square_crop`'s crops."""
        features = np.empty((len(crops), len(self.classifier.weights)), np.float32)
        for start in range(0, len(crops), BATCH):
            features[start : start + BATCH] = self._extract(crops[start : start + BATCH])
        return features


@lru_cache(maxsize=1)
def load_posture_model() -> PostureModel:
    if path := os.environ.get("DESKROUND_POSTURE_MODEL"):
        from reid.posture.paper.files import load_paper_model

        paper = load_paper_model(Path(path).expanduser())
        return PostureModel(paper.name, PoseClassifier.identity(), paper.log_probabilities)
    head = Head.from_bytes(COEFFICIENTS.read_bytes())
    backbone = Backbone(_fitted_on(head))
    digest = hashlib.sha256(f"{METHOD} {backbone.digest}".encode() + head.pooling.weights.tobytes())
    return PostureModel(
        f"deskround-{digest.hexdigest()[:12]}",
        head.classifier,
        lambda crops: head.pooling(backbone.tokens(crops)),
    )


def _fitted_on(head: Head) -> store.Source:
    """The site's embedder if it is the backbone that the coefficients need, and otherwise that one."""
    if not onnx_setting():
        source = store.find(EMBEDDER_SETTING, DEFAULT_EMBEDDER)
        if source.digest == head.backbone_digest or source.name == DEFAULT_EMBEDDER:
            return source
    try:
        return store.named(DEFAULT_EMBEDDER, EMBEDDER_SETTING)
    except ModelError as error:
        raise ModelError(
            f"Posture needs {DEFAULT_EMBEDDER}, and {EMBEDDER_SETTING} names another model. {error} "
            "To go without posture, set DESKROUND_POSTURE to false."
        ) from error
