"""Shot clustering and stabilisation. A view is one position in which the camera came to rest."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from reid.geometry.boxes import centres
from reid.geometry.landmarks import Landmarks
from reid.geometry.thresholds import GEOMETRY

MOVING = -1
# A hand-held video never comes back to an old view, and must not cost the square of its length.
MOST_COMPARED = 6


@dataclass(frozen=True, eq=False)
class Shot:
    """What the room looked like from `time` until the next shot."""

    time: float
    landmarks: Landmarks


@dataclass(eq=False)
class View:
    spans: list[tuple[float, float]]
    landmarks: Landmarks
    to_first: np.ndarray | None  # to the first view's pixels, where the two have enough in common

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.spans)


def find_views(shots: Sequence[Shot], duration: float) -> list[View]:
    """By first appearance. While the camera is on its way, the video is in none of them."""
    found: list[View] = []
    current = None
    for shot, end in zip(shots, [*(shot.time for shot in shots[1:]), duration], strict=True):
        current = _continued(found, current, shot.landmarks)
        if current is None:
            current = View([], shot.landmarks, None)
            found.append(current)
        start = shot.time if shot is not shots[0] else 0.0
        if current.spans and current.spans[-1][1] == start:
            start = current.spans.pop()[0]
        current.spans.append((start, end))
    lasting = [view for view in found if view.seconds >= min(GEOMETRY.min_view_seconds, duration / 2)]
    return [
        View(view.spans, view.landmarks, lasting[0].landmarks.shift_of(view.landmarks).transform)
        for view in lasting
    ]


def views_at(views: Sequence[View], times: np.ndarray) -> np.ndarray:
    """The number of each time's view, or MOVING."""
    spans = sorted((start, end, number) for number, view in enumerate(views) for start, end in view.spans)
    starts, ends, numbers = np.array([(-np.inf, -np.inf, MOVING), *spans]).T
    latest = np.searchsorted(starts, times, side="right") - 1
    return np.where(times < ends[latest], numbers[latest], MOVING).astype(int)


def view_near(views: Sequence[View], time: float) -> int:
    """The view in which something marked at `time` was marked, or else the one closest in time."""
    if (number := int(views_at(views, np.array([time]))[0])) != MOVING:
        return number
    gaps = [min(abs(edge - time) for span in view.spans for edge in span) for view in views]
    return int(np.argmin(gaps)) if gaps else MOVING


def spans_outside(views: Sequence[View], duration: float) -> list[tuple[float, float]]:
    """The parts of a video that are in none of these views."""
    edges = [0.0, *itertools.chain(*sorted(span for view in views for span in view.spans)), duration]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if end > start]


def stabilised(views: Sequence[View], times: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The boxes as the first view would show them, so that a knock takes nobody from their seat."""
    boxes, numbers = boxes.astype(float), views_at(views, times)
    for number, view in itertools.islice(enumerate(views), 1, None):
        rows = numbers == number
        if view.to_first is not None and rows.any():
            middles = centres(boxes[rows])
            boxes[rows, :2] += cv2.perspectiveTransform(middles[None], view.to_first)[0] - middles
    return boxes


def _continued(found: list[View], current: View | None, landmarks: Landmarks) -> View | None:
    if current and not current.landmarks.shift_of(landmarks).is_moved:
        if not current.landmarks.is_clear and len(landmarks.points) > len(current.landmarks.points):
            # A video that opens in the dark needs better keypoints to notice a later move.
            current.landmarks = landmarks
        return current
    longest = sorted(found, key=lambda view: -view.seconds)[:MOST_COMPARED]
    return next((view for view in longest if view.landmarks.shift_of(landmarks).is_moved is False), None)
