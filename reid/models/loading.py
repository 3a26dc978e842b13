"""The one place where back ends are chosen: which detector, which embedder, and which runtime for each."""

import os
from functools import lru_cache
from pathlib import Path

from reid.models import best_device, detectron_settings, store
from reid.models.interfaces import CROP_HEIGHT, CROP_WIDTH, LAYERS, Detector, Embedder, TokenEmbedder

DEFAULT_DETECTOR = "facebook/detr-resnet-50"
DEFAULT_EMBEDDER = "facebook/dinov2-small"


def find_sources() -> tuple[store.Source, store.Source]:
    return (
        store.find("DESKROUND_DETECTOR", DEFAULT_DETECTOR),
        store.find("DESKROUND_EMBEDDER", DEFAULT_EMBEDDER),
    )


@lru_cache(maxsize=1)
def load_detector() -> tuple[Detector, str]:
    """The detector that the settings name, and what to call it."""
    if modes := detectron_settings.chosen_modes():
        from reid.models.detectron import Detectron2Detector

        detectron = Detectron2Detector([detectron_settings.choice(mode) for mode in modes], best_device())
        return detectron, detectron.name
    source = store.find("DESKROUND_DETECTOR", DEFAULT_DETECTOR)
    if best_device() == "cpu" and source.config.get("model_type") == "detr":
        from reid.models.cpu import OpenVinoDetector

        return OpenVinoDetector(source), str(source)
    from reid.models.pytorch import TorchDetector

    return TorchDetector(source, best_device()), str(source)


def load_embedder(folder: Path | None = None) -> tuple[Embedder, str]:
    """An embedder, and the name under which its embeddings may be compared."""
    folder = folder or onnx_setting()
    if folder is None:
        return _default_embedder()
    # A model that was replaced or deleted must not live on in the cache.
    files = tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("*")) if path.is_file())
    return _onnx_embedder(folder, files)


def token_embedder(source: store.Source, height: int, width: int, layers: tuple[int, ...]) -> TokenEmbedder:
    """These layers of DINOv2, for crops of this size."""
    if best_device() == "cuda":
        from reid.models.pytorch import TorchEmbedder

        return TorchEmbedder(source, "cuda", layers)
    from reid.models.cpu import OpenVinoEmbedder

    return OpenVinoEmbedder(source, height, width, layers)


def onnx_setting() -> Path | None:
    name = os.environ.get("DESKROUND_EMBEDDER")
    folder = Path(name or "").expanduser()
    suffixes = {path.suffix.lower() for path in folder.glob("*")} if name else set()
    # A DINOv2 folder may hold an export too.
    is_dinov2 = ".safetensors" in suffixes and (folder / "preprocessor_config.json").exists()
    return folder if ".onnx" in suffixes and not is_dinov2 else None


@lru_cache(maxsize=2)
def _onnx_embedder(folder: Path, files: object) -> tuple[Embedder, str]:
    from reid.models.onnx_embedder import OnnxEmbedder

    embedder = OnnxEmbedder(folder)
    return embedder, embedder.name


@lru_cache(maxsize=1)
def _default_embedder() -> tuple[Embedder, str]:
    source = store.find("DESKROUND_EMBEDDER", DEFAULT_EMBEDDER)
    return token_embedder(source, CROP_HEIGHT, CROP_WIDTH, LAYERS), str(source)
