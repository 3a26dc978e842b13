"""Any ONNX re-identification model in a folder, run by OpenVINO."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import openvino

from reid.arrays import unit
from reid.errors import ModelError
from reid.models.conventions import CARD
from reid.models.cpu import Compiled
from reid.models.interfaces import RowEmbedder
from reid.models.onnx_folder import (
    USUAL_SIZE,
    Unsuitable,
    normalisation,
    read_content,
    read_graph,
    read_settings,
)

BATCH = 8
LONGEST_SIDE, MOST_BATCH, MOST_FEATURES = 1024, 256, 8192


class OnnxEmbedder(RowEmbedder):
    """From RGB crops of any size to unit rows. `name` changes whenever the rows would."""

    def __init__(self, folder: Path) -> None:
        label = folder.resolve().name
        try:
            settings = read_settings(folder / CARD)
            content = read_content(folder)
            self._prepare(read_graph(content), settings)
        except Unsuitable as cause:
            raise ModelError(f"The model {label} could not be loaded: {cause}.") from cause
        except OSError as error:
            raise ModelError(f"The model {label} could not be read: {error.strerror}.") from error
        digest = hashlib.sha256(content)
        digest.update(repr((self._size, self._mean.tolist(), self._std.tolist(), self._is_bgr)).encode())
        self.name = f"{label}@{digest.hexdigest()[:12]}"

    def __call__(self, crops: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        batches = [self._run(crops[at : at + self._batch]) for at in range(0, len(crops), self._batch)]
        rows = np.vstack([np.empty((0, self.length), np.float32), *batches])
        if not np.isfinite(rows).all():
            raise ModelError(f"The model {self.name} gave features that are not numbers. Use another model.")
        return unit(rows)

    def _prepare(self, graph: openvino.Model, settings: dict[str, Any]) -> None:
        if len(graph.inputs) != 1 or len(graph.input().partial_shape) != 4:
            raise Unsuitable("it must take one input, a batch of pictures")
        batch, *rest = [side.get_length() if side.is_static else 0 for side in graph.input().partial_shape]
        self._is_channels_first = rest[2] != 3 or rest[0] == 3
        channels, *sides = rest if self._is_channels_first else np.roll(rest, 1).tolist()
        if channels not in (0, 3):
            raise Unsuitable(f"it takes {channels} channels, where a picture has 3")
        for (key, usual), side in zip(USUAL_SIZE.items(), sides, strict=True):
            if settings.setdefault(key, side or usual) != (side or settings[key]):
                raise Unsuitable(f"it takes a {key} of {side}, but its model.json says {settings[key]}")
        self._size = height, width = settings["height"], settings["width"]
        if max(self._size) > LONGEST_SIDE or batch > MOST_BATCH:
            raise Unsuitable(f"it takes more than {LONGEST_SIDE} pixels a side or {MOST_BATCH} crops at once")
        self._batch, self._is_batch_fixed = batch or BATCH, bool(batch)
        self._mean, self._std = normalisation(graph, settings)
        self._is_bgr = settings.get("channels") == "BGR"
        picture = [3, height, width] if self._is_channels_first else [height, width, 3]
        trials = list(np.random.default_rng(0).integers(256, size=(2, 8, 4, 3), dtype=np.uint8))
        try:
            graph.reshape([batch or -1, *picture])
            self._model = Compiled(graph)
            first, second = (self._run([trial])[0] for trial in trials)
        except RuntimeError as error:
            raise Unsuitable(f"it does not run on pictures {width} wide and {height} high") from error
        if not np.isfinite([first, second]).all() or np.array_equal(first, second):
            raise Unsuitable("its output does not tell one picture from another")
        self.length = len(first)

    def _run(self, crops: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
        pixels = np.zeros((self._batch if self._is_batch_fixed else len(crops), *self._size, 3), np.float32)
        for row, crop in enumerate(crops):
            method = cv2.INTER_AREA if len(crop) > self._size[0] else cv2.INTER_CUBIC
            pixels[row] = cv2.resize(crop, self._size[::-1], interpolation=method)
        pixels = ((pixels[..., ::-1] if self._is_bgr else pixels) - self._mean) / self._std
        outputs = self._model(pixels.transpose(0, 3, 1, 2) if self._is_channels_first else pixels)
        shape = outputs[0].shape
        is_rows = shape[:1] == (len(pixels),) and sum(side > 1 for side in shape[1:]) == 1
        if len(outputs) > 1 or not is_rows or max(shape[1:]) > MOST_FEATURES:
            raise Unsuitable(f"it must give one output, a row of 2 to {MOST_FEATURES} features for each crop")
        return outputs[0].reshape(len(pixels), -1)[: len(crops)].astype(np.float32)
