"""Detection and embedding over a segment of video. Segments share nothing, so any worker can take any one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reid.lanes import in_lanes
from reid.models.interfaces import Detector, Embedder
from reid.models.loading import load_detector, load_embedder
from reid.models.memory import release_working_memory
from reid.scanning import appearance
from reid.scanning.detections import STEP_SECONDS, Detections
from reid.scanning.gated_detection import MotionGatedDetector
from reid.scanning.seat_detection import SeatDetector
from reid.scanning.seat_learning import learn_seats
from reid.scanning.thresholds import SCANNING
from reid.scanning.tiled_detection import boxes_of
from reid.video.key_frames import sample_from_key_frames
from reid.video.layout import layout_of
from reid.video.reading import segments, split
from reid.video.remote import VideoFile, as_file

# Raise this when boxes or embeddings change their meaning, so that old and new are never joined.
METHOD = 3
OnEmbedding = Callable[[float, np.ndarray, np.ndarray], None]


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
    seats = learn_seats(path, duration, models.detector, name=path.name)
    return Detections.joined(
        [
            scan_segment(path, *span, models, on_progress, name=path.name, seats=seats)
            for span in segments(duration)
        ]
    )


def scan_segment(
    path: str | VideoFile,
    start: float,
    end: float,
    models: Models,
    on_progress: Callable[[float], None],
    *,
    name: str = "The video",
    seats: SeatDetector | None = None,
    on_embedding: OnEmbedding = lambda time, frame, box: None,
) -> Detections:
    """Everyone seen in [start, end). An exception from `on_progress` ends the scan.

    `on_embedding` gets the time, frame and box behind each embedding. It is called from several threads, so
    only the calls for one time are in order.
    """

    def scan(span: tuple[float, float], report: Callable[[float], None]) -> Detections:
        run = _Run(models, seats, on_embedding)
        for time, frame in sample_from_key_frames(
            path, *span, STEP_SECONDS, name=name, has_moved=run.has_moved
        ):
            run.add(time, frame)
            report(time - span[0])
        report(span[1] - span[0])
        return run.detections(frame_size)

    frame_size = layout_of(as_file(path), name).upright_size
    # An even number, and the same on every machine, since each run starts with a fresh look at everyone.
    runs = split(start, end, 2 * math.ceil((end - start) / (2 * SCANNING.run_seconds)))
    found = in_lanes(scan, runs, lambda seconds: on_progress(start + seconds))
    release_working_memory()
    return Detections.joined(found)


class _Run:
    """Some seconds of frames, in order, through one motion-gated detector."""

    def __init__(self, models: Models, seats: SeatDetector | None, on_embedding: OnEmbedding) -> None:
        self._models, self._seats, self._on_embedding = models, seats, on_embedding
        self._gated: MotionGatedDetector | None = None
        self._latest = np.empty((0, 7))
        self._rows, self._embeddings = [np.empty((0, 8))], list[np.ndarray]()

    def has_moved(self, later: np.ndarray) -> bool:
        return not self._gated or self._gated.has_moved(later)

    def add(self, time: float, frame: np.ndarray | None) -> None:
        """With no frame, everyone is where they were."""
        if frame is not None:
            self._gated = self._gated or MotionGatedDetector(self._models.detector, frame, self._seats)
            found = self._gated.update(time, frame)
            new = [detection for detection in found if detection.embedding_row is None]
            embedded = appearance.embed(frame, boxes_of(new), self._models.embedder)
            for detection, embedding in zip(new, embedded, strict=True):
                detection.embedding_row = len(self._embeddings)
                self._embeddings.append(embedding)
                self._on_embedding(time, frame, detection.box)
            scores, rows = np.reshape([(each.score, each.embedding_row) for each in found], (-1, 2)).T
            self._latest = np.column_stack([boxes_of(found), scores, self._gated.own_motion(), rows])
        self._rows.append(np.insert(self._latest, 0, time, axis=1))

    def detections(self, frame_size: tuple[int, int]) -> Detections:
        table = np.vstack(self._rows)
        return Detections(
            times=table[:, 0],
            boxes=table[:, 1:5],
            scores=table[:, 5],
            motions=table[:, 6],
            embeddings=np.array(self._embeddings).reshape(-1, appearance.LENGTH),
            embedding_rows=table[:, 7],
            shots=self._gated.shots if self._gated else [],
            frame_size=frame_size,
            models=self._models.description,
        )
