"""The models that an experiment can compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from reid.arrays import unit
from reid.errors import ModelError
from reid.models.conventions import WEIGHTS
from reid.models.loading import load_embedder
from reid.research.provenance import Seen, read_seen
from reid.research.samples import Form, Sample, SampleModel
from reid.research.sets import read_picture
from reid.scanning import appearance

BATCH = 32


class DefaultModel:
    """Deskround's own embeddings: the embedder that the settings name, and stripes of colour."""

    form = Form.PLAIN

    def __init__(self) -> None:
        self._embedder, source = load_embedder()
        self.name = f"default ({source})"

    def embed(self, samples: Sequence[Sample]) -> np.ndarray:
        return _in_batches(self._embed_crops, appearance.LENGTH, samples)

    def _embed_crops(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        # Side by side in one image, they are embedded just as the boxes of a frame are.
        heights, widths = np.array([crop.shape[:2] for crop in crops]).T
        strip = np.hstack([np.pad(crop, ((0, heights.max() - len(crop)), (0, 0), (0, 0))) for crop in crops])
        boxes = np.column_stack([np.cumsum(widths) - widths, np.zeros(len(crops)), widths, heights])
        return appearance.embed(strip, boxes, self._embedder)


@dataclass
class LoadedModel:
    """A model from a file, with its record of who trained it, or None if it was trained elsewhere."""

    name: str
    form: Form
    seen: Seen | None
    _embed: Callable[[Sequence[Sample]], np.ndarray]

    def embed(self, samples: Sequence[Sample]) -> np.ndarray:
        return self._embed(samples)


def load_model(spec: str | Path) -> SampleModel:
    """“default”, “imagenet”, a trained model's folder, an AGW checkpoint, or a folder with an ONNX model."""
    if spec == "default":
        return DefaultModel()
    path = None if spec == "imagenet" else Path(spec)
    if path and not path.exists():
        raise ModelError(
            f"{spec}: there is no such model. Give default, imagenet, a model's folder or a checkpoint."
        )
    seen = read_seen(path) if path else None
    if path and path.suffix.lower() == ".onnx" and path.is_file():
        raise ModelError(f"{spec}: give the folder that holds this ONNX model.")
    if path and path.is_dir() and not (path / WEIGHTS).exists():
        from reid.models.onnx_embedder import OnnxEmbedder

        embedder = OnnxEmbedder(path)
        return LoadedModel(embedder.name, Form.PLAIN, seen, partial(_in_batches, embedder, embedder.length))
    from reid.research.agw.files import load_agw

    model = load_agw(path)
    return (
        LoadedModel(f"{path.resolve().name} ({model.name})", model.form, seen, model.embed) if path else model
    )


def _in_batches(
    embed: Callable[[list[np.ndarray]], np.ndarray], length: int, samples: Sequence[Sample]
) -> np.ndarray:
    embeddings = np.empty((len(samples), length), np.float32)
    for start in range(0, len(samples), BATCH):
        crops = [read_picture(sample.picture) for sample in samples[start : start + BATCH]]
        embeddings[start : start + BATCH] = unit(embed(crops))
    return embeddings
