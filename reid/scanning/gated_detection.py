"""A motion-gated detector: the model runs only on windows that changed, and other boxes are carried over."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.geometry.boxes import areas, corners, from_corners, grown, intersections, iou
from reid.geometry.landmarks import Landmarks
from reid.geometry.thresholds import GEOMETRY
from reid.geometry.views import Shot
from reid.models.interfaces import MIN_SCORE, Detector, DetectorWithBackbone
from reid.scanning.frame_difference import FrameDifference
from reid.scanning.seat_detection import SeatDetector
from reid.scanning.thresholds import SCANNING
from reid.scanning.tiled_detection import Detection, boxes_of, detect, detection_scale, is_suppressed


class MotionGatedDetector:
    """With `seats`, that detector follows whoever only shifts in their seat, and DETR gets the rest."""

    def __init__(
        self, detector: Detector, first_frame: np.ndarray, seats: SeatDetector | None = None
    ) -> None:
        height, width = first_frame.shape[:2]
        seats = seats if seats and seats.knows_light_of(first_frame) else None
        self.changes = FrameDifference(first_frame, seats.usual_frame if seats else None)
        self.shots: list[Shot] = []
        self._detector, self._seats = detector, seats
        self._size = width, height
        self._whole = np.array([0, 0, width, height], float)
        self._smallest_window = SCANNING.min_window_side / detection_scale(width, height)
        self._detections = self._seated(first_frame)
        for each in self._detections:
            each.is_settled = bool(each.box[3] < GEOMETRY.standing_aspect * each.box[2])

    def has_moved(self, later: np.ndarray) -> bool:
        """Whether anyone has done more by that frame than shift in their seat."""
        change = self.changes.until(later)
        walkers = boxes_of([each for each in self._detections if not each.is_settled])
        is_walking = self.changes.shares(change, walkers) > SCANNING.walker_moved_share
        return bool(is_walking.any() or len(self._unexplained(change, self._detections)))

    def update(self, time: float, frame: np.ndarray) -> list[Detection]:
        """Everyone in this frame. Those with no `embedding_row` need a new embedding."""
        changes = self.changes
        changes.advance(frame)
        before = boxes_of(self._detections)
        shares = changes.shares(changes.pending, before)
        for each, share in zip(self._detections, shares, strict=True):
            each.is_settled |= bool(share < SCANNING.settled_share)
        is_settled = np.array([each.is_settled for each in self._detections], bool)
        is_moved = shares > np.where(is_settled, SCANNING.settled_moved_share, SCANNING.walker_moved_share)
        # The first boxes are the seat detector's own, and differ from the usual frame as if they had shifted.
        is_shifted = (
            self._follow_in_seats(frame, is_moved, is_settled) if self.shots else np.ones(len(before), bool)
        )
        is_moved &= ~is_shifted
        boxes = boxes_of(self._detections)
        pending = changes.without(changes.pending, grown(before[is_shifted], 0.1))
        patches = self._unexplained(pending, list(compress(self._detections, ~is_moved)))
        is_near_patch = intersections(grown(boxes, 0.3), patches).any(axis=1)
        is_moved |= is_near_patch & (shares > SCANNING.rising_share)
        windows = self._windows(np.vstack([boxes[is_moved], patches]))
        # A window costs the same however many people it holds.
        is_held = intersections(grown(boxes, 0.1), windows).max(axis=1, initial=0) > 1.4 * areas(boxes)
        is_moved |= is_held & (shares > SCANNING.walker_moved_share)
        moved, still = (list(compress(self._detections, chosen)) for chosen in (is_moved, ~is_moved))
        regions = np.vstack([boxes[is_moved], patches])
        most_area = (
            SCANNING.max_window_share * areas(self._whole) if self._detector.is_cheaper_on_windows else 0
        )
        is_enough = bool(self.shots or self._seats) and areas(windows).sum() <= most_area
        if is_enough:
            found = detect(self._detector, frame, windows, boxes) if len(windows) else []
            self._detections = self._added([each for each in found if not each.is_truncated], still, regions)
            is_enough = not any(self._is_missed(each, regions) for each in found if each.is_truncated)
        if is_enough:
            # The place of someone who sat still and is now lost stays unexamined, and so is searched again.
            is_lost = iou(boxes_of(moved), boxes_of(self._detections)).max(axis=1, initial=0) < 0.3
            left = [
                each.box for each, lost in zip(moved, is_lost, strict=True) if not (lost and each.is_settled)
            ]
            shifted = [grown(each[is_shifted & ~is_moved], 0.1) for each in (before, boxes)]
            changes.mark_examined(
                np.vstack([*left, patches, *shifted, boxes_of(self._detections[len(still) :])])
            )
        else:
            self._detections = self._renewed(detect(self._detector, frame, expected=boxes), still)
            changes.mark_examined(self._whole[None])
        _keep_settled(moved, self._detections)
        if not self.shots:
            for each in self._detections:
                each.is_settled |= _seems_seated(each)
        if not (self.shots and is_enough and len(patches) < SCANNING.camera_patches):
            self._check_camera(time)
        return self._detections

    def own_motion(self) -> np.ndarray:
        """The share of each box that just changed, less what changed around it as someone went past."""
        changes, boxes = self.changes, boxes_of(self._detections)
        inside = changes.shares(changes.latest, boxes)
        around = 4 * changes.shares(changes.latest, grown(boxes, 0.5)) - inside
        return (inside - around).clip(0, 1)

    def _seated(self, frame: np.ndarray) -> list[Detection]:
        if self._seats and isinstance(self._detector, DetectorWithBackbone):
            return self._seats.detect(self._detector, frame)
        return []

    def _follow_in_seats(self, frame: np.ndarray, is_moved: np.ndarray, is_settled: np.ndarray) -> np.ndarray:
        """Gives new boxes to those who moved and are still in their seats, and says who they are."""
        boxes, is_shifted = boxes_of(self._detections), np.zeros(len(is_moved), bool)
        may_sit = is_settled | np.array([_seems_seated(each) for each in self._detections], bool)
        # Beside a walker, only DETR can be trusted to tell whose box is whose.
        is_open = is_moved & may_sit & ~intersections(boxes, grown(boxes[~may_sit], 0.3)).any(axis=1)
        seated = self._seated(frame) if is_open.any() else []
        overlaps = iou(boxes, boxes_of(seated))
        for row, column in zip(*linear_sum_assignment(overlaps, maximize=True), strict=True):
            least = SCANNING.same_seat_iou if is_settled[row] else SCANNING.arriving_iou
            if is_open[row] and overlaps[row, column] > least:
                old, new, is_shifted[row] = self._detections[row], seated[column], True
                new.is_settled = old.is_settled
                if overlaps[row, column] > SCANNING.arriving_iou:
                    new.embedding_row = old.embedding_row
                self._detections[row] = new
        return is_shifted

    def _check_camera(self, time: float) -> None:
        landmarks = Landmarks.of(self.changes.current, boxes_of(self._detections), self._size)
        last = self.shots[-1].landmarks if self.shots else None
        if last is None or (landmarks.is_clear and not last.is_clear) or last.shift_of(landmarks).is_moved:
            self.shots.append(Shot(time, landmarks))

    def _is_missed(self, truncated: Detection, regions: np.ndarray) -> bool:
        """Whether what moved is a part of somebody too large for the window, as near the camera."""
        box = truncated.box[None]
        holds_region = (intersections(box, regions)[0] > 0.5 * areas(regions)).any()
        is_known = intersections(box, boxes_of(self._detections)).sum() > 0.5 * areas(box)[0]
        is_large = truncated.box[2:].max() > 0.4 * self._smallest_window
        return bool(truncated.score > 0.8 and is_large and holds_region and not is_known)

    def _unexplained(self, change: np.ndarray, still: list[Detection]) -> np.ndarray:
        """Patches of change that are nobody's fidgeting: someone arriving, or rising from a chair."""
        boxes = boxes_of(self._detections)
        small_area = np.percentile(areas(boxes), 25) if len(boxes) else 0
        least_area = np.clip(0.2 * small_area, *(areas(self._whole) * np.array([0.0004, 0.004])))
        # At the start, a teacher who stands among the seats is not known yet, and little of them may show.
        margin = 0.2 if self.shots else 0.05
        outside = self.changes.without(change, grown(boxes_of(still), margin))
        if self._seats:
            outside[self._seats.restless > 0] = 0
        patches = self.changes.patches(outside, least_area)
        # An elbow or a head that leans out of a box is small beside its owner.
        settled = boxes_of([each for each in still if each.is_settled])
        is_limb = (intersections(patches, grown(settled, 2.5 * margin)) > 0.9 * areas(patches)[:, None]) & (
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
        """After detection in windows: those who kept still, and whoever is new in the regions."""
        detections = list(still)
        for each in found:
            box = each.box[None]
            in_region = intersections(box, regions).sum() > 0.25 * areas(box)[0]
            if (
                in_region
                and not (iou(box, boxes_of(still)) > 0.5).any()
                and not is_suppressed(each, detections)
            ):
                detections.append(each)
        return detections

    def _renewed(self, found: list[Detection], still: list[Detection]) -> list[Detection]:
        """After detection in the whole frame: its boxes, and anyone missed whose pixels have not changed."""
        detections = list(found)
        overlaps = iou(boxes_of(still), boxes_of(found))
        shares = self.changes.shares(self.changes.pending, boxes_of(still))
        for each, overlap, share in zip(still, overlaps, shares, strict=True):
            if overlap.max(initial=0) > 0.5:
                fresh = detections[overlap.argmax()]
                fresh.is_settled = each.is_settled
                if overlap.max() > 0.75:
                    fresh.embedding_row = each.embedding_row
            elif share < SCANNING.walker_moved_share:
                doubted = replace(each, score=each.score * SCANNING.miss_decay)
                if doubted.score >= MIN_SCORE and not is_suppressed(doubted, detections):
                    detections.append(doubted)
        return detections


def _seems_seated(detection: Detection) -> bool:
    """A seated pupil's box is roughly square."""
    width, height = detection.box[2:]
    return bool(height < 1.5 * width and width < 1.5 * height)


def _keep_settled(moved: list[Detection], detections: list[Detection]) -> None:
    """Whoever turns out to have only shifted in their place is still settled."""
    resting = boxes_of([each for each in moved if each.is_settled])
    for each, overlaps in zip(detections, iou(boxes_of(detections), resting), strict=True):
        each.is_settled |= bool(overlaps.max(initial=0) > (0.5 if _seems_seated(each) else 0.65))
