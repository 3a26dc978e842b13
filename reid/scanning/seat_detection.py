"""A small detector for the seated people of one video: a dense head (as in FCOS) on DETR's frozen backbone.

It also holds the video's usual frame, so that a scan can start anywhere with no search of the whole picture.
"""

from dataclasses import dataclass, fields

import cv2
import numpy as np
from scipy.special import expit

from reid.geometry.boxes import from_corners, iou
from reid.models.interfaces import MIN_SCORE, DetectorWithBackbone
from reid.packing import pack, unpack
from reid.scanning.seat_head import EDGES, HEAT, SCORE, activations
from reid.scanning.thresholds import SCANNING
from reid.scanning.tiled_detection import Detection

FORMAT = 1
# Pixels of the input: between two cells, and the unit of a cell's distances to its box's edges.
STRIDE, REACH = 8, 32
OUTWARD = np.array([-1, -1, 1, 1], np.float32)


def input_size(width: int, height: int) -> tuple[int, int]:
    scale, step = (SCANNING.seat_input_pixels / (width * height)) ** 0.5, 2 * STRIDE
    return step * max(round(width * scale / step), 1), step * max(round(height * scale / step), 1)


def shrunk(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # Halving is many times quicker than one large step, and as smooth.
    while frame.shape[1] >= 2 * size[0]:
        frame = cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(frame, size)


def cell_centres(size: tuple[int, int]) -> np.ndarray:
    """Rows of x, y, x, y, to go with a box's corners."""
    ys, xs = (np.mgrid[: size[1] // STRIDE, : size[0] // STRIDE].reshape(2, -1) + 0.5) * STRIDE
    return np.column_stack([xs, ys, xs, ys])


def cell_features(maps: tuple[np.ndarray, ...], fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """A row for each cell. Each projection's last row is its offset."""
    near, far = (
        (each.reshape(len(each), -1).T @ weights[:-1] + weights[-1]).reshape(*each.shape[1:], -1)
        for each, weights in zip(maps, (fine, coarse), strict=True)
    )
    return np.dstack([near, cv2.resize(far, near.shape[1::-1])]).reshape(near[..., 0].size, -1)


@dataclass(frozen=True, eq=False)
class SeatDetector:
    """It is learned from pictures of children, and holds one, so it must not outlast the scan."""

    usual_frame: np.ndarray  # a thumbnail: each pixel's median over the video
    restless: np.ndarray  # its pixels that often change with nobody there: legs under a desk, a screen
    fine: np.ndarray
    coarse: np.ndarray
    first: np.ndarray
    second: np.ndarray
    last: np.ndarray

    def knows_light_of(self, frame: np.ndarray) -> bool:
        now, usual = (each[::8, ::8].mean(axis=(0, 1)) + 1 for each in (frame, self.usual_frame))
        return bool(np.abs(np.log(now / usual)).max() < np.log(SCANNING.max_light_ratio))

    def detect(self, detector: DetectorWithBackbone, frame: np.ndarray) -> list[Detection]:
        size = input_size(*frame.shape[1::-1])
        features = cell_features(detector.feature_maps(shrunk(frame, size)), self.fine, self.coarse)
        outputs = activations(features, [self.first, self.second, self.last])[-1]
        heat = expit(outputs[:, HEAT]).reshape(-1, size[0] // STRIDE)
        is_peak = (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8))).ravel()
        cells = np.flatnonzero(heat > SCANNING.seat_heat / 2)
        edges = cell_centres(size)[cells] + REACH * OUTWARD * np.exp(outputs[cells, EDGES].clip(max=4))
        boxes = from_corners(
            edges.clip(0, np.tile(size, 2)) * np.tile(np.divide(frame.shape[1::-1], size), 2)
        )
        heats = heat.ravel()[cells]
        kept = list(cv2.dnn.NMSBoxes(boxes.tolist(), heats * is_peak[cells], SCANNING.seat_heat, 0.45))
        # The cells around a peak vote on its box.
        votes = (iou(boxes[kept], boxes) > 0.6) * heats**3
        votes /= votes.sum(axis=1, keepdims=True)
        return [
            Detection(box, max(float(score), MIN_SCORE))
            for box, score in zip(votes @ boxes, votes @ expit(outputs[cells, SCORE]), strict=True)
            if box[2:].min() >= SCANNING.min_box_side
        ]

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def from_bytes(cls, data: bytes) -> "SeatDetector":
        return cls(**unpack(FORMAT, data))
