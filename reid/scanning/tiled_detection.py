"""Finds the people in one picture or a window of it, looking closer where they are many or small."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from reid.geometry.boxes import areas, centres, corners, from_corners, grown, intersections, iou
from reid.models.interfaces import MIN_SCORE, Detector

MIN_SIDE = 4
# The detector sees a picture at its own size, within these numbers of pixels.
FEWEST_PIXELS, MOST_PIXELS = 768 * 576, 1333 * 750
# DETR begins to skip people when it is shown this many at once, or when they are this low in its pixels.
CROWD = 14
SMALL_HEIGHT = 56
ZOOM = 1.4
MOST_SPLITS = 2
NOBODY = np.empty((0, 4))


@dataclass
class Detection:
    """A box, carried from picture to picture for as long as its pixels stay much the same."""

    box: np.ndarray
    score: float
    is_cut: bool = False
    settled: bool = False
    feature_row: int | None = None
    described_at: float = -math.inf


def detection_scale(width: int, height: int) -> float:
    return math.sqrt(min(max(width * height, FEWEST_PIXELS), MOST_PIXELS) / (width * height))


def boxes_of(people: list[Detection]) -> np.ndarray:
    return np.array([person.box for person in people]).reshape(-1, 4)


def detect(
    detector: Detector, picture: np.ndarray, windows: np.ndarray | None = None, expected: np.ndarray = NOBODY
) -> list[Detection]:
    """The surest first. Those who reach past a window's edge come last, marked `is_cut`.

    Of two boxes on one person, the one that fits an `expected` box is kept.
    """
    height, width = picture.shape[:2]
    windows = np.array([[0, 0, width, height]], float) if windows is None else windows
    scale = detection_scale(width, height)
    looks = _look(detector, picture, windows, scale, MOST_SPLITS)
    found = list(itertools.chain(*looks))
    return _distinct([person for person in found if not person.is_cut], expected) + [
        person for person in found if person.is_cut
    ]


def is_suppressed(person: Detection, others: list[Detection]) -> bool:
    """Whether a box is a second one on someone, or a doubtful one on a part or a group."""
    box, boxes = person.box[None], boxes_of(others)
    nested = intersections(box, boxes)[0] / np.minimum(areas(box), areas(boxes))
    # A standing box often holds a whole pupil behind it. A seated one's holds only someone far off.
    larger = np.where((areas(boxes) > areas(box))[:, None], boxes, box)
    is_part = (larger[:, 3] < 1.7 * larger[:, 2]) & (
        np.minimum(areas(box), areas(boxes)) > 0.2 * areas(larger)
    )
    return bool((iou(box, boxes) > 0.6).any() or ((nested > 0.8) & (is_part | (person.score < 0.9))).any())


def _look(
    detector: Detector, picture: np.ndarray, windows: np.ndarray, scale: float, splits: int
) -> list[list[Detection]]:
    bounds = np.rint(corners(windows)).astype(int)
    answers = detector([picture[top:bottom, left:right] for left, top, right, bottom in bounds], scale)
    found = []
    for window, edges, (boxes, scores) in zip(windows, bounds, answers, strict=True):
        people = _people(boxes, scores, edges, picture.shape[1::-1])
        whole = _distinct([person for person in people if not person.is_cut])
        is_first = splits == MOST_SPLITS
        sure = boxes_of([person for person in whole if person.score > 0.6])
        is_crowd = len(whole) >= (CROWD if is_first else 1.5 * CROWD)
        if splits and (is_crowd or (is_first and _are_small(sure, scale))):
            closer, tiles = _look_closer(detector, picture, window, boxes_of(whole), scale, splits)
            people = closer + [person for person in people if _adds_to(closer, person, tiles)]
        found.append(people)
    return found


def _look_closer(
    detector: Detector, picture: np.ndarray, window: np.ndarray, boxes: np.ndarray, scale: float, splits: int
) -> tuple[list[Detection], np.ndarray]:
    """Those found in tiles around the boxes, and the tiles."""
    tiles, shares = _tiles(window, boxes)
    looks = _look(detector, picture, tiles, scale * ZOOM if _are_small(boxes, scale) else scale, splits - 1)
    closer = [
        person
        for look, share in zip(looks, shares, strict=True)
        for person in look
        if not person.is_cut and _is_within(centres(person.box), share)
    ]
    return closer, tiles


def _are_small(boxes: np.ndarray, scale: float) -> bool:
    return bool(len(boxes) and scale < 1 and np.median(boxes[:, 3]) * scale < SMALL_HEIGHT)


def _is_within(point: np.ndarray, edges: np.ndarray) -> bool:
    return bool((edges[:2] <= point).all() and (point < edges[2:]).all())


def _adds_to(closer: list[Detection], person: Detection, tiles: np.ndarray) -> bool:
    """A box from the wider look counts where the closer ones found nobody, or could not hold it."""
    box, area = person.box[None], areas(person.box)
    is_too_large = intersections(grown(box, 0.05), tiles).max() < 1.1 * area and person.score > 0.9
    return bool(person.is_cut or is_too_large or intersections(box, boxes_of(closer)).sum() < 0.4 * area)


def _people(
    boxes: np.ndarray, scores: np.ndarray, bounds: np.ndarray, size: tuple[int, ...]
) -> list[Detection]:
    low, high = np.tile(bounds[:2], 2), np.tile(bounds[2:], 2)
    edges = (corners(boxes) + low).clip(low, high)
    cut = ((np.abs(edges - bounds) < 0.015 * (high - low)) & (bounds != [0, 0, *size])).any(axis=1)
    boxes = from_corners(edges)
    usable = np.flatnonzero((scores >= MIN_SCORE) & (boxes[:, 2:] >= MIN_SIDE).all(axis=1))
    return [Detection(boxes[index], float(scores[index]), bool(cut[index])) for index in usable]


def _tiles(window: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Halves or quarters that part the people evenly and overlap by enough to hold anyone whole.

    With them come the edges within which each one's word counts.
    """
    start, end = window[:2], window[:2] + window[2:]
    middle = np.median(boxes[:, :2] + boxes[:, 2:] / 2, axis=0)
    middle = middle.clip(start + 0.3 * window[2:], end - 0.3 * window[2:])
    reach = np.minimum(0.6 * np.percentile(boxes[:, 2:], 80, axis=0) + 0.02 * window[2:], 0.2 * window[2:])
    spans = [[(start[axis], middle[axis]), (middle[axis], end[axis])] for axis in (0, 1)]
    if CROWD <= len(boxes) < 1.5 * CROWD:
        shorter = int(window[2:].argmin())
        spans[shorter] = [(start[shorter], end[shorter])]
    parts = np.array([(x[0], y[0], x[1], y[1]) for x, y in itertools.product(*spans)])
    margin = np.append(-reach, reach)
    return from_corners((parts + margin).clip(np.tile(start, 2), np.tile(end, 2))), parts + 0.25 * margin


def _distinct(people: list[Detection], expected: np.ndarray = NOBODY) -> list[Detection]:
    kept: list[Detection] = []
    fits = iou(boxes_of(people), expected).max(axis=1, initial=0)
    for index in np.argsort([-person.score for person in people] - 0.3 * fits):
        person = people[index]
        if not is_suppressed(person, kept):
            kept.append(person)
    return kept
