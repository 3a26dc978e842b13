"""The shared backbone as posture uses it: two late layers' patch tokens of a square crop."""

from collections.abc import Sequence

import numpy as np

from reid.models import store
from reid.models.interfaces import PATCH
from reid.models.loading import token_embedder
from reid.posture.crops import resized

GRID, LAYERS = 10, (8, 10)
BATCH = 16


class Backbone:
    def __init__(self, source: store.Source) -> None:
        self.digest, self.channels = source.digest, len(LAYERS) * source.config["hidden_size"]
        self._embedder = token_embedder(source, GRID * PATCH, GRID * PATCH, LAYERS)

    def tokens(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """(crop, patch, channel), with each layer's channels standardised and the layers side by side."""
        layers = self._embedder(np.stack([resized(crop, GRID * PATCH) for crop in crops]))
        layers -= layers.mean(axis=-1, keepdims=True)
        layers /= np.sqrt(np.vecdot(layers, layers) / layers.shape[-1])[..., None]
        return layers.transpose(0, 2, 1, 3).reshape(len(crops), GRID**2, -1)
