"""Camera motion detection: ORB keypoints of the room itself, matched between two frames by RANSAC."""

from dataclasses import dataclass

import cv2
import numpy as np

from reid.geometry.boxes import corners, grown
from reid.geometry.thresholds import GEOMETRY
from reid.packing import pack, unpack

FORMAT = 1
# Burnt-in captions are full of keypoints and never move, so no part of the frame may have many.
CELLS, PER_CELL = 8, 8


@dataclass(frozen=True)
class Shift:
    is_moved: bool | None  # None where the frames do not tell
    transform: np.ndarray | None = None  # from the other frame's pixels to this one's


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Points and ORB descriptors away from people. No image can be made from them."""

    points: np.ndarray
    descriptors: np.ndarray
    frame_size: tuple[int, int]

    @classmethod
    def of(cls, thumbnail: np.ndarray, people: np.ndarray, frame_size: tuple[int, int]) -> "Landmarks":
        grey = cv2.createCLAHE(2, (4, 4)).apply(cv2.cvtColor(thumbnail, cv2.COLOR_RGB2GRAY))
        scale, mask = grey.shape[1] / frame_size[0], np.full(grey.shape, 255, np.uint8)
        for left, top, right, bottom in (corners(grown(people, 0.15)) * scale).clip(0).astype(int):
            mask[top:bottom, left:right] = 0
        orb = cv2.ORB.create(1500, nlevels=2, edgeThreshold=16, patchSize=21, fastThreshold=12)
        cells: dict[tuple[int, int], list[cv2.KeyPoint]] = {}
        for keypoint in sorted(orb.detect(grey, mask), key=lambda keypoint: -keypoint.response):
            x, y = keypoint.pt
            cells.setdefault((int(x * CELLS / grey.shape[1]), int(y * CELLS / grey.shape[0])), []).append(
                keypoint
            )
        kept, descriptors = orb.compute(grey, [each for cell in cells.values() for each in cell[:PER_CELL]])
        points = np.array([keypoint.pt for keypoint in kept], np.float32).reshape(-1, 2) / scale
        return cls(points, descriptors if len(kept) else np.empty((0, 32), np.uint8), frame_size)

    @property
    def is_clear(self) -> bool:
        return len(self.points) >= GEOMETRY.min_keypoints

    def shift_of(self, other: "Landmarks") -> Shift:
        if other.frame_size != self.frame_size:
            return Shift(is_moved=True)
        unmatched = Shift(is_moved=True if self.is_clear and other.is_clear else None)
        if min(len(self.points), len(other.points)) < GEOMETRY.min_matches:
            return unmatched
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(other.descriptors, self.descriptors)
        pairs = np.array([(each.queryIdx, each.trainIdx) for each in matches if each.distance < 64], int)
        if len(pairs) < GEOMETRY.min_matches:
            return unmatched
        theirs, ours = other.points[pairs[:, 0]], self.points[pairs[:, 1]]
        diagonal = float(np.hypot(*self.frame_size))
        steps = np.linalg.norm(ours - theirs, axis=1) / diagonal
        if (steps < GEOMETRY.inlier_shift).sum() >= max(0.6 * len(steps), GEOMETRY.min_matches):
            return Shift(False, np.eye(3))
        transform, agrees = cv2.findHomography(theirs, ours, cv2.RANSAC, GEOMETRY.inlier_shift * diagonal)
        if transform is None or agrees.sum() < GEOMETRY.min_matches:
            return unmatched
        return Shift(bool(np.percentile(steps[agrees[:, 0] > 0], 75) > GEOMETRY.moved_shift), transform)

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **vars(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Landmarks":
        arrays = unpack(FORMAT, data)
        width, height = arrays["frame_size"].tolist()
        return cls(arrays["points"], arrays["descriptors"], (width, height))
