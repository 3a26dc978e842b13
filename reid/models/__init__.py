"""The detector and the embedder: PyTorch on a GPU, OpenVINO on a CPU."""

import logging
import os
import shutil
import sys
from functools import cache
from pathlib import Path

# Both libraries report usage by default. OpenVINO falls back to a stub when this import fails.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Otherwise transformers may download compiled kernels as it loads a model, and run them.
os.environ["USE_HUB_KERNELS"] = "NO"

logger = logging.getLogger(__name__)


def has_gpu_driver() -> bool:
    return bool(shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists())


def has_cuda() -> bool:
    # PyTorch takes seconds to import, so it is only asked where there is a driver.
    return has_gpu_driver() and not cuda_fault()


def best_device() -> str:
    return "cuda" if has_cuda() else "cpu"


@cache
def cuda_fault() -> str:
    """Why PyTorch cannot compute on the GPU, or nothing if it can.

    `torch.cuda.is_available()` is also true for a card that this build has no kernels for.
    """
    import torch

    try:
        ones = torch.ones(1, 1, 8, 8, dtype=torch.float16, device="cuda")
        (torch.nn.functional.conv2d(ones, ones, padding=4) @ ones.new_ones(9, 1)).sum().item()
    except Exception as error:  # PyTorch's errors for a build, a driver and a card share no type.
        fault = str(error).strip().partition("\n")[0] or type(error).__name__
        logger.warning("PyTorch cannot use the GPU, so the models run on the CPU: %s", fault)
        return fault
    return ""
