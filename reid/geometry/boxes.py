"""Bounding-box geometry (IoU and the like), for rows of left, top, width, height."""

import numpy as np


def centres(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., :2] + boxes[..., 2:] / 2


def corners(boxes: np.ndarray) -> np.ndarray:
    """Rows of left, top, right, bottom."""
    return np.concatenate([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], axis=-1)


def areas(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2] * boxes[..., 3]


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The area that each of `first` shares with each of `second`."""
    a, b = corners(first)[:, None], corners(second)[None]
    sides = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0)
    return sides[..., 0] * sides[..., 1]


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = intersections(first, second)
    return shared / (areas(first)[:, None] + areas(second)[None] - shared)


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row with row."""
    a, b = corners(first), corners(second)
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(axis=1)
    return shared / (areas(first) + areas(second) - shared)


def covered(boxes: np.ndarray) -> np.ndarray:
    """For each box of one frame, the share of it that each other box overlaps."""
    shared = intersections(boxes, boxes)
    np.fill_diagonal(shared, 0)
    return shared / areas(boxes)[:, None]


def from_corners(edges: np.ndarray) -> np.ndarray:
    return np.concatenate([edges[..., :2], edges[..., 2:] - edges[..., :2]], axis=-1)


def grown(boxes: np.ndarray, share: float) -> np.ndarray:
    """With a margin on every side, as a share of the box's own width and height."""
    sizes = boxes[..., 2:]
    return np.concatenate([boxes[..., :2] - share * sizes, (1 + 2 * share) * sizes], axis=-1)


def anchors(boxes: np.ndarray) -> np.ndarray:
    """About the shoulders. A box's lower edge jumps whenever a desk or a neighbour hides the legs."""
    return boxes[..., :2] + boxes[..., 2:] * [0.5, 0.15]


def sizes(boxes: np.ndarray) -> np.ndarray:
    """The "box size" that distances are measured in: the height, unless a desk has cut the box short."""
    return np.maximum(boxes[..., 3], 1.5 * boxes[..., 2])
