"""Other ways to name people: nearest neighbour by appearance, the nearest seat, and ByteTrack."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from reid.arrays import unit
from reid.geometry.boxes import corners, iou
from reid.geometry.camera import Viewpoint
from reid.identity.marks import Mark
from reid.scanning.appearance import embed
from reid.scanning.detections import Detections
from reid.scanning.gated_detection import MotionGatedDetector
from reid.scanning.scan import Models
from reid.scanning.thresholds import SCANNING
from reid.video.reading import frame_at, sample_frames

# Which point of a box stands for a seated pupil: its share of the way down, and its height in metres.
SEAT_ANCHORS = [(0, 1.1), (0, 1.2), (0, 1.3), (0.5, 0.8), (0.5, 0.9), (0.5, 1), (1, 0), (1, 0.35), (1, 0.7)]
# ByteTrack's sweep: seconds that a lost track is kept, the score that starts a track, and the least IoU.
BYTETRACK_SETTINGS = list(itertools.product((1, 5, 30), (0.5, 0.7, 0.9), (0.1, 0.3)))


@dataclass(frozen=True)
class FullRate:
    """The detections of every frame, in order of time."""

    fps: int
    times: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray

    def frame_numbers(self, times: np.ndarray) -> np.ndarray:
        return np.rint(times * self.fps).astype(int)


def nearest_neighbour(
    video: Path, detections: Detections, marks: Sequence[Mark], models: Models
) -> np.ndarray:
    """He et al.: each box takes the name of the enrolment box that it looks most like."""
    gallery = np.vstack(
        [embed(frame_at(video, mark.time), np.array([mark.box], float), models.embedder) for mark in marks]
    )
    nearest = (unit(detections.embeddings.astype(np.float32)) @ unit(gallery).T).argmax(axis=1)
    return np.array([mark.key for mark in marks], object)[nearest[detections.embedding_rows]]


def nearest_seat(
    times: np.ndarray,
    boxes: np.ndarray,
    viewpoint: Viewpoint,
    seats: Mapping[str, tuple[float, float]],
    teacher: str,
) -> Iterator[tuple[str, np.ndarray]]:
    """For each setting, its description and each box's name from the seating chart."""
    names = np.array(list(seats), object)
    for down, height in SEAT_ANCHORS:
        rays = viewpoint.rays(boxes[:, :2] + boxes[:, 2:] * [0.5, down])
        places = viewpoint.position[:2] + rays[:, :2] * (height - viewpoint.position[2]) / rays[:, 2:]
        distances = cdist(places, list(seats.values()))
        anchor = f"{down:.0%} down the box, at {height} m"
        yield anchor, names[distances.argmin(axis=1)]

        # Each seat takes one box of a frame, and whoever is left over is the teacher.
        one_each = np.full(len(times), teacher, object)
        for time in np.unique(times):
            rows = np.flatnonzero(times == time)
            seated, taken = linear_sum_assignment(distances[rows])
            one_each[rows[seated]] = names[taken]
        yield f"{anchor}, one box a seat", one_each


def detect_every_frame(video: Path, duration: float, fps: int, models: Models) -> FullRate:
    """The scan's own detection stage, at the video's full rate."""
    rows, started = [], -np.inf
    with threadpool_limits(1, "blas"):
        for time, frame in sample_frames(video, 0, duration, 1 / fps):
            if time - started >= SCANNING.run_seconds:
                detector, started = MotionGatedDetector(models.detector, frame), time
            rows += [(time, *each.box, each.score) for each in detector.update(time, frame)]
    table = np.array(rows)
    return FullRate(fps, table[:, 0], table[:, 1:5], table[:, 5])


def bytetrack(found: FullRate) -> Iterator[tuple[str, np.ndarray]]:
    """For each setting, its description and each box's track, or -1."""
    import supervision
    from trackers import ByteTrackTracker

    frames = found.frame_numbers(found.times)
    for seconds, score, overlap in BYTETRACK_SETTINGS:
        tracker = ByteTrackTracker(
            frame_rate=found.fps,
            lost_track_buffer=30 * seconds,  # The library counts this at 30 frames a second, at any rate.
            track_activation_threshold=score,
            high_conf_det_threshold=score - 0.1,  # The same gap as in its defaults.
            minimum_iou_threshold=overlap,
        )
        tracks = np.full(len(frames), -1)
        for frame in range(frames.max() + 1):
            rows = np.flatnonzero(frames == frame)
            tracked = tracker.update(
                supervision.Detections(
                    corners(found.boxes[rows]), confidence=found.scores[rows], data={"row": rows}
                )
            )
            if len(tracked):
                tracks[np.asarray(tracked.data["row"], int)] = tracked.tracker_id
        yield f"kept {seconds} s, score {score}, IoU {overlap}", tracks


def enrolled_tracks(found: FullRate, tracks: np.ndarray, marks: Sequence[Mark]) -> dict[int, str]:
    """The name of each track that holds an enrolment box."""
    names = {}
    for mark in marks:
        # A track has no number in its first frame, so the frames around the mark count too.
        rows = np.flatnonzero((np.abs(found.times - mark.time) <= 0.25) & (tracks >= 0))
        overlaps = iou(np.array([mark.box]), found.boxes[rows])[0]
        if overlaps.max(initial=0) > 0.3:
            names[tracks[rows[overlaps.argmax()]]] = mark.key
    return names


def voted_tracks(
    found: FullRate, tracks: np.ndarray, detections: Detections, names: np.ndarray
) -> dict[int, str]:
    """Each track takes the commonest name among the `detections` that lie on it."""
    votes, frames = Counter[tuple[int, str]](), found.frame_numbers(found.times)
    for frame in detections.frames():
        rows = np.flatnonzero(frames == found.frame_numbers(detections.times[frame])[0])
        own, theirs = np.nonzero(iou(found.boxes[rows], detections.boxes[frame]) > 0.5)
        votes.update(zip(tracks[rows[own]], names[frame][theirs], strict=True))
    return dict(pair for pair, _count in reversed(votes.most_common()))
