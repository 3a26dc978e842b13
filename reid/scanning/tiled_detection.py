"""Tiled person detection (as in SAHI) with non-maximum suppression, for crowds and small people."""

import itertools
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from reid.geometry.boxes import areas, centres, corners, from_corners, grown, intersections, iou
from reid.models.interfaces import MIN_SCORE, Detector
from reid.scanning.thresholds import SCANNING

NO_BOXES = np.empty((0, 4))


@dataclass
class Detection:
    """A box, carried from frame to frame for as long as its pixels stay much the same."""

    box: np.ndarray
    score: float
    is_truncated: bool = False  # it reaches past the edge of the window that it was found in
    is_settled: bool = False
    embedding_row: int | None = None


def detection_scale(width: int, height: int) -> float:
    return math.sqrt(
        min(max(width * height, SCANNING.min_input_pixels), SCANNING.max_input_pixels) / (width * height)
    )


def boxes_of(detections: list[Detection]) -> np.ndarray:
    return np.array([each.box for each in detections]).reshape(-1, 4)


def detect(
    detector: Detector, frame: np.ndarray, windows: np.ndarray | None = None, expected: np.ndarray = NO_BOXES
) -> list[Detection]:
    """The detections, with the truncated ones last.

    Of two boxes on one person, the one that fits an `expected` box is kept.
    """
    height, width = frame.shape[:2]
    is_whole = windows is None
    windows = np.array([[0, 0, width, height]], float) if windows is None else windows
    scale = detection_scale(width, height)
    by_window = _detect_in_windows(detector, frame, windows, scale, SCANNING.max_tile_depth)
    found = list(itertools.chain(*by_window))
    kept = _nms([detection for detection in found if not detection.is_truncated], expected)
    if is_whole and len(kept) >= SCANNING.crowd:
        kept += _overlooked(detector, frame, scale, boxes_of(kept))
    return kept + [detection for detection in found if detection.is_truncated]


def is_suppressed(detection: Detection, others: list[Detection]) -> bool:
    """Whether a box is a duplicate of one of `others`, or lies on only a part or a group of them."""
    box, boxes = detection.box[None], boxes_of(others)
    nested = intersections(box, boxes)[0] / np.minimum(areas(box), areas(boxes))
    # A standing box often holds a whole pupil behind it. A seated one's holds only someone far off.
    larger = np.where((areas(boxes) > areas(box))[:, None], boxes, box)
    is_part = (larger[:, 3] < 1.7 * larger[:, 2]) & (
        np.minimum(areas(box), areas(boxes)) > 0.2 * areas(larger)
    )
    is_nested = (nested > SCANNING.nms_containment) & (is_part | (detection.score < SCANNING.nested_score))
    return bool((iou(box, boxes) > SCANNING.nms_iou).any() or is_nested.any())


def _detect_in_windows(
    detector: Detector, frame: np.ndarray, windows: np.ndarray, scale: float, depth: int
) -> list[list[Detection]]:
    bounds = np.rint(corners(windows)).astype(int)
    answers = detector([frame[top:bottom, left:right] for left, top, right, bottom in bounds], scale)
    found = []
    for window, edges, (boxes, scores) in zip(windows, bounds, answers, strict=True):
        detections = _in_frame_pixels(boxes, scores, edges, frame.shape[1::-1])
        whole = _nms([detection for detection in detections if not detection.is_truncated])
        is_first = depth == SCANNING.max_tile_depth
        sure = boxes_of([detection for detection in whole if detection.score > 0.6])
        is_crowd = len(whole) >= (SCANNING.crowd if is_first else 1.5 * SCANNING.crowd)
        if depth and (is_crowd or (is_first and _are_small(sure, scale))):
            from_tiles, tiles = _detect_in_tiles(detector, frame, window, boxes_of(whole), scale, depth)
            detections = from_tiles + [
                detection for detection in detections if _adds_to(from_tiles, detection, tiles)
            ]
        found.append(detections)
    return found


def _detect_in_tiles(
    detector: Detector, frame: np.ndarray, window: np.ndarray, boxes: np.ndarray, scale: float, depth: int
) -> tuple[list[Detection], np.ndarray]:
    """The detections in tiles around `boxes`, and those tiles."""
    tiles, cores = _tiles(window, boxes)
    by_window = _detect_in_windows(
        detector, frame, tiles, scale * SCANNING.tile_zoom if _are_small(boxes, scale) else scale, depth - 1
    )
    from_tiles = [
        detection
        for in_tile, core in zip(by_window, cores, strict=True)
        for detection in in_tile
        if not detection.is_truncated and _is_within(centres(detection.box), core)
    ]
    return from_tiles, tiles


