"""An ImageNet ResNet-50's frozen features, as a baseline."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np

from reid.models import store
from reid.posture.crops import resized

DEFAULT_RESNET = "microsoft/resnet-50"
SIDE, BATCH = 128, 8


def load_resnet() -> Callable[[Sequence[np.ndarray]], np.ndarray]:
    # Only after reid.models, which turns OpenVINO's telemetry off.
    import openvino
    import torch
    import transformers

    from reid.models.pytorch import Normalise, load

    source = store.find("DESKROUND_IMAGENET", DEFAULT_RESNET)
    if source.config.get("model_type") != "resnet":
        raise source.unusable("it is not a ResNet")
    resnet = load(transformers.AutoModel, source)
    # The third stage, by quarter of the crop, keeps where things are. The usual last one does worse.
    layers = torch.nn.Sequential(
        Normalise(source), resnet.embedder, *resnet.encoder.stages[:3], torch.nn.AvgPool2d(SIDE // 32)
    )
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        graph = openvino.convert_model(
            layers.eval(),
            example_input=torch.zeros((2, SIDE, SIDE, 3), dtype=torch.uint8),
            input=[(openvino.PartialShape([-1, SIDE, SIDE, 3]), openvino.Type.u8)],
        )
    model = openvino.Core().compile_model(graph, "CPU", {"ENABLE_CPU_PINNING": False})

    def extract(crops: Sequence[np.ndarray]) -> np.ndarray:
        small = np.stack([resized(crop, SIDE) for crop in crops])
        rows = [model(small[start : start + BATCH])[0] for start in range(0, len(small), BATCH)]
        return np.concatenate(rows).reshape(len(small), -1)

    return extract
