"""Other ways to name the same detections."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from reid.appearance import describe, unit
from reid.boxes import corners, iou
from reid.marks import Mark
from reid.scan import Models
from reid.sightings import STEP_SECONDS, Sightings
from reid.video import frame_at


def nearest_neighbour(video: Path, sightings: Sightings, marks: Sequence[Mark], models: Models) -> np.ndarray:
    """He et al.: each box takes the name of the enrolment box that it looks most like."""
    gallery = np.vstack(
        [describe(frame_at(video, mark.time), np.array([mark.box], float), models.embedder) for mark in marks]
    )
    nearest = (unit(sightings.features.astype(np.float32)) @ unit(gallery).T).argmax(axis=1)
    return np.array([mark.key for mark in marks], object)[nearest[sightings.feature_rows]]


def bytetrack(sightings: Sightings, marks: Sequence[Mark]) -> tuple[np.ndarray, np.ndarray]:
    """Each box's track, and the name of the enrolment box that falls on that track."""
    import supervision
    from trackers import ByteTrackTracker

    tracker, tracks = ByteTrackTracker(frame_rate=1 / STEP_SECONDS), np.full(len(sightings), -1)
    for frame in sightings.frames():
        rows = np.arange(frame.start, frame.stop)
        found = tracker.update(
            supervision.Detections(
                corners(sightings.boxes[rows]), confidence=sightings.scores[rows], data={"row": rows}
            )
        )
        if len(found):
            tracks[np.asarray(found.data["row"], int)] = found.tracker_id
    names = {}
    for mark in marks:
        rows = np.flatnonzero((np.abs(sightings.times - mark.time) <= STEP_SECONDS) & (tracks >= 0))
        overlaps = iou(np.array([mark.box]), sightings.boxes[rows])[0]
        if overlaps.max(initial=0) > 0.3:
            names[tracks[rows[overlaps.argmax()]]] = mark.key
    return np.where(tracks >= 0, tracks.astype(str), ""), np.array(
        [names.get(track, "") for track in tracks], object
    )
