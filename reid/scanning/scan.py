"""Runs the models over a stretch of video. Stretches share nothing, so any worker can take any one."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from reid.models.interfaces import Detector, Embedder
from reid.models.loading import load_detector, load_embedder
from reid.scanning import appearance
from reid.scanning.detections import STEP_SECONDS, Detections
from reid.scanning.gated_detection import MotionGatedDetector
from reid.scanning.tiled_detection import boxes_of
from reid.video.reading import frame_at, sample_frames, segments
from reid.video.remote import VideoFile

# Raise this when boxes or embeddings change their meaning, so that old and new are never joined.
METHOD = 1


@dataclass(frozen=True)
class Models:
    detector: Detector
    embedder: Embedder
    description: dict[str, str]


def load_models(embedder: Path | None = None) -> Models:
    """`embedder` is the folder of an ONNX model, to use in place of the one that the settings name.

    Downloads and converts the models the first time, and needs no network after that.
    """
    embedder_model, embedder_name = load_embedder(embedder)
    detector, detector_name = load_detector()
    description = {
        "detector": detector_name,
        "embedder": embedder_name,
        "runtime": detector.runtime,
        "frames_per_second": f"{1 / STEP_SECONDS:g}",
        "method": str(METHOD),
    }
    return Models(detector, embedder_model, description)


def scan_video(
    path: Path, duration: float, models: Models, on_progress: Callable[[float], None] = lambda time: None
) -> Detections:
    return Detections.joined(
        [scan_segment(path, *span, models, on_progress, name=path.name) for span in segments(duration)]
    )


def scan_segment(
    path: str | VideoFile,
    start: float,
    end: float,
    models: Models,
    on_progress: Callable[[float], None],
    *,
    name: str = "The video",
    on_embedding: Callable[[np.ndarray, np.ndarray], None] = lambda picture, box: None,
) -> Detections:
    """Everyone seen in [start, end). An exception from `on_progress` ends the scan.

    `on_embedding` gets the picture and the box behind each row of embeddings, in order.
    """
    times: list[float] = []
    rows: list[tuple[float | None, ...]] = []
    embeddings: list[np.ndarray] = []
    watcher = picture = None
    # NumPy's idle threads spin, and would take the cores from the models.
    with threadpool_limits(1, "blas"):
        for time, picture in sample_frames(path, start, end, STEP_SECONDS, name=name):
            watcher = watcher or MotionGatedDetector(models.detector, picture)
            people = watcher.look(time, picture)
            new = [person for person in people if person.feature_row is None]
            described = appearance.embed(picture, boxes_of(new), models.embedder)
            for person, feature in zip(new, described, strict=True):
                person.feature_row, person.described_at = len(embeddings), time
                embeddings.append(feature)
                on_embedding(picture, person.box)
            for person, motion in zip(people, watcher.own_motion(), strict=True):
                times.append(time)
                rows.append((*person.box, person.score, motion, person.feature_row))
            on_progress(time)
    on_progress(end)
    height, width = (frame_at(path, 0, name=name) if picture is None else picture).shape[:2]
    table = np.array(rows).reshape(-1, 7)
    return Detections(
        times=np.array(times),
        boxes=table[:, :4],
        scores=table[:, 4],
        motions=table[:, 5],
        embeddings=np.array(embeddings).reshape(-1, appearance.LENGTH),
        embedding_rows=table[:, 6],
        shots=watcher.shots if watcher else [],
        frame_size=(width, height),
        models=models.description,
    )
