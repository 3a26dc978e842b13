"""Part-based appearance embeddings: horizontal stripes of DINOv2's middle layers, and of colour.

A re-identification model's output can stand in for DINOv2's part. The length is the same either way.
"""

from functools import cache

import cv2
import numpy as np

from reid.arrays import unit
from reid.geometry.boxes import corners
from reid.models.interfaces import COLUMNS, CROP_HEIGHT, CROP_WIDTH, PATCH, ROWS, Embedder, RowEmbedder

PROJECTED = 1024
COLOUR_WEIGHT = 0.5
# Lab colours: lightness by green-red by blue-yellow. Clothes are mostly dull, so the steps are small.
_PALETTE = np.array(
    [(light, a, b) for light in (15, 60, 125, 210) for a in (-14, 0, 18) for b in (-16, 0, 18)], np.float32
)
_PALETTE_SPREAD = np.array([30, 8, 8], np.float32)
LENGTH = PROJECTED + ROWS * len(_PALETTE)


def embed(frame: np.ndarray, boxes: np.ndarray, embedder: Embedder) -> np.ndarray:
    """A row of `LENGTH` numbers for each box."""
    if not len(boxes):
        return np.empty((0, LENGTH), np.float32)
    crops = np.stack([_resized(frame, box) for box in boxes])
    if isinstance(embedder, RowEmbedder):
        texture = _fitted(embedder([crop(frame, box) for box in boxes]))
    else:
        texture = _texture(embedder(crops))
    return np.hstack([texture, COLOUR_WEIGHT * _colour(crops)])


def crop(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = np.rint(corners(box)).astype(int).clip(0)
    return frame[top:bottom, left:right]


def _resized(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    shrinking = box[3] > CROP_HEIGHT
    return cv2.resize(
        crop(frame, box),
        (CROP_WIDTH, CROP_HEIGHT),
        interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC,
    )


def _texture(tokens: np.ndarray) -> np.ndarray:
    count, layers, _, channels = tokens.shape
    # The outer columns are mostly background.
    grid = unit(tokens).reshape(count, layers, ROWS, COLUMNS, channels)[..., 1:-1, :]
    stripes = unit(grid.mean(axis=3)).reshape(count, -1)
    return unit(stripes @ _projection(stripes.shape[1]))


def _fitted(rows: np.ndarray) -> np.ndarray:
    length = rows.shape[1]
    if length > PROJECTED:
        return unit(rows @ _projection(length))
    return np.pad(rows, ((0, 0), (0, PROJECTED - length)))


@cache
def _projection(length: int) -> np.ndarray:
    """A fixed random projection, which keeps distances in a fraction of the storage."""
    # NumPy promises never to change RandomState's numbers, so stored embeddings stay comparable.
    return np.random.RandomState(0).standard_normal((length, PROJECTED)).astype(np.float32)


def _colour(crops: np.ndarray) -> np.ndarray:
    middle = crops[:, ::2, PATCH:-PATCH:2]
    lab = cv2.cvtColor(middle.reshape(1, -1, 3), cv2.COLOR_RGB2LAB)[0] - np.array([0, 128, 128], np.float32)
    pixels, palette = lab / _PALETTE_SPREAD, _PALETTE / _PALETTE_SPREAD
    closeness = pixels @ palette.T - (palette**2).sum(axis=1) / 2
    shares = np.exp(closeness - closeness.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    histograms = shares.reshape(len(crops), ROWS, -1, len(palette)).mean(axis=2)
    return unit(np.sqrt(histograms).reshape(len(crops), -1))
