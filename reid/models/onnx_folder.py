"""Reads a folder that holds an ONNX model, and works out what pixels the model expects."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from reid.models.conventions import IMAGENET, ONNX

USUAL_SIZE = {"height": 256, "width": 128}
SETTINGS = ("height", "width", "mean", "std", "channels")


class Unsuitable(Exception):
    """Why a model cannot be used, as the end of a sentence."""


def model_files(folder: Path) -> list[Path]:
    if (folder / ONNX).is_file():
        return [folder / ONNX]
    return sorted(folder.glob("*.[oO][nN][nN][xX]"))


def read_settings(path: Path) -> dict[str, Any]:
    try:
        given = json.loads(path.read_bytes()) if path.exists() else {}
        settings = {key: given[key] for key in SETTINGS if key in given.keys()}  # noqa: SIM118
    except (ValueError, AttributeError) as error:
        raise Unsuitable("its model.json is damaged") from error
    for key, value in settings.items():
        if key in USUAL_SIZE and not (type(value) is int and value > 0):
            raise Unsuitable(f"the {key} in its model.json must be a whole number of pixels")
        if key in IMAGENET and not _are_three_numbers(value, least=1e-6 if key == "std" else 0):
            raise Unsuitable(f"the {key} in its model.json must be three numbers, up to 255")
    if ("mean" in settings) != ("std" in settings):
        raise Unsuitable("its model.json must give both mean and std, or neither")
    settings["channels"] = str(settings.get("channels", "RGB")).upper()
    if settings["channels"] not in ("RGB", "BGR"):
        raise Unsuitable("the channels in its model.json must be RGB or BGR")
    return settings


def _are_three_numbers(value: Any, least: float) -> bool:
    is_triple = isinstance(value, list) and len(value) == 3
    return is_triple and all(type(each) in (int, float) and least <= each <= 255 for each in value)


def read_content(folder: Path) -> bytes:
    """The model with all its weights inside, so that OpenVINO has no path to follow."""
    import onnx

    files = model_files(folder)
    if len(files) != 1:
        raise Unsuitable("its folder must hold one .onnx file, or one called model.onnx")
    try:
        model = onnx.load(files[0], format="protobuf", load_external_data=False)
    except OSError:
        raise
    except Exception as error:  # protobuf and onnx share no error type.
        raise Unsuitable(f"{files[0].name} is damaged, or is not an ONNX model") from error
    for tensor in _tensors(model):
        if onnx.external_data_helper.uses_external_data(tensor):
            for location in [entry.value for entry in tensor.external_data if entry.key == "location"]:
                if not (folder / location).resolve().is_relative_to(folder.resolve()):
                    raise Unsuitable("it names a file of weights outside its folder")
            try:
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(folder))
            except (onnx.checker.ValidationError, ValueError) as error:
                raise Unsuitable("a file of weights that it names is missing or cut off") from error
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return model.SerializeToString(deterministic=True)


def _tensors(message: Any) -> list[Any]:
    """At any depth: onnx's own list leaves out sparse ones."""
    if message.DESCRIPTOR.name == "TensorProto":
        return [message]
    fields = [value for field, value in message.ListFields() if field.message_type]
    parts = [part for value in fields for part in (value if isinstance(value, Sequence) else [value])]
    return [tensor for part in parts for tensor in _tensors(part)]


def read_graph(content: bytes) -> openvino.Model:
    try:
        return openvino.Core().read_model(content)
    except RuntimeError as error:
        raise Unsuitable("it is damaged, or has operations that OpenVINO cannot run") from error


def normalisation(graph: openvino.Model, settings: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """What to take from bytes, and to divide them by."""
    if "mean" in settings:
        mean, std = np.array([settings["mean"], settings["std"]], np.float32)
        scale = np.float32(1 if max(*mean, *std) > 1 else 255)
        return scale * mean, scale * std
    if brightest := _own_range(graph):
        return np.zeros(3, np.float32), np.full(3, 255 / brightest, np.float32)
    order = -1 if settings["channels"] == "BGR" else 1
    mean, std = 255 * np.array(list(IMAGENET.values()), np.float32)[:, ::order]
    return mean, std


def _own_range(graph: openvino.Model) -> float | None:
    """255 or 1 for a model that normalises its own input, as FastReID's exports do. Its first sum tells."""
    if graph.input().element_type.is_integral():
        return 255
    node = graph.input().get_node()
    while readers := [
        each.get_node()
        for each in node.output(0).get_target_inputs()
        if each.get_node().get_type_name() != "ShapeOf"
    ]:
        node, kind = readers[0], readers[0].get_type_name()
        if kind in ("Subtract", "Add", "Divide", "Multiply"):
            size = _constant_size(node.input_value(1).get_node()) or _constant_size(
                node.input_value(0).get_node()
            )
            return size and (255 if (size < 0.1 if kind == "Multiply" else size > 2) else 1)
        if kind not in ("Convert", "Transpose", "Gather", "Identity"):
            return None
    return None


def _constant_size(node: openvino.Node) -> float | None:
    while node.get_type_name() in ("Convert", "Reshape", "Unsqueeze", "Broadcast", "Identity"):
        node = node.input_value(0).get_node()
    return float(np.abs(node.get_data()).max()) if node.get_type_name() == "Constant" else None
