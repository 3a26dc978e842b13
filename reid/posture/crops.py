"""The square crop of one person that posture is read from, and that a teacher labels."""

import cv2
import numpy as np

from reid.posture.thresholds import POSTURE

SIDE = 224
_MARGIN = 1.15
# A detector's box may take in the legs under a desk, and often leaves out a raised hand.
_TALLEST, _HEADROOM = 1.35, 0.1
_PADDING = (124, 116, 104)


def square_crop(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """RGB bytes, SIDE by SIDE. The box is left, top, width, height, and may reach past the frame."""
    left, top, width, height = np.asarray(box, float)
    side = max(round(_MARGIN * np.clip(height, width, _TALLEST * width)), 1)
    x, y = round(left + (width - side) / 2), round(top - _HEADROOM * side)
    square = np.full((side, side, 3), _PADDING, np.uint8)
    part = frame[max(y, 0) : max(y + side, 0), max(x, 0) : max(x + side, 0)]
    square[max(-y, 0) :, max(-x, 0) :][: part.shape[0], : part.shape[1]] = part
    return resized(square, SIDE)


def resized(crop: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(
        crop, (side, side), interpolation=cv2.INTER_AREA if len(crop) > side else cv2.INTER_CUBIC
    )


def is_readable(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:].max(axis=-1) >= POSTURE.min_box_side
