"""Reads ImageNet's weights, checkpoints and model folders, and writes the last. Reading runs no code."""

import hashlib
import json
import re
import warnings
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from reid.errors import ModelError
from reid.models import best_device, store
from reid.models.conventions import WEIGHTS
from reid.research.agw.imagenet import agw_key
from reid.research.agw.model import AgwModel
from reid.research.agw.network import Agw
from reid.research.agw.settings import FULL_HEIGHT, Settings, TrainingError
from reid.research.samples import Form

DEFAULT_IMAGENET = "microsoft/resnet-50"
STEM = "base.conv1.weight"
NAMED_KEYS = 5


def load_agw(path: Path | None) -> AgwModel:
    """A model folder, a checkpoint, or with None ImageNet's weights."""
    model = read_model(path)
    model.place(best_device())
    return model


def read_model(path: Path | None) -> AgwModel:
    if path is None:
        return _imagenet()
    if path.is_dir():
        path /= WEIGHTS
    weights, notes = _read(path)
    stem = weights.get(STEM, torch.empty(0))
    width, channels = stem.shape[:2] if stem.ndim == 4 and 0 < len(stem) <= 64 else (64, 3)
    try:
        # A file with no notes is taken to come from the authors' code.
        form = Form(notes.get("form", Form.MASK if channels == 4 else Form.PLAIN))
        height = Settings(form, height=int(notes.get("height", FULL_HEIGHT))).height or FULL_HEIGHT
    except (TypeError, ValueError, TrainingError) as error:
        raise ModelError(f"{path}: its note of the input's form and size is damaged.") from error
    network = Agw(4 if form == Form.MASK else 3, width, bool(notes.get("has_stem_relu")))
    _fill(network, weights, path)
    return AgwModel(network, model_name(path), form, height)


def model_name(path: Path) -> str:
    with path.open("rb") as file:
        return f"agw@{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"


def write_weights(model: AgwModel, path: Path) -> None:
    notes = {"form": model.form, "height": model.height, "has_stem_relu": model.network.base.has_stem_relu}
    write_tensors(path, model.network.state_dict(), notes)


def write_tensors(path: Path, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
    # One entry, since several are written in any order and the file's digest names the model.
    metadata = {"deskround": json.dumps(notes)}
    safetensors.torch.save_file({key: value.contiguous() for key, value in tensors.items()}, path, metadata)


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safetensors.safe_open(path, "pt") as file:
        notes = dict(json.loads((file.metadata() or {}).get("deskround", "{}")))
        return {key: file.get_tensor(key) for key in file.keys()}, notes  # noqa: SIM118


def write_onnx(model: AgwModel, path: Path) -> None:
    model.place("cpu")
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.network.eval(),
            (torch.zeros(1, 3, model.height, model.height // 2),),
            path,
            input_names=["pictures"],
            output_names=["features"],
            dynamic_axes={"pictures": {0: "count"}, "features": {0: "count"}},
            opset_version=17,
            dynamo=False,
        )


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not path.is_file():
        raise ModelError(f"{path}: there is no such file. Give a model's folder, or an AGW checkpoint.")
    try:
        if path.suffix.lower() == ".safetensors":
            return read_tensors(path)
        with warnings.catch_warnings(action="ignore"):
            weights = torch.load(path, map_location="cpu", weights_only=True)
        # Training scripts often save the weights beside their optimiser's state.
        weights = weights.get("state_dict", weights.get("model", weights))
        return {key.removeprefix("module."): value.detach() for key, value in weights.items()}, {}
    except Exception as error:  # A damaged file can raise nearly anything.
        raise ModelError(
            f"{path}: this file is damaged, or holds more than weights and could run code. Give a "
            ".safetensors file, or a .pth file of the model's state_dict()."
        ) from error


def _fill(network: Agw, weights: dict[str, Tensor], source: object) -> None:
    """Every weight must be there and fit. The classifier belongs to other people, and is passed over."""
    given, wanted = (
        {key: value for key, value in state.items() if not re.search(r"^classifier\.|batches_tracked$", key)}
        for state in (weights, network.state_dict())
    )
    shared = [key for key in wanted if key in given]
    faults = {
        "Missing": [key for key in wanted if key not in given],
        "Unknown": [key for key in given if key not in wanted],
        "Of another shape": [key for key in shared if given[key].shape != wanted[key].shape],
        "Not finite": [key for key in shared if not given[key].isfinite().all()],
    }
    if any(faults.values()):
        listed = " ".join(f"{fault}: {_listed(keys)}." for fault, keys in faults.items() if keys)
        raise ModelError(f"{source}: these weights do not fit AGW's ResNet-50. {listed}")
    network.load_state_dict(network.state_dict() | given)


def _listed(keys: list[str]) -> str:
    more = len(keys) - NAMED_KEYS
    return ", ".join(keys[:NAMED_KEYS]) + (f" and {more} more" if more > 0 else "")


def _imagenet() -> AgwModel:
    source = store.find("DESKROUND_IMAGENET", DEFAULT_IMAGENET)
    # The new blocks' weights count for nothing until they are trained.
    network = Agw(has_stem_relu=True)
    weights = {
        key: value
        for key, value in network.state_dict().items()
        if key.startswith(("base.NL_", "global_pool.", "bottleneck."))
    }
    weights |= {agw_key(key): value for key, value in _read(source.folder / WEIGHTS)[0].items()}
    _fill(network, weights, source.name)
    return AgwModel(network, str(source), Form.PLAIN, FULL_HEIGHT)
