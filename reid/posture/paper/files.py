"""The paper's model as one .safetensors file, which holds numbers and runs no code."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from reid.errors import ModelError
from reid.posture.paper import MOST_SUBSPACES
from reid.posture.paper.model import Model
from reid.posture.paper.preprocessing import preprocess

# Raise this when the preprocessing or a layer changes its meaning.
FORMAT = 1
# Several times the largest model, so that a video named by mistake is not read into memory.
MOST_BYTES = 20_000_000


@dataclass(frozen=True)
class PaperModel:
    name: str
    model: Model

    def log_probabilities(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """A row for each of `square_crop`'s crops, with a column for each Pose."""
        return self.model.log_probabilities(preprocess(crops))


def to_bytes(model: Model) -> bytes:
    tensors = {**model.state_dict(), "format": torch.tensor(FORMAT), "poses": torch.tensor(model.poses)}
    checksum = torch.tensor(list(_checksum(tensors)), dtype=torch.uint8)
    return safetensors.torch.save({**tensors, "checksum": checksum})


def load_paper_model(path: Path | str) -> PaperModel:
    try:
        with Path(path).expanduser().open("rb") as file:
            tensors = safetensors.torch.load(file.read(MOST_BYTES))
        checksum = bytes(tensors.pop("checksum").tolist())
        if checksum != _checksum(tensors):
            raise _unusable(path, "it is damaged")
        if tensors.pop("format").item() != FORMAT:
            raise _unusable(path, "another version of Deskround wrote it")
        model = Model(tensors.pop("poses").tolist(), min(len(tensors["fusion.mappings"]), MOST_SUBSPACES))
        model.load_state_dict(tensors)
    except OSError as error:
        raise _unusable(path, error.strerror) from error
    except (safetensors.SafetensorError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise _unusable(path, "it is damaged, or is another kind of file") from error
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise _unusable(path, "some of its weights are not numbers")
    return PaperModel(f"liu-2020@{checksum.hex()[:12]}", model)


def _checksum(tensors: dict[str, torch.Tensor]) -> bytes:
    """The format itself does not notice a changed byte among the weights."""
    return hashlib.sha256(b"".join(tensors[key].numpy().tobytes() for key in sorted(tensors))).digest()


def _unusable(path: Path | str, cause: object) -> ModelError:
    return ModelError(
        f"The posture model {path} could not be loaded: {cause}. "
        "Give a file that `deskround posture train` wrote."
    )
