"""Finds the people in each picture of a stretch, running the detector only where something moved."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from reid.geometry.boxes import areas, corners, from_corners, grown, intersections, iou
from reid.geometry.landmarks import Landmarks
from reid.geometry.views import Shot
from reid.models.interfaces import MIN_SCORE, Detector
from reid.scanning.frame_difference import FrameDifference
from reid.scanning.tiled_detection import Detection, boxes_of, detect, detection_scale, is_suppressed

WHOLE_PICTURE_SECONDS = 15
DESCRIPTION_SECONDS = 15
# Shares of a box's pixels that have changed.
GONE, MOVED, STIRRED, UNCHANGED = 0.5, 0.3, 0.1, 0.03
# In the detector's pixels. It finds little in a smaller window.
SMALLEST_WINDOW = 288


class MotionGatedDetector:
    def __init__(self, detector: Detector, first_picture: np.ndarray) -> None:
        height, width = first_picture.shape[:2]
        self.changes = FrameDifference(first_picture)
        self.shots: list[Shot] = []
        self._detector = detector
        self._size = width, height
        self._whole = np.array([0, 0, width, height], float)
        self._smallest_window = SMALLEST_WINDOW / detection_scale(width, height)
        self._people: list[Detection] = []
        self._whole_seen_at = -math.inf

    def look(self, time: float, picture: np.ndarray) -> list[Detection]:
        """Everyone in view. Those with no `feature_row` need describing."""
        changes = self.changes
        changes.advance(picture)
        boxes = boxes_of(self._people)
        shares = changes.shares(changes.pending, boxes)
        for person, share in zip(self._people, shares, strict=True):
            person.settled |= bool(share < UNCHANGED)
        # Someone at a desk may fidget a good deal. Someone who was just walking may not.
        is_moved = shares > np.array([GONE if person.settled else STIRRED for person in self._people])
        patches = self._unexplained(list(compress(self._people, ~is_moved)))
        is_near_patch = intersections(grown(boxes, 0.3), patches).any(axis=1)
        is_moved |= is_near_patch & (shares > MOVED)
        windows = self._windows(np.vstack([boxes[is_moved], patches]))
        # A window costs the same however many people it holds.
        is_held = intersections(grown(boxes, 0.1), windows).max(axis=1, initial=0) > 1.4 * areas(boxes)
        is_moved |= is_held & (shares > STIRRED)
        moved, still = (list(compress(self._people, chosen)) for chosen in (is_moved, ~is_moved))
        regions = np.vstack([boxes[is_moved], patches])
        whole_due = time - self._whole_seen_at >= WHOLE_PICTURE_SECONDS
        most_area = 0.5 * areas(self._whole) if self._detector.is_cheaper_on_windows else 0
        is_enough = not whole_due and areas(windows).sum() <= most_area
        if is_enough:
            found = detect(self._detector, picture, windows, boxes) if len(windows) else []
            self._people = self._added([person for person in found if not person.is_cut], still, regions)
            is_enough = not any(self._is_missed(person, regions) for person in found if person.is_cut)
        if is_enough:
            # The place of someone who sat still and is now lost stays unexamined, and so gets a second look.
            is_lost = iou(boxes_of(moved), boxes_of(self._people)).max(axis=1, initial=0) < 0.3
            left = [
                person.box
                for person, lost in zip(moved, is_lost, strict=True)
                if not (lost and person.settled)
            ]
            for box in [*left, *patches, *boxes_of(self._people[len(still) :])]:
                changes.mark_examined(box)
        else:
            self._whole_seen_at = time
            self._people = self._renewed(detect(self._detector, picture, expected=boxes), still, time)
            changes.mark_examined(self._whole)
        _pass_on_rest(moved, self._people)
        if not self.shots:
            for person in self._people:
                person.settled = _seems_seated(person)
        if not is_enough or len(regions):
            self._check_camera(time)
        return self._people

    def own_motion(self) -> np.ndarray:
        """The share of each box that just changed, less what changed around it as someone went past."""
        changes, boxes = self.changes, boxes_of(self._people)
        inside = changes.shares(changes.latest, boxes)
        around = 4 * changes.shares(changes.latest, grown(boxes, 0.5)) - inside
        return (inside - around).clip(0, 1)

    def _check_camera(self, time: float) -> None:
        landmarks = Landmarks.of(self.changes.current, boxes_of(self._people), self._size)
        last = self.shots[-1].landmarks if self.shots else None
        if last is None or (landmarks.is_clear and not last.is_clear) or last.shift_of(landmarks).is_moved:
            self.shots.append(Shot(time, landmarks))

    def _is_missed(self, cut: Detection, regions: np.ndarray) -> bool:
        """Whether what moved is a part of somebody too large for the window, as near the camera."""
        box = cut.box[None]
        holds_region = (intersections(box, regions)[0] > 0.5 * areas(regions)).any()
        is_known = intersections(box, boxes_of(self._people)).sum() > 0.5 * areas(box)[0]
        is_large = cut.box[2:].max() > 0.4 * self._smallest_window
        return bool(cut.score > 0.8 and is_large and holds_region and not is_known)

    def _unexplained(self, still: list[Detection]) -> np.ndarray:
        """Patches of change that are nobody's fidgeting: someone arriving, or rising from a chair."""
        boxes = boxes_of(self._people)
        small_person = np.percentile(areas(boxes), 25) if len(boxes) else 0
        least_area = np.clip(0.2 * small_person, *(areas(self._whole) * np.array([0.0004, 0.004])))
        outside = self.changes.without(self.changes.pending, grown(boxes_of(still), 0.2))
        patches = self.changes.patches(outside, least_area)
        # An elbow or a head that leans out of a box is small beside its owner.
        settled = boxes_of([person for person in still if person.settled])
        is_limb = (intersections(patches, grown(settled, 0.5)) > 0.9 * areas(patches)[:, None]) & (
            areas(patches)[:, None] < 0.3 * areas(settled)
        )
        return patches[~is_limb.any(axis=1)]

    def _windows(self, regions: np.ndarray) -> np.ndarray:
        """Rectangles that hold the regions and a step's room around them, joined where that saves."""
        margin = 0.4 * regions[:, 2:].max(axis=1, keepdims=True)
        sizes = (regions[:, 2:] + 2 * margin).clip(self._smallest_window).clip(max=self._whole[2:])
        places = (regions[:, :2] + (regions[:, 2:] - sizes) / 2).clip(0, self._whole[2:] - sizes)
        waiting, windows = list(np.hstack([places, sizes])), np.empty((0, 4))
        while waiting:
            window = waiting.pop()
            own, others = corners(window), corners(windows)
            joined = from_corners(np.hstack([np.minimum(own, others)[:, :2], np.maximum(own, others)[:, 2:]]))
            savings = areas(window) + areas(windows) - areas(joined)
            if savings.max(initial=-1) >= 0:
                waiting.append(joined[savings.argmax()])
                windows = np.delete(windows, savings.argmax(), axis=0)
            else:
                windows = np.vstack([windows, window])
        return windows

    def _added(self, found: list[Detection], still: list[Detection], regions: np.ndarray) -> list[Detection]:
        """After a look at some windows: those who kept still, and whoever is new in the regions."""
        people = list(still)
        for person in found:
            box = person.box[None]
            in_region = intersections(box, regions).sum() > 0.25 * areas(box)[0]
            if (
                in_region
                and not (iou(box, boxes_of(still)) > 0.5).any()
                and not is_suppressed(person, people)
            ):
                people.append(person)
        return people

    def _renewed(self, found: list[Detection], still: list[Detection], time: float) -> list[Detection]:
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
                if doubted.score >= MIN_SCORE and not is_suppressed(doubted, people):
                    people.append(doubted)
        return people


def _seems_seated(person: Detection) -> bool:
    return bool(person.box[3] < 1.5 * person.box[2] and person.box[2] < 1.5 * person.box[3])


def _pass_on_rest(moved: list[Detection], people: list[Detection]) -> None:
    """Whoever turns out to have only shifted in their place is still settled."""
    resting = boxes_of([person for person in moved if person.settled])
    for person, overlaps in zip(people, iou(boxes_of(people), resting), strict=True):
        person.settled |= bool(overlaps.max(initial=0) > (0.5 if _seems_seated(person) else 0.65))
