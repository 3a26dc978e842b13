"""Describes boxes in a video, decoding only what it must, and skipping people who have not moved."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from reid.geometry.boxes import iou
from reid.posture.crops import is_readable, resized, square_crop
from reid.posture.model import PostureModel
from reid.scanning import detections
from reid.scanning.frame_difference import CHANGED_LEVELS
from reid.video.reading import frames_at

SAME_BOX = 0.8
# A nod changes little of a crop, so almost nothing may differ.
THUMBNAIL_SIDE, UNCHANGED_SHARE = 32, 0.005


@dataclass(frozen=True)
class _Described:
    row: int
    box: np.ndarray
    thumbnail: np.ndarray

    def is_unchanged_in(self, picture: np.ndarray) -> bool:
        difference = cv2.absdiff(self.thumbnail, resized(square_crop(picture, self.box), THUMBNAIL_SIDE))
        return bool((difference.max(axis=2) > CHANGED_LEVELS).mean() <= UNCHANGED_SHARE)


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
    """A row of features for each box, in order of time. A box too small to read gets zeros.

    `on_crop` gets each row that was described afresh. An exception from `on_progress` ends the reading.
    """
    features = np.zeros((len(times), len(model.classifier.weights)), np.float16)
    readable = np.flatnonzero(is_readable(boxes))
    frame_times, firsts = np.unique(times[readable], return_index=True)
    pictures = frames_at(path, frame_times.tolist(), detections.STEP_SECONDS, name=name)
    previous: list[_Described] = []
    # NumPy's idle threads spin, and would take the cores from the model.
    with threadpool_limits(1, "blas"):
        for picture, rows in zip(pictures, np.split(readable, firsts)[1:], strict=True):
            overlaps = iou(boxes[rows], np.array([each.box for each in previous]).reshape(-1, 4))
            current, crops = [], {}
            for row, overlap in zip(rows.tolist(), overlaps, strict=True):
                same = previous[overlap.argmax()] if overlap.max(initial=0) > SAME_BOX else None
                if same and same.is_unchanged_in(picture):
                    features[row] = features[same.row]
                else:
                    crops[row] = square_crop(picture, boxes[row])
                    same = _Described(row, boxes[row], resized(crops[row], THUMBNAIL_SIDE))
                current.append(same)
            features[list(crops)] = model.describe(list(crops.values()))
            for row, crop in crops.items():
                on_crop(row, crop)
            previous = current
            on_progress(float(times[rows[0]]))
    return features
