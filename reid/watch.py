"""Finds the people in each picture of a stretch, running the detector only where something moved."""

import math
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from reid.boxes import areas, corners, from_corners, grown, intersections, iou
from reid.changes import Changes

MIN_SCORE = 0.4
MIN_SIDE = 4
# The detector sees a picture at its own size, within these numbers of pixels.
FEWEST_PIXELS, MOST_PIXELS = 768 * 576, 1333 * 750
WHOLE_PICTURE_SECONDS = 10
DESCRIPTION_SECONDS = 15
# Shares of a box's pixels that have changed.
MOVED, STIRRED, UNCHANGED = 0.3, 0.1, 0.03
# In the detector's pixels. It finds little in a smaller window.
SMALLEST_WINDOW = 256


class Detector(Protocol):
    runtime: str
    takes_windows: bool

    def __call__(self, picture: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
        """Boxes in the picture's pixels, and their scores as people."""


@dataclass
class Person:
    """A box, carried from picture to picture for as long as its pixels stay much the same."""

    box: np.ndarray
    score: float
    settled: bool = False
    feature_row: int | None = None
    described_at: float = -math.inf


def detection_scale(width: int, height: int) -> float:
    return math.sqrt(min(max(width * height, FEWEST_PIXELS), MOST_PIXELS) / (width * height))


def detect(detector: Detector, picture: np.ndarray, window: np.ndarray) -> list[Person]:
    """The people who are whole inside the window, the surest first."""
    height, width = picture.shape[:2]
    left, top, right, bottom = bounds = np.rint(corners(window)).astype(int)
    boxes, scores = detector(picture[top:bottom, left:right], detection_scale(width, height))
    edges = (corners(boxes) + bounds[[0, 1, 0, 1]]).clip(bounds[[0, 1, 0, 1]], bounds[[2, 3, 2, 3]])
    cut = (np.abs(edges - bounds) < 0.015 * window[[2, 3, 2, 3]]) & (bounds != [0, 0, width, height])
    boxes = from_corners(edges)
    usable = (scores >= MIN_SCORE) & ~cut.any(axis=1) & (boxes[:, 2:] >= MIN_SIDE).all(axis=1)
    people: list[Person] = []
    for index in np.argsort(-scores):
        if usable[index] and not _repeats(person := Person(boxes[index], float(scores[index])), people):
            people.append(person)
    return people


def boxes_of(people: list[Person]) -> np.ndarray:
    return np.array([person.box for person in people]).reshape(-1, 4)


def _repeats(person: Person, others: list[Person]) -> bool:
    """Whether a box is a second one on someone, or a doubtful one on a part or a group."""
    box, boxes = person.box[None], boxes_of(others)
    nested = intersections(box, boxes)[0] / np.minimum(areas(box), areas(boxes))
    return bool((iou(box, boxes) > 0.6).any() or (person.score < 0.9 and (nested > 0.85).any()))


class Watcher:
    def __init__(self, detector: Detector, first_picture: np.ndarray) -> None:
        height, width = first_picture.shape[:2]
        self.changes = Changes(first_picture)
        self._detector = detector
        self._whole = np.array([0, 0, width, height], float)
        self._smallest_window = SMALLEST_WINDOW / detection_scale(width, height)
        self._people: list[Person] = []
        self._whole_seen_at = -math.inf

    def look(self, time: float, picture: np.ndarray) -> list[Person]:
        """Everyone in view. Those with no `feature_row` need describing."""
        changes = self.changes
        changes.advance(picture)
        shares = changes.shares(changes.pending, boxes_of(self._people))
        moved: list[Person] = []
        still: list[Person] = []
        for person, share in zip(self._people, shares, strict=True):
            # Someone at a desk may fidget a good deal. Someone who was just walking may not.
            person.settled |= bool(share < UNCHANGED)
            (moved if share > (MOVED if person.settled else STIRRED) else still).append(person)
        regions = np.vstack([boxes_of(moved), self._unexplained(still)])
        windows = self._windows(regions)
        whole_due = time - self._whole_seen_at >= WHOLE_PICTURE_SECONDS
        crowded = windows.size and (
            not self._detector.takes_windows or areas(windows).sum() > 0.8 * areas(self._whole)
        )
        if whole_due or crowded:
            self._whole_seen_at = time
            self._people = self._renewed(detect(self._detector, picture, self._whole), still, time)
            changes.mark_examined(self._whole)
        else:
            found = [person for window in windows for person in detect(self._detector, picture, window)]
            self._people = self._added(found, still, regions)
            for box in [*regions, *boxes_of(self._people[len(still) :])]:
                changes.mark_examined(box)
        return self._people

    def own_motion(self) -> np.ndarray:
        """The share of each box that just changed, less what changed around it as someone went past."""
        changes, boxes = self.changes, boxes_of(self._people)
        inside = changes.shares(changes.latest, boxes)
        around = 4 * changes.shares(changes.latest, grown(boxes, 0.5)) - inside
        return (inside - around).clip(0, 1)

    def _unexplained(self, still: list[Person]) -> np.ndarray:
        """Patches of change that are nobody's fidgeting: someone arriving, or rising from a chair."""
        boxes = boxes_of(self._people)
        small_person = np.percentile(areas(boxes), 25) if len(boxes) else 0
        least_area = np.clip(0.2 * small_person, *(areas(self._whole) * np.array([0.0004, 0.004])))
        outside = self.changes.without(self.changes.pending, grown(boxes_of(still), 0.1))
        return self.changes.patches(outside, least_area)

    def _windows(self, regions: np.ndarray) -> np.ndarray:
        """Rectangles that hold the regions and a step's room around them, joined where they meet."""
        margin = 0.4 * regions[:, 2:].max(axis=1, keepdims=True)
        sizes = (regions[:, 2:] + 2 * margin).clip(self._smallest_window).clip(max=self._whole[2:])
        places = (regions[:, :2] + (regions[:, 2:] - sizes) / 2).clip(0, self._whole[2:] - sizes)
        waiting, windows = list(np.hstack([places, sizes])), np.empty((0, 4))
        while waiting:
            window = waiting.pop()
            meeting = intersections(window[None], windows)[0] > 0
            if meeting.any():
                edges = corners(np.vstack([window, windows[meeting]]))
                waiting.append(from_corners(np.append(edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0))))
                windows = windows[~meeting]
            else:
                windows = np.vstack([windows, window])
        return windows

    def _added(self, found: list[Person], still: list[Person], regions: np.ndarray) -> list[Person]:
        """After a look at some windows: those who kept still, and whoever is new in the regions."""
        people = list(still)
        for person in found:
            box = person.box[None]
            in_region = intersections(box, regions).sum() > 0.25 * areas(box)[0]
            if in_region and not (iou(box, boxes_of(still)) > 0.5).any() and not _repeats(person, people):
                people.append(person)
        return people

    def _renewed(self, found: list[Person], still: list[Person], time: float) -> list[Person]:
        """After a look at everything: fresh boxes, and anyone missed whose pixels say they are there."""
        people = list(found)
        overlaps = iou(boxes_of(still), boxes_of(found))
        shares = self.changes.shares(self.changes.pending, boxes_of(still))
        for person, overlap, share in zip(still, overlaps, shares, strict=True):
            if overlap.max(initial=0) > 0.5:
                fresh = people[overlap.argmax()]
                fresh.settled = person.settled
                if overlap.max() > 0.75 and time - person.described_at < DESCRIPTION_SECONDS:
                    fresh.feature_row, fresh.described_at = person.feature_row, person.described_at
            elif share < STIRRED:
                # Each miss costs confidence, so that a false box does not stay for ever.
                doubted = replace(person, score=person.score * 0.8)
                if doubted.score >= MIN_SCORE and not _repeats(doubted, people):
                    people.append(doubted)
        return people
