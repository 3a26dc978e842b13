"""Other ways to name the same detections."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reid.arrays import unit
from reid.geometry.boxes import corners, iou
from reid.identity.marks import Mark
from reid.scanning.appearance import embed
from reid.scanning.detections import STEP_SECONDS, Detections
from reid.scanning.scan import Models
from reid.video.reading import frame_at


def nearest_neighbour(
    video: Path, detections: Detections, marks: Sequence[Mark], models: Models
) -> np.ndarray:
    """He et al.: each box takes the name of the enrolment box that it looks most like."""
    gallery = np.vstack(
        [embed(frame_at(video, mark.time), np.array([mark.box], float), models.embedder) for mark in marks]
    )
    nearest = (unit(detections.embeddings.astype(np.float32)) @ unit(gallery).T).argmax(axis=1)
    return np.array([mark.key for mark in marks], object)[nearest[detections.embedding_rows]]


def bytetrack(detections: Detections, marks: Sequence[Mark]) -> tuple[np.ndarray, np.ndarray]:
    """Each box's track, and the name of the enrolment box that falls on that track."""
    import supervision
    from trackers import ByteTrackTracker

    tracker, tracks = ByteTrackTracker(frame_rate=1 / STEP_SECONDS), np.full(len(detections), -1)
    for frame in detections.frames():
        rows = np.arange(frame.start, frame.stop)
        found = tracker.update(
            supervision.Detections(
                corners(detections.boxes[rows]), confidence=detections.scores[rows], data={"row": rows}
            )
        )
        if len(found):
            tracks[np.asarray(found.data["row"], int)] = found.tracker_id
    names = {}
    for mark in marks:
        rows = np.flatnonzero((np.abs(detections.times - mark.time) <= STEP_SECONDS) & (tracks >= 0))
        overlaps = iou(np.array([mark.box]), detections.boxes[rows])[0]
        if overlaps.max(initial=0) > 0.3:
            names[tracks[rows[overlaps.argmax()]]] = mark.key
    return np.where(tracks >= 0, tracks.astype(str), ""), np.array(
        [names.get(track, "") for track in tracks], object
    )
