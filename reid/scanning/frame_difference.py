"""Frame differencing, on a thumbnail: where a frame differs from what the detector last saw."""

import cv2
import numpy as np

from reid.geometry.boxes import corners
from reid.scanning.thresholds import SCANNING

THUMBNAIL_PIXELS = 480 * 270


class FrameDifference:
    """Boxes given and returned are in the full frame's pixels."""

    def __init__(self, frame: np.ndarray) -> None:
        height, width = frame.shape[:2]
        self.scale = min((THUMBNAIL_PIXELS / (width * height)) ** 0.5, 1)
        self._size = max(round(width * self.scale), 1), max(round(height * self.scale), 1)
        self.current = self._thumbnail(frame)
        self._examined = self.current.copy()
        self.pending = self.latest = np.zeros(self.current.shape[:2], np.uint8)

    def advance(self, frame: np.ndarray) -> None:
        """Sets `latest`, the change since the previous frame, and `pending`, all that is unexamined."""
        previous, self.current = self.current, self._thumbnail(frame)
        self.latest = _differing(self.current, previous)
        self.pending = _differing(self.current, self._examined)

    def mark_examined(self, box: np.ndarray) -> None:
        area = self._area(box)
        self._examined[area] = self.current[area]

    def shares(self, mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The part of each box that is set in the mask."""
        return np.array([mask[self._area(box)].mean() for box in boxes])

    def without(self, mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        mask = mask.copy()
        for box in boxes:
            mask[self._area(box)] = 0
        return mask

    def patches(self, mask: np.ndarray, least_area: float) -> np.ndarray:
        """Boxes around the mask's connected patches that cover at least so many pixels."""
        joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        stats = cv2.connectedComponentsWithStats(joined)[2][1:]
        return stats[stats[:, cv2.CC_STAT_AREA] >= least_area * self.scale**2, :4] / self.scale

    def _area(self, box: np.ndarray) -> tuple[slice, slice]:
        left, top, right, bottom = (corners(box) * self.scale).clip(0).tolist()
        left, top = min(int(left), self._size[0] - 1), min(int(top), self._size[1] - 1)
        return slice(top, max(round(bottom), top + 1)), slice(left, max(round(right), left + 1))

    def _thumbnail(self, frame: np.ndarray) -> np.ndarray:
        return cv2.blur(cv2.resize(frame, self._size, interpolation=cv2.INTER_AREA), (2, 2))


def _differing(current: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    # A camera's exposure drifts, which moves every pixel and no person.
    gain = float(np.median((current[::8, ::8] + 1.0) / (earlier[::8, ::8] + 1.0)))
    red, green, blue = cv2.split(cv2.absdiff(current, cv2.convertScaleAbs(earlier, alpha=gain)))
    changed = (np.maximum(np.maximum(red, green), blue) > SCANNING.changed_levels).astype(np.uint8)
    return cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
