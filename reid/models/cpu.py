"""The converted models in OpenVINO. Once they are cached, PyTorch is never imported."""

from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np
import openvino
from scipy.special import expit

from reid.errors import ModelError
from reid.models.interfaces import LAYERS
from reid.models.store import Source, converted

# Raise this when a conversion changes, so that cached models are made again.
RECIPE = 2
SIDE_STEP = 64


def _compiled(
    source: Source, kind: str, build: Callable[[ModuleType], openvino.Model]
) -> openvino.CompiledModel:
    def save(folder: Path) -> None:
        from reid.models import convert

        model = build(convert)
        try:
            openvino.save_model(model, folder / "model.xml", compress_to_fp16=False)
        except RuntimeError as error:
            raise OSError(0, "the disk is full or cannot be written") from error

    release = openvino.__version__.partition("-")[0]
    folder = converted(f"{kind}-{source.digest}-{RECIPE}-{release}", save)
    # Pinned threads would crowd several workers onto the same cores.
    settings = {"ENABLE_CPU_PINNING": False}
    try:
        return openvino.Core().compile_model(folder / "model.xml", "CPU", settings)
    except RuntimeError as error:
        raise ModelError(
            f"The converted copy of {source.name} could not be loaded. Delete the folder {folder} and "
            "try again."
        ) from error


class OpenVinoDetector:
    """DETR on a frame or a part of one, at the scale asked for."""

    is_cheaper_on_windows = True
    runtime = "OpenVINO int8"

    def __init__(self, source: Source) -> None:
        self.model = _compiled(source, "detector", lambda convert: convert.detector(source))

    def __call__(self, images: list[np.ndarray], scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
        return [self._detect(image, scale) for image in images]

    def _detect(self, image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
        height, width = image.shape[:2]
        # A new shape costs as much as a small window, so sides come in coarse steps.
        size = [SIDE_STEP * max(round(side * scale / SIDE_STEP), 1) for side in (width, height)]
        resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
        scores, boxes = self.model(resized[None]).to_tuple()
        boxes = expit(boxes) * [width, height, width, height]
        boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes, scores


class OpenVinoEmbedder:
    def __init__(self, source: Source, height: int, width: int, layers: tuple[int, ...] = LAYERS) -> None:
        kind = f"embedder-{height}x{width}" + ("" if layers == LAYERS else "-" + ".".join(map(str, layers)))
        self.model = _compiled(source, kind, lambda convert: convert.embedder(source, height, width, layers))

    def __call__(self, crops: np.ndarray) -> np.ndarray:
        return self.model(crops)[0]
