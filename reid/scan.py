"""Runs the models over a stretch of video. Stretches share nothing, so any worker can take any one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from reid import appearance
from reid.detection import Detector, boxes_of
from reid.models import detectron_settings, has_cuda, store
from reid.remote import VideoFile
from reid.sightings import STEP_SECONDS, Sightings
from reid.video import frame_at, pictures, stretches
from reid.watch import Watcher

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
DEFAULT_EMBEDDER = "facebook/dinov2-small"
# Raise this when boxes or features change their meaning, so that old and new are never joined.
METHOD = 1


@dataclass(frozen=True)
class Models:
    detector: Detector
    embedder: appearance.Embedder
    description: dict[str, str]


def find_sources() -> tuple[store.Source, store.Source]:
    return (
        store.find("DESKROUND_DETECTOR", DEFAULT_DETECTOR),
        store.find("DESKROUND_EMBEDDER", DEFAULT_EMBEDDER),
    )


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


@lru_cache(maxsize=1)
def load_detector() -> tuple[Detector, str]:
    """The detector that the settings name, and what to call it."""
    if modes := detectron_settings.chosen_modes():
        from reid.models.detectron import Detectron2Detector

        detectron = Detectron2Detector([detectron_settings.choice(mode) for mode in modes])
        return detectron, detectron.name
    source = store.find("DESKROUND_DETECTOR", DEFAULT_DETECTOR)
    if not has_cuda() and source.config.get("model_type") == "detr":
        from reid.models.cpu import OpenVinoDetector

        return OpenVinoDetector(source), str(source)
    from reid.models.pytorch import TorchDetector

    return TorchDetector(source, "cuda" if has_cuda() else "cpu"), str(source)


def load_embedder(folder: Path | None = None) -> tuple[appearance.Embedder, str]:
    """An embedder, and the name under which its features may be compared."""
    folder = folder or onnx_setting()
    if folder is None:
        return _token_embedder()
    # A model that was replaced or deleted must not live on in the cache.
    files = tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("*")) if path.is_file())
    return _onnx_embedder(folder, files)


def onnx_setting() -> Path | None:
    name = os.environ.get("DESKROUND_EMBEDDER")
    folder = Path(name or "").expanduser()
    suffixes = {path.suffix.lower() for path in folder.glob("*")} if name else set()
    # A DINOv2 folder may hold an export too.
    is_dinov2 = ".safetensors" in suffixes and (folder / "preprocessor_config.json").exists()
    return folder if ".onnx" in suffixes and not is_dinov2 else None


@lru_cache(maxsize=2)
def _onnx_embedder(folder: Path, files: object) -> tuple[appearance.Embedder, str]:
    from reid.models.onnx_embedder import OnnxEmbedder

    embedder = OnnxEmbedder(folder)
    return embedder, embedder.name


@lru_cache(maxsize=1)
def _token_embedder() -> tuple[appearance.Embedder, str]:
    source = store.find("DESKROUND_EMBEDDER", DEFAULT_EMBEDDER)
    if has_cuda():
        from reid.models.pytorch import TorchEmbedder

        return TorchEmbedder(source, "cuda"), str(source)
    from reid.models.cpu import OpenVinoEmbedder

    return OpenVinoEmbedder(source, appearance.CROP_HEIGHT, appearance.CROP_WIDTH), str(source)


def scan_video(
    path: Path, duration: float, models: Models, on_progress: Callable[[float], None] = lambda time: None
) -> Sightings:
    return Sightings.joined(
        [scan_stretch(path, *span, models, on_progress, name=path.name) for span in stretches(duration)]
    )


def scan_stretch(
    path: str | VideoFile,
    start: float,
    end: float,
    models: Models,
    on_progress: Callable[[float], None],
    *,
    name: str = "The video",
    on_description: Callable[[np.ndarray, np.ndarray], None] = lambda picture, box: None,
) -> Sightings:
    """Everyone seen in [start, end). An exception from `on_progress` ends the scan.

    `on_description` gets the picture and the box behind each row of features, in order.
    """
    times: list[float] = []
    rows: list[tuple[float | None, ...]] = []
    features: list[np.ndarray] = []
    watcher = picture = None
    # NumPy's idle threads spin, and would take the cores from the models.
    with threadpool_limits(1, "blas"):
        for time, picture in pictures(path, start, end, STEP_SECONDS, name=name):
            watcher = watcher or Watcher(models.detector, picture)
            people = watcher.look(time, picture)
            new = [person for person in people if person.feature_row is None]
            described = appearance.describe(picture, boxes_of(new), models.embedder)
            for person, feature in zip(new, described, strict=True):
                person.feature_row, person.described_at = len(features), time
                features.append(feature)
                on_description(picture, person.box)
            for person, motion in zip(people, watcher.own_motion(), strict=True):
                times.append(time)
                rows.append((*person.box, person.score, motion, person.feature_row))
            on_progress(time)
    on_progress(end)
    height, width = (frame_at(path, 0, name=name) if picture is None else picture).shape[:2]
    table = np.array(rows).reshape(-1, 7)
    return Sightings(
        times=np.array(times),
        boxes=table[:, :4],
        scores=table[:, 4],
        motions=table[:, 5],
        features=np.array(features).reshape(-1, appearance.LENGTH),
        feature_rows=table[:, 6],
        shots=watcher.shots if watcher else [],
        frame_size=(width, height),
        models=models.description,
    )
