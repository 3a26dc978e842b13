"""Distillation: DETR searches frames from all over a video, and a small head learns its seated people."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from reid.geometry.boxes import areas, centres, corners, from_corners, grown, iou
from reid.lanes import in_lanes
from reid.models.interfaces import Detector, DetectorWithBackbone
from reid.models.memory import release_working_memory
from reid.scanning import appearance
from reid.scanning.frame_difference import FrameDifference, differing, thumbnail
from reid.scanning.seat_detection import (
    OUTWARD,
    REACH,
    SeatDetector,
    cell_centres,
    cell_features,
    input_size,
    shrunk,
)
from reid.scanning.seat_head import train_head
from reid.scanning.thresholds import SCANNING
from reid.scanning.tiled_detection import boxes_of, detect
from reid.video.reading import frame_at
from reid.video.remote import VideoFile

# Each frame is learned as it is, and in so many altered copies.
COPIES = 3
# The principal components that are kept of each feature map.
COMPONENTS = (32, 128)
# The spread of a box's heat around its centre, as shares of its width and height.
SPREAD = (0.17, 0.12)


@dataclass(frozen=True, eq=False)
class _Example:
    """At the size of the head's input."""

    image: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray


def learn_seats(
    path: str | VideoFile,
    duration: float,
    detector: Detector,
    on_progress: Callable[[float], None] = lambda share: None,
    *,
    name: str = "The video",
    min_seconds: float = SCANNING.min_learning_seconds,
) -> SeatDetector | None:
    """None where it would not repay its cost: on a GPU, in a short video, or where few people sit."""
    if not isinstance(detector, DetectorWithBackbone) or duration < min_seconds:
        return None

    def search(time: float, report: Callable[[float], None]) -> tuple[_Example, np.ndarray]:
        frame = frame_at(path, time, name=name)
        found, size = detect(detector, frame), input_size(*frame.shape[1::-1])
        boxes = boxes_of(found) * np.tile(np.divide(size, frame.shape[1::-1]), 2)
        report(1)
        return _Example(shrunk(frame, size), boxes, np.array([each.score for each in found])), thumbnail(
            frame
        )

    count = int(np.clip(duration / 90, *SCANNING.learning_frames))
    # Uneven steps, or a video that repeats would give one moment again and again.
    times = duration * (np.arange(count) + np.random.default_rng(0).random(count)) / count
    searched, thumbnails = zip(
        *in_lanes(search, times.tolist(), lambda done: on_progress(done / count)), strict=True
    )
    release_working_memory()
    usual = np.median(thumbnails, axis=0).astype(np.uint8)
    examples = _seated_only(searched, usual)
    if np.mean([len(each.boxes) for each in examples]) < SCANNING.min_learning_seats:
        return None

    some = [detector.feature_maps(each.image) for each in examples[:: count // 4]]
    fine, coarse = (_projection([maps[level] for maps in some], COMPONENTS[level]) for level in (0, 1))

    cells = len(cell_centres(examples[0].image.shape[1::-1]))
    features = np.empty((count, 1 + COPIES, cells, sum(COMPONENTS)), np.float16)
    targets = np.empty((count, 1 + COPIES, cells, 7), np.float32)

    def fill(number: int, report: Callable[[float], None]) -> None:
        for copy, each in enumerate(
            [examples[number], *_altered(examples[number], np.random.default_rng(number))]
        ):
            features[number, copy] = cell_features(detector.feature_maps(each.image), fine, coarse)
            targets[number, copy] = _targets(each)

    in_lanes(fill, range(count), lambda done: on_progress(1))
    layers = train_head(features.reshape(-1, sum(COMPONENTS)), targets.reshape(-1, 7))
    return SeatDetector(usual, _restless(usual, thumbnails, searched), fine, coarse, *layers)


def _restless(
    usual: np.ndarray, thumbnails: tuple[np.ndarray, ...], examples: tuple[_Example, ...]
) -> np.ndarray:
    counts = np.zeros(usual.shape[:2], np.uint8)
    for small, example in zip(thumbnails, examples, strict=True):
        changes = FrameDifference(small)
        boxes = example.boxes * np.tile(np.divide(small.shape[1::-1], example.image.shape[1::-1]), 2)
        unexplained = changes.without(differing(small, usual), grown(boxes, 0.1))
        counts += cv2.dilate(unexplained, np.ones((7, 7), np.uint8)) > 0
    return cv2.dilate((counts >= SCANNING.restless_share * len(examples)).astype(np.uint8), np.ones((5, 5)))


def _seated_only(examples: tuple[_Example, ...], usual: np.ndarray) -> list[_Example]:
    """Whoever is in a place that is mostly taken. All others are left to DETR, which places them better."""
    kept, usual = [], cv2.resize(usual, examples[0].image.shape[1::-1])
    for each in examples:
        taken = np.mean(
            [(iou(each.boxes, other.boxes) > SCANNING.same_seat_iou).any(axis=1) for other in examples],
            axis=0,
        )
        changes = FrameDifference(usual)
        # No later change would draw DETR to someone whom it often misses, and who is in the usual frame.
        is_usual = changes.shares(changes.until(each.image), each.boxes) < SCANNING.rising_share
        is_seated = taken >= np.where(is_usual, SCANNING.seat_share / 3, SCANNING.seat_share)
        kept.append(_Example(each.image, each.boxes[is_seated], each.scores[is_seated]))
    return kept


def _projection(maps: list[np.ndarray], components: int) -> np.ndarray:
    """Principal components, half whitened, with the offset as a last row."""
    cells = np.vstack([each.reshape(len(each), -1).T for each in maps])
    mean = cells.mean(axis=0)
    variances, axes = np.linalg.eigh((cells - mean).T @ (cells - mean) / len(cells))
    spreads = np.sqrt(variances[-components:].clip(1e-6))
    weights = axes[:, -components:] / np.sqrt(spreads * spreads.mean())
    return np.vstack([weights, -mean @ weights])


def _altered(example: _Example, random: np.random.Generator) -> Iterator[_Example]:
    """Moved, in other light, and with some seats emptied, so that it learns people and not their places."""
    size = np.array(example.image.shape[1::-1])
    for _ in range(COPIES):
        image, is_gone = example.image.copy(), random.random(len(example.boxes)) < 0.12
        for box in example.boxes[is_gone]:
            if (hole := appearance.crop(image, box)).size:
                hole[:] = cv2.resize(
                    cv2.resize(hole, (2, 2), interpolation=cv2.INTER_AREA), hole.shape[1::-1]
                )
        zoom = np.exp(random.uniform(-0.15, 0.15))
        shift = size * (1 - zoom) / 2 + random.uniform(-16, 16, 2)
        image = cv2.warpAffine(image, np.column_stack([zoom * np.eye(2), shift]), size.tolist())
        image = cv2.convertScaleAbs(image * random.uniform(0.9, 1.1, 3), alpha=random.uniform(0.6, 1.25))
        edges = corners(example.boxes) * zoom + np.tile(shift, 2)
        boxes = from_corners(edges.clip(0, np.tile(size, 2)))
        is_kept = ~is_gone & (areas(boxes) > 0.3 * areas(from_corners(edges)))
        yield _Example(image, boxes[is_kept], example.scores[is_kept])


def _targets(example: _Example) -> np.ndarray:
    """For each cell: its heat, the distances to its box's edges, the box's score, and its share of it."""
    cells, boxes = cell_centres(example.image.shape[1::-1]), example.boxes
    if not len(boxes):
        return np.tile(np.array([0, 1, 1, 1, 1, 0, 0], np.float32), (len(cells), 1))
    steps = (cells[:, None, :2] - centres(boxes)) / np.maximum(boxes[:, 2:] * SPREAD, 4)
    heats = np.exp(-(steps**2).sum(axis=2) / 2)
    heats /= heats.max(axis=0)
    owners, heat = heats.argmax(axis=1), heats.max(axis=1)
    own = heat * (heat > 0.15)
    distances = ((corners(boxes)[owners] - cells) * OUTWARD / REACH).clip(0.02)
    shares = own / np.bincount(owners, own)[owners].clip(1e-6)
    return np.column_stack([heat, distances, example.scores[owners], shares]).astype(np.float32)
