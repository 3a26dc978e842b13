"""Posture features for boxes in a video, decoding only what it must, and skipping whoever has not moved."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reid.geometry.boxes import iou
from reid.lanes import in_lanes
from reid.posture.crops import is_readable, resized, square_crop
from reid.posture.model import PostureModel
from reid.posture.thresholds import POSTURE
from reid.scanning.thresholds import SCANNING
from reid.video.reading import frames_at

THUMBNAIL_SIDE = 32
# Frames in a lane's piece of work, which starts by reading everyone.
RUN_FRAMES = 30


@dataclass(frozen=True)
class _LastCrop:
    row: int
    box: np.ndarray
    thumbnail: np.ndarray

    def is_unchanged_in(self, frame: np.ndarray) -> bool:
        difference = cv2.absdiff(self.thumbnail, resized(square_crop(frame, self.box), THUMBNAIL_SIDE))
        return bool((difference.max(axis=2) > SCANNING.changed_levels).mean() <= POSTURE.unchanged_share)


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

    `on_crop` gets each row whose features were not reused, from any thread.
    An exception from `on_progress` ends the reading.
    """
    features = np.zeros((len(times), len(model.classifier.weights)), np.float16)
    readable = np.flatnonzero(is_readable(boxes))
    frame_times, firsts = np.unique(times[readable], return_index=True)
    by_frame = np.split(readable, firsts)[1:]

    def read(run: np.ndarray, report: Callable[[float], None]) -> None:
        previous: list[_LastCrop] = []
        for number, frame in zip(run, frames_at(path, frame_times[run].tolist(), name=name), strict=True):
            rows = by_frame[number]
            overlaps = iou(boxes[rows], np.array([each.box for each in previous]).reshape(-1, 4))
            current, crops = [], {}
            for row, overlap in zip(rows.tolist(), overlaps, strict=True):
                same = previous[overlap.argmax()] if overlap.max(initial=0) > POSTURE.same_box_iou else None
                if same and same.is_unchanged_in(frame):
                    features[row] = features[same.row]
                else:
                    crops[row] = square_crop(frame, boxes[row])
                    same = _LastCrop(row, boxes[row], resized(crops[row], THUMBNAIL_SIDE))
                current.append(same)
            features[list(crops)] = model.features(list(crops.values()))
            for row, crop in crops.items():
                on_crop(row, crop)
            previous = current
            report(number - run[0] + 1)

    if count := len(frame_times):
        runs = [
            run for run in np.array_split(np.arange(count), 2 * math.ceil(count / RUN_FRAMES / 2)) if len(run)
        ]
        in_lanes(read, runs, lambda done: on_progress(float(frame_times[max(int(done) - 1, 0)])))
    return features
