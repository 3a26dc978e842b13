"""Frame differencing, on a thumbnail: where a frame differs from what the detector last saw."""

import cv2
import numpy as np

from reid.geometry.boxes import corners
from reid.scanning.thresholds import SCANNING

THUMBNAIL_PIXELS = 480 * 270


def thumbnail(frame: np.ndarray) -> np.ndarray:
    height, width = frame.shape[:2]
    scale = _scale_of(frame)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return cv2.blur(cv2.resize(frame, size, interpolation=cv2.INTER_AREA), (2, 2))


class FrameDifference:
    """Boxes given and returned are in the full frame's pixels."""

    def __init__(self, frame: np.ndarray, examined: np.ndarray | None = None) -> None:
        """`examined` is a thumbnail of what is known already."""
        self.scale, self.current = _scale_of(frame), thumbnail(frame)
        self._size = self.current.shape[1::-1]
        self._examined = (self.current if examined is None else examined).copy()
        self.pending = self.latest = np.zeros(self.current.shape[:2], np.uint8)

    def advance(self, frame: np.ndarray) -> None:
        """Sets `latest`, the change since the previous frame, and `pending`, all that is unexamined."""
        previous, self.current = self.current, thumbnail(frame)
        self.latest = differing(self.current, previous)
        self.pending = differing(self.current, self._examined)

    def until(self, later: np.ndarray) -> np.ndarray:
        """The change from the current frame to a later one."""
        return differing(thumbnail(later), self.current)

    def mark_examined(self, boxes: np.ndarray) -> None:
        for left, top, right, bottom in self._edges(boxes).tolist():
            self._examined[top:bottom, left:right] = self.current[top:bottom, left:right]

    def shares(self, mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """The part of each box that is set in the mask."""
        sums, (left, top, right, bottom) = cv2.integral(mask), self._edges(boxes).T
        inside = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        return inside / ((right - left) * (bottom - top))

    def without(self, mask: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        mask = mask.copy()
        for left, top, right, bottom in self._edges(boxes).tolist():
            mask[top:bottom, left:right] = 0
        return mask

    def patches(self, mask: np.ndarray, least_area: float) -> np.ndarray:
        """Boxes around the mask's connected patches that cover at least so many pixels."""
        joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        stats = cv2.connectedComponentsWithStats(joined)[2][1:]
        return stats[stats[:, cv2.CC_STAT_AREA] >= least_area * self.scale**2, :4] / self.scale

    def _edges(self, boxes: np.ndarray) -> np.ndarray:
        """Of at least one pixel of the thumbnail."""
        edges = corners(boxes) * self.scale
        starts = edges[:, :2].astype(int).clip(0, np.subtract(self._size, 1))
        return np.hstack([starts, np.rint(edges[:, 2:]).astype(int).clip(starts + 1, self._size)])


def _scale_of(frame: np.ndarray) -> float:
    return float(min((THUMBNAIL_PIXELS / (frame.shape[0] * frame.shape[1])) ** 0.5, 1))


def differing(current: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    # A camera's exposure drifts, which moves every pixel and no person.
    gain = float(np.median((current[::8, ::8] + 1.0) / (earlier[::8, ::8] + 1.0)))
    red, green, blue = cv2.split(cv2.absdiff(current, cv2.convertScaleAbs(earlier, alpha=gain)))
    changed = (np.maximum(np.maximum(red, green), blue) > SCANNING.changed_levels).astype(np.uint8)
    return cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
