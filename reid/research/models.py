"""The models that an experiment can compare."""

from collections.abc import Callable, Sequence

import numpy as np

from reid import appearance
from reid.models import has_cuda, store
from reid.research.samples import Form, Sample
from reid.research.sets import read_picture
from reid.scan import DEFAULT_EMBEDDER

BATCH = 32


class DefaultModel:
    """Deskround's own features: stripes of the embedder's middle layers, and of colour."""

    name = "default"
    form = Form.PLAIN

    def __init__(self) -> None:
        source = store.find("DESKROUND_EMBEDDER", DEFAULT_EMBEDDER)
        self._embedder: appearance.Embedder
        if has_cuda():
            from reid.models.pytorch import TorchEmbedder

            self._embedder = TorchEmbedder(source, "cuda")
        else:
            from reid.models.cpu import OpenVinoEmbedder

            self._embedder = OpenVinoEmbedder(source, appearance.CROP_HEIGHT, appearance.CROP_WIDTH)

    def embed(self, samples: Sequence[Sample]) -> np.ndarray:
        return _in_batches(samples, self._describe) if samples else np.empty((0, appearance.LENGTH))

    def _describe(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        # Side by side in one picture, they are described just as the boxes of a frame are.
        heights, widths = np.array([crop.shape[:2] for crop in crops]).T
        strip = np.hstack([np.pad(crop, ((0, heights.max() - len(crop)), (0, 0), (0, 0))) for crop in crops])
        boxes = np.column_stack([np.cumsum(widths) - widths, np.zeros(len(crops)), widths, heights])
        return appearance.describe(strip, boxes, self._embedder)


def _in_batches(samples: Sequence[Sample], describe: Callable[[list[np.ndarray]], np.ndarray]) -> np.ndarray:
    batches = (samples[start : start + BATCH] for start in range(0, len(samples), BATCH))
    rows = [describe([read_picture(sample.picture) for sample in batch]) for batch in batches]
    return appearance.unit(np.vstack(rows)).astype(np.float32)
