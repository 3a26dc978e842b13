"""Describes boxes in a video, decoding only what it must."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from reid.posture.crops import is_readable, square_crop
from reid.posture.model import PostureModel
from reid.video import frame_at


def read_video(
    path: str | Path,
    times: np.ndarray,
    boxes: np.ndarray,
    model: PostureModel,
    *,
    name: str = "The video",
    on_progress: Callable[[float], None] = lambda time: None,
    on_crop: Callable[[int, np.ndarray], None] = lambda row, crop: None,
) -> np.ndarray:
    """A row of features for each box. An exception from `on_progress` ends the reading."""
    features = np.zeros((len(times), len(model.classifier.weights)), np.float16)
    for time in np.unique(times).tolist():
        picture = frame_at(path, time, name=name)
        rows = np.flatnonzero((times == time) & is_readable(boxes))
        crops = [square_crop(picture, box) for box in boxes[rows]]
        features[rows] = model.describe(crops)
        for row, crop in zip(rows.tolist(), crops, strict=True):
            on_crop(row, crop)
        on_progress(time)
    return features
