"""The detector and the embedder: PyTorch on a GPU, OpenVINO on a CPU."""

import importlib
import os
import shutil
import sys
from pathlib import Path

# Both libraries report usage by default. OpenVINO falls back to a stub when this import fails.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists())


def has_cuda() -> bool:
    # PyTorch takes seconds to import, so it is only asked where there is a driver.
    return has_gpu_driver() and bool(importlib.import_module("torch").cuda.is_available())
