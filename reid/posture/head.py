"""Attention pooling over a crop's patch tokens, and the classifier on top: the fitted posture model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from reid.packing import pack, unpack
from reid.posture.classifier import PoseClassifier

FORMAT = 1
COEFFICIENTS = Path(__file__).with_name("coefficients.npz")


@dataclass(frozen=True, eq=False)
class Pooling:
    """Each pool weighs the patches by what they show and where they lie, to follow a head or a hand."""

    weights: np.ndarray  # (channel, pools + values)
    biases: np.ndarray  # (pools + values,)
    places: np.ndarray  # (patch, pools)

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        pools = self.places.shape[1]
        mixed = tokens @ self.weights + self.biases
        shares = softmax(mixed[..., :pools] + self.places, axis=1)
        return (shares.transpose(0, 2, 1) @ mixed[..., pools:].clip(0)).reshape(len(tokens), -1)


@dataclass(frozen=True, eq=False)
class Head:
    pooling: Pooling
    classifier: PoseClassifier
    backbone_digest: str

    def to_bytes(self) -> bytes:
        classifier = np.frombuffer(self.classifier.to_bytes(), np.uint8)
        return pack(FORMAT, **vars(self.pooling), classifier=classifier, backbone=self.backbone_digest)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Head":
        arrays = unpack(FORMAT, data)
        classifier = PoseClassifier.from_bytes(arrays.pop("classifier").tobytes())
        digest = str(arrays.pop("backbone"))
        return cls(Pooling(**arrays), classifier, digest)
