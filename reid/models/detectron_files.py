"""Builds a Detectron2 network from its files. Detectron2's own readers would run code from either."""

import hashlib
import warnings
from pathlib import Path
from typing import Any

import detectron2
import requests
import torch
import yaml
from detectron2.config import CfgNode, get_cfg
from detectron2.modeling import build_model

from reid.errors import ModelError
from reid.models import store
from reid.models.array_pickles import read_arrays
from reid.models.details import KEYPOINTS
from reid.models.detectron_settings import Choice, variable
from reid.models.interfaces import MIN_SCORE

ZOO_FOLDER = Path(detectron2.__file__).parent / "model_zoo" / "configs"
MOST_BASES = 10
TIMEOUT_SECONDS = 15
# Older files store these, which are not learnt.
DERIVED = ("anchor_generator.cell_anchors", "num_batches_tracked", "pixel_mean", "pixel_std")


def load_network(choice: Choice, device: str) -> tuple[Any, CfgNode, str]:
    """The network, its config, and a digest of the two."""
    config = read_config(choice)
    config.MODEL.DEVICE = "cpu"
    try:
        network = build_model(config)
    except Exception as error:  # Detectron2 checks a config by assertions, or by failing.
        raise _bad_config(choice, f"it describes no network ({_first_line(error)})") from error
    path = choice.weights or _from_zoo(choice)
    _fill(network, read_weights(path), path, choice)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(config.dump().encode())
    return network.to(device).eval(), config, digest.hexdigest()[:12]


def read_config(choice: Choice) -> CfgNode:
    path, layers, config = Path(choice.config).expanduser(), list[dict[str, Any]](), get_cfg()
    path = path if path.is_file() else ZOO_FOLDER / choice.config
    try:
        while len(layers) < MOST_BASES:
            layers.append(yaml.safe_load(path.read_bytes()))
            if "_BASE_" not in layers[-1]:
                break
            path = path.parent / Path(layers[-1]["_BASE_"]).expanduser()
        else:
            raise _bad_config(choice, "its _BASE_ files go round in a circle")
        for layer in reversed(layers):
            # The other sections are for training.
            used = {key: layer[key] for key in ("MODEL", "INPUT", "TEST") if key in layer}
            config.merge_from_other_cfg(CfgNode(used))
    except OSError as error:
        raise _bad_config(choice, f"{path.name} cannot be read ({error.strerror})") from error
    except yaml.YAMLError as error:
        raise _bad_config(choice, f"{path.name} is not plain YAML") from error
    except (AssertionError, KeyError, TypeError, ValueError) as error:
        raise _bad_config(choice, f"it does not fit Detectron2's settings ({_first_line(error)})") from error
    model = config.MODEL
    has_keypoints = model.KEYPOINT_ON and model.ROI_KEYPOINT_HEAD.NUM_KEYPOINTS == KEYPOINTS
    if not (model.MASK_ON if choice.mode == "mask" else has_keypoints):
        raise _bad_config(choice, f"it gives no {'masks' if choice.mode == 'mask' else 'COCO keypoints'}")
    is_rcnn = model.META_ARCHITECTURE == "GeneralizedRCNN" and not model.LOAD_PROPOSALS
    if not is_rcnn or config.INPUT.FORMAT not in ("RGB", "BGR"):
        raise _bad_config(choice, "it is no R-CNN that takes a colour picture")
    model.WEIGHTS, model.ROI_HEADS.SCORE_THRESH_TEST = "", MIN_SCORE
    return config


def read_weights(path: Path) -> dict[str, torch.Tensor]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise ModelError(f"The Detectron2 weights {path} cannot be read: {error.strerror}.") from error
    try:
        with file, warnings.catch_warnings(action="ignore"):
            if path.suffix.lower() == ".pkl":
                return {name: torch.from_numpy(array) for name, array in read_arrays(file, "model").items()}
            content = torch.load(file, map_location="cpu", weights_only=True)
            return {str(name): tensor.detach() for name, tensor in content.get("model", content).items()}
    except Exception as error:  # A damaged file can raise nearly anything.
        raise ModelError(
            f"{path.name} is damaged, or holds more than weights and could run code. Give a .pkl file from "
            "Detectron2's model zoo, or a .pth file from its trainer."
        ) from error


def zoo_url(choice: Choice) -> str:
    with warnings.catch_warnings(action="ignore"):
        from detectron2 import model_zoo
    try:
        return model_zoo.get_checkpoint_url(choice.config)
    except RuntimeError:
        raise ModelError(
            f"Detectron2's model zoo has no weights for {choice.config}. Name their file in "
            f"{variable(choice.mode, 'weights')}."
        ) from None


def _from_zoo(choice: Choice) -> Path:
    url = zoo_url(choice)
    name = url.rpartition("/")[2]

    def download(folder: Path) -> None:
        try:
            response = requests.get(url, timeout=TIMEOUT_SECONDS)
            response.raise_for_status()
            (folder / name).write_bytes(response.content)
            # A school's filter may answer with a page of its own, which must not be kept.
            read_weights(folder / name)
        except (requests.RequestException, ModelError) as error:
            raise ModelError(
                f"Detectron2's weights could not be downloaded from {url}. Check this computer's internet "
                f"connection, or copy that file here and name it in {variable(choice.mode, 'weights')}."
            ) from error

    return store.converted(f"detectron2-{Path(name).stem}", download) / name


def _fill(network: Any, weights: dict[str, torch.Tensor], path: Path, choice: Choice) -> None:
    given, wanted = (
        {key: value for key, value in state.items() if not any(part in key for part in DERIVED)}
        for state in (weights, network.state_dict())
    )
    shared = [key for key in wanted if key in given]
    faults = {
        "missing": [key for key in wanted if key not in given],
        "unknown": [key for key in given if key not in wanted],
        "of another shape": [key for key in shared if given[key].shape != wanted[key].shape],
        "not finite": [key for key in shared if not given[key].isfinite().all()],
    }
    if found := [f"{len(keys)} {fault}, such as {keys[0]}" for fault, keys in faults.items() if keys]:
        raise ModelError(
            f"The weights in {path.name} do not fit {Path(choice.config).name}: {'; '.join(found)}. Name the "
            f"config that they were trained with in {variable(choice.mode, 'config')}."
        )
    state = network.state_dict()
    state.update(given)
    network.load_state_dict(state)


def _bad_config(choice: Choice, cause: str) -> ModelError:
    return ModelError(
        f"The Detectron2 config {choice.config} cannot be used: {cause}. Set "
        f"{variable(choice.mode, 'config')} to a YAML file, or to a config's name in the model zoo."
    )


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].strip("'\"")[:200]
