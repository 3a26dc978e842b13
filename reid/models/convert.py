"""Converts the models for OpenVINO, with DETR's convolutions in 8 bits."""

import warnings
from typing import Any

import cv2
import numpy as np
import openvino
import openvino.opset13 as ops
import torch

from reid.models.pytorch import DetrPeople, PatchTokens
from reid.models.store import Source

# Without VNNI, x86 sums pairs of products in 16 bits, which full 8-bit weights would overflow.
WEIGHT_LIMIT = 63
ACTIVATION_PERCENTILE = 99.99


def detector(source: Source) -> openvino.Model:
    model = _traced(DetrPeople(source), (1, 256, 320, 3), [1, -1, -1, 3])
    _quantise_convolutions(model, [_dead_leaves(seed) for seed in range(3)])
    return model


def embedder(source: Source, height: int, width: int, layers: tuple[int, ...]) -> openvino.Model:
    return _traced(PatchTokens(source, layers), (2, height, width, 3), [-1, height, width, 3])


def _traced(module: Any, example: tuple[int, ...], shape: list[int]) -> openvino.Model:
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        return openvino.convert_model(
            module.eval(),
            example_input=torch.zeros(example, dtype=torch.uint8),
            input=[(openvino.PartialShape(shape), openvino.Type.u8)],
        )


def _quantise_convolutions(model: openvino.Model, pictures: list[np.ndarray]) -> None:
    # The first convolution reads signed pixels and stays as it is. The others all follow a ReLU.
    convolutions = [node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution"][1:]
    activations = list(dict.fromkeys(node.input_value(0) for node in convolutions))
    for activation, ceiling in zip(activations, _ceilings(model, activations, pictures), strict=True):
        readers = activation.get_target_inputs()
        zero = np.float32(0)
        quantised = ops.fake_quantize(activation, zero, ceiling, zero, ceiling, 256)
        for reader in readers:
            reader.replace_source_output(quantised.output(0))
    for node in convolutions:
        weights = node.input_value(1).get_node().get_data()
        steps = np.abs(weights).max(axis=(1, 2, 3), keepdims=True).clip(1e-8) / np.float32(WEIGHT_LIMIT)
        integers = ops.constant(np.round(weights / steps).astype(np.int8))
        restored = ops.multiply(ops.convert(integers, np.float32), ops.constant(steps))
        node.input(1).replace_source_output(restored.output(0))


def _ceilings(model: openvino.Model, activations: list[Any], pictures: list[np.ndarray]) -> np.ndarray:
    copy = model.clone()
    nodes = {node.get_friendly_name(): node for node in copy.get_ops()}
    taps = [nodes[activation.get_node().get_friendly_name()].output(0) for activation in activations]
    probe = openvino.Core().compile_model(
        openvino.Model(taps, copy.get_parameters()), "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )
    seen = [
        [np.percentile(values, ACTIVATION_PERCENTILE) for values in probe(picture[None]).to_tuple()]
        for picture in pictures
    ]
    return np.max(seen, axis=0).astype(np.float32)


def _dead_leaves(seed: int, height: int = 320, width: int = 448) -> np.ndarray:
    """Overlapping shapes of every size. They have a photograph's statistics, and need no photograph."""
    random = np.random.default_rng(seed)
    picture = np.full((height, width, 3), 128, np.uint8)
    for radius in np.sort(3 / np.sqrt(random.uniform(3e-4, 1, 3000)))[::-1]:
        colour = np.clip(random.uniform(0, 255) + random.normal(0, 40, 3), 0, 255).tolist()
        centre = int(random.integers(width)), int(random.integers(height))
        axes = int(radius), int(radius * random.uniform(0.2, 1))
        cv2.ellipse(picture, centre, axes, random.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)
    return picture