def _overlooked(detector: Detector, frame: np.ndarray, scale: float, found: np.ndarray) -> list[Detection]:
    """Large people who show only in a small, blurred frame.

    Close to the camera, the pattern of someone's clothes can hide their outline from the detector.
    """
    scale *= SCANNING.coarse_scale
    small = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), SCANNING.coarse_blur)
    height, width = small.shape[:2]
    # Two halves that overlap, since the whole is still a crowd.
    halves = np.rint([[0, 0, 0.58 * width, height], [0.42 * width, 0, width, height]]).astype(int)
    answers = detector([small[:, left:right] for left, _, right, _ in halves], 1)
    detections = [
        replace(detection, box=detection.box * np.tile(np.divide(frame.shape[1::-1], (width, height)), 2))
        for half, (boxes, scores) in zip(halves, answers, strict=True)
        for detection in _in_frame_pixels(boxes, scores, half, (width, height))
        if not detection.is_truncated
    ]
    return [
        detection
        for detection in _nms(detections)
        if areas(detection.box) > np.median(areas(found))
        and intersections(detection.box[None], found).sum() < SCANNING.coarse_overlap * areas(detection.box)
    ]


def _are_small(boxes: np.ndarray, scale: float) -> bool:
    return bool(len(boxes) and scale < 1 and np.median(boxes[:, 3]) * scale < SCANNING.small_height)


def _is_within(point: np.ndarray, edges: np.ndarray) -> bool:
    return bool((edges[:2] <= point).all() and (point < edges[2:]).all())


def _adds_to(from_tiles: list[Detection], detection: Detection, tiles: np.ndarray) -> bool:
    """A box from the whole window counts where the tiles found nobody, or no tile could hold it."""
    box, area = detection.box[None], areas(detection.box)
    is_too_large = intersections(grown(box, 0.05), tiles).max() < 1.1 * area and detection.score > 0.9
    return bool(
        detection.is_truncated or is_too_large or intersections(box, boxes_of(from_tiles)).sum() < 0.4 * area
    )


def _in_frame_pixels(
    boxes: np.ndarray, scores: np.ndarray, bounds: np.ndarray, size: tuple[int, ...]
) -> list[Detection]:
    low, high = np.tile(bounds[:2], 2), np.tile(bounds[2:], 2)
    edges = (corners(boxes) + low).clip(low, high)
    cut = (
        (np.abs(edges - bounds) < SCANNING.truncation_margin * (high - low)) & (bounds != [0, 0, *size])
    ).any(axis=1)
    boxes = from_corners(edges)
    usable = np.flatnonzero((scores >= MIN_SCORE) & (boxes[:, 2:] >= SCANNING.min_box_side).all(axis=1))
    return [Detection(boxes[index], float(scores[index]), bool(cut[index])) for index in usable]


def _tiles(window: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Halves or quarters that part the people evenly and overlap by enough to hold anyone whole.

    Also gives each tile's core, as corners. A tile reports only the people whose centre is in its core.
    """
    start, end = window[:2], window[:2] + window[2:]
    middle = np.median(boxes[:, :2] + boxes[:, 2:] / 2, axis=0)
    middle = middle.clip(start + 0.3 * window[2:], end - 0.3 * window[2:])
    reach = np.minimum(0.6 * np.percentile(boxes[:, 2:], 80, axis=0) + 0.02 * window[2:], 0.2 * window[2:])
    spans = [[(start[axis], middle[axis]), (middle[axis], end[axis])] for axis in (0, 1)]
    if SCANNING.crowd <= len(boxes) < 1.5 * SCANNING.crowd:
        shorter = int(window[2:].argmin())
        spans[shorter] = [(start[shorter], end[shorter])]
    parts = np.array([(x[0], y[0], x[1], y[1]) for x, y in itertools.product(*spans)])
    margin = np.append(-reach, reach)
    return from_corners((parts + margin).clip(np.tile(start, 2), np.tile(end, 2))), parts + 0.25 * margin


def _nms(detections: list[Detection], expected: np.ndarray = NO_BOXES) -> list[Detection]:
    kept: list[Detection] = []
    fits = iou(boxes_of(detections), expected).max(axis=1, initial=0)
    for index in np.argsort(
        [-detection.score for detection in detections] - SCANNING.continuity_bonus * fits
    ):
        detection = detections[index]
        if not is_suppressed(detection, kept):
            kept.append(detection)
    return kept
