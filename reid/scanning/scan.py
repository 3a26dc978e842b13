"""Detection and embedding over a segment of video. Segments share nothing, so any worker can take any one."""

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
METHOD = 2


@dataclass(frozen=True)
class Models:
    detector: Detector
    embedder: Embedder
    description: dict[str, str]  # the models and parameters, as stored with each result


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
    on_embedding: Callable[[np.ndarray, np.ndarray], None] = lambda frame, box: None,
) -> Detections:
    """Everyone seen in [start, end). An exception from `on_progress` ends the scan.

    `on_embedding` gets the frame and the box behind each embedding, in order.
    """
    times: list[float] = []
    rows: list[tuple[float | None, ...]] = []
    embeddings: list[np.ndarray] = []
    gated = frame = None
    # NumPy's idle threads spin, and would take the cores from the models.
    with threadpool_limits(1, "blas"):
        for time, frame in sample_frames(path, start, end, STEP_SECONDS, name=name):
            gated = gated or MotionGatedDetector(models.detector, frame)
            found = gated.update(time, frame)
            new = [detection for detection in found if detection.embedding_row is None]
            embedded = appearance.embed(frame, boxes_of(new), models.embedder)
            for detection, embedding in zip(new, embedded, strict=True):
                detection.embedding_row, detection.embedded_at = len(embeddings), time
                embeddings.append(embedding)
                on_embedding(frame, detection.box)
            for detection, motion in zip(found, gated.own_motion(), strict=True):
                times.append(time)
                rows.append((*detection.box, detection.score, motion, detection.embedding_row))
            on_progress(time)
    on_progress(end)
    height, width = (frame_at(path, 0, name=name) if frame is None else frame).shape[:2]
    table = np.array(rows).reshape(-1, 7)
    return Detections(
        times=np.array(times),
        boxes=table[:, :4],
        scores=table[:, 4],
        motions=table[:, 5],
        embeddings=np.array(embeddings).reshape(-1, appearance.LENGTH),
        embedding_rows=table[:, 6],
        shots=gated.shots if gated else [],
        frame_size=(width, height),
        models=models.description,
    )
