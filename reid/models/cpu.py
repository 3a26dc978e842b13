"""The converted models in OpenVINO. Once they are cached, PyTorch is never imported."""

import queue
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import cv2
import numpy as np
import openvino
import openvino.opset13
from scipy.special import expit

from reid.errors import ModelError
from reid.lanes import LANES
from reid.models import memory
from reid.models.interfaces import LAYERS, DetectorWithBackbone
from reid.models.store import Source, converted

# Raise this when a conversion changes, so that cached models are made again.
RECIPE = 2
SIDE_STEP, BATCH = 64, 6


class Compiled:
    """A model that all the lanes can run at once, each on its share of the cores."""

    def __init__(self, graph: openvino.Model) -> None:
        # Pinned threads would crowd several workers onto the same cores.
        settings = {"ENABLE_CPU_PINNING": False, "NUM_STREAMS": str(LANES)}
        self._model = openvino.Core().compile_model(graph, "CPU", settings)
        self._idle = queue.LifoQueue[Any]()
        for _ in range(LANES):
            self._idle.put(self._model.create_infer_request())
        memory.holders.add(self)

    def __call__(self, inputs: np.ndarray) -> tuple[np.ndarray, ...]:
        request = self._idle.get()
        try:
            return request.infer(inputs, share_inputs=True).to_tuple()
        finally:
            self._idle.put(request)

    def release_memory(self) -> None:
        requests = [self._idle.get() for _ in range(LANES)]
        self._model.release_memory()
        for request in requests:
            self._idle.put(request)


def _run_once_alone() -> None:
    """OpenVINO's bindings fill their tables at their first use, and deadlock if two threads make it."""
    pixels = openvino.opset13.parameter([1], np.uint8)
    Compiled(openvino.Model([openvino.opset13.convert(pixels, np.float32)], [pixels]))(np.zeros(1, np.uint8))


_run_once_alone()


def _converted(source: Source, kind: str, build: Callable[[ModuleType], openvino.Model]) -> openvino.Model:
    def save(folder: Path) -> None:
        from reid.models import convert

        model = build(convert)
        try:
            openvino.save_model(model, folder / "model.xml", compress_to_fp16=False)
        except RuntimeError as error:
            raise OSError(0, "the disk is full or cannot be written") from error

    release = openvino.__version__.partition("-")[0]
    folder = converted(f"{kind}-{source.digest}-{RECIPE}-{release}", save)
    try:
        return openvino.Core().read_model(folder / "model.xml")
    except RuntimeError as error:
        raise ModelError(
            f"The converted copy of {source.name} could not be loaded. Delete the folder {folder} and "
            "try again."
        ) from error


class OpenVinoDetector(DetectorWithBackbone):
    """DETR on a frame or a part of one, at the scale asked for."""

    is_cheaper_on_windows = True
    runtime = "OpenVINO int8"

    def __init__(self, source: Source) -> None:
        self._graph = _converted(source, "detector", lambda convert: convert.detector(source))
        self.model, self._backbones = Compiled(self._graph), dict[tuple[int, ...], Compiled]()
        self._lock = threading.Lock()

    def feature_maps(self, image: np.ndarray) -> tuple[np.ndarray, ...]:
        with self._lock:
            if image.shape not in self._backbones:
                self._backbones = {image.shape: Compiled(_backbone(self._graph, image.shape))}
            backbone = self._backbones[image.shape]
        return tuple(maps[0] for maps in backbone(image[None]))

    def __call__(self, images: list[np.ndarray], scale: float) -> list[tuple[np.ndarray, np.ndarray]]:
        return [self._detect(image, scale) for image in images]

    def _detect(self, image: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
        height, width = image.shape[:2]
        # A new shape costs as much as a small window, so sides come in coarse steps.
        size = [SIDE_STEP * max(round(side * scale / SIDE_STEP), 1) for side in (width, height)]
        resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 0.6 else cv2.INTER_LINEAR)
        scores, boxes = self.model(resized[None])
        boxes = expit(boxes) * [width, height, width, height]
        boxes[:, :2] -= boxes[:, 2:] / 2
        return boxes, scores


def _backbone(detector: openvino.Model, shape: tuple[int, ...]) -> openvino.Model:
    """The graph up to the ends of the ResNet's stages at strides 8 and 16: their last, widest outputs."""
    graph = detector.clone()
    graph.reshape([1, *shape])
    outputs = [node.output(0) for node in graph.get_ordered_ops() if node.get_type_name() == "Relu"][::-1]
    maps = [each for each in outputs if len(each.partial_shape) == 4]
    ends = [
        max((each for each in maps if each.shape[2] == shape[0] // stride), key=lambda each: each.shape[1])
        for stride in (8, 16)
    ]
    return openvino.Model(ends, graph.get_parameters())


class OpenVinoEmbedder:
    def __init__(self, source: Source, height: int, width: int, layers: tuple[int, ...] = LAYERS) -> None:
        kind = f"embedder-{height}x{width}" + ("" if layers == LAYERS else "-" + ".".join(map(str, layers)))
        self.model = Compiled(
            _converted(source, kind, lambda convert: convert.embedder(source, height, width, layers))
        )

    def __call__(self, crops: np.ndarray) -> np.ndarray:
        # It keeps memory for each size of batch that it has seen.
        return np.vstack([self.model(crops[at : at + BATCH])[0] for at in range(0, len(crops), BATCH)])
