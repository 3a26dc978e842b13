"""The detector and the embedder: PyTorch on a GPU, OpenVINO on a CPU."""

import os
import sys

# Both libraries report usage by default. OpenVINO falls back to a stub when this import fails.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
