"""Finds a model's files, downloading them once, and keeps what is converted from them."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub
from filelock import FileLock
from platformdirs import user_cache_path

from reid.errors import ModelError

# No pickled weights: loading them can run code.
FILES = ["*.json", "*.safetensors"]
HUB_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Source:
    """A model in the transformers layout, on this machine."""

    name: str
    setting: str
    folder: Path
    digest: str
    config: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.name}@{self.digest}"

    def unusable(self, cause: object) -> ModelError:
        return _unusable(self.name, self.setting, cause)


def find(setting: str, default: str) -> Source:
    """The model that the environment variable `setting` names: a folder, or a name on the hub."""
    return named(os.environ.get(setting) or default, setting)


def named(name: str, setting: str) -> Source:
    """`setting` is the variable that an error tells the user to change."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        name = folder.resolve().name
    else:
        folder = _cached(name) or _download(name, setting)
    if not _is_complete(folder):
        raise _unusable(
            name, setting, "config.json, preprocessor_config.json or model.safetensors is missing"
        )
    digest = hashlib.sha256()
    for path in [folder / "config.json", *sorted(folder.glob("*.safetensors"))]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise _unusable(name, setting, "its config.json is damaged") from error
    return Source(name, setting, folder, digest.hexdigest()[:12], config)


def is_on_this_machine(name: str) -> bool:
    return Path(name).expanduser().is_dir() or _cached(name) is not None


def converted(key: str, convert: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`, which `convert` fills the first time. It exists whole or not at all."""
    cache = Path(os.environ.get("DESKROUND_MODEL_CACHE") or user_cache_path("deskround") / "models")
    folder, partial = cache / key, cache / f"{key}.partial"
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / f"{key}.lock"):
            if not folder.is_dir():
                partial.mkdir(exist_ok=True)
                convert(partial)
                partial.rename(folder)
    except OSError as error:
        raise ModelError(
            f"The converted model could not be saved in {cache}: {error.strerror}. Free some space there, "
            "or set DESKROUND_MODEL_CACHE to another folder."
        ) from error
    return folder


def _unusable(name: str, setting: str, cause: object) -> ModelError:
    return ModelError(
        f"The model {name} could not be loaded: {cause}. Download it again, or set {setting} to another "
        "model's name or folder."
    )


def _is_complete(folder: Path) -> bool:
    settings = [folder / "config.json", folder / "preprocessor_config.json"]
    return all(path.is_file() for path in settings) and any(folder.glob("*.safetensors"))


def _cached(name: str) -> Path | None:
    try:
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=FILES, local_files_only=True))
    except (OSError, ValueError):
        return None
    return folder if _is_complete(folder) else None


def _download(name: str, setting: str) -> Path:
    try:
        # The download itself retries for minutes, so first ask a question that fails quickly.
        huggingface_hub.model_info(name, revision="main", timeout=HUB_TIMEOUT_SECONDS)
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=FILES))
    except huggingface_hub.errors.HFValidationError as error:
        raise ModelError(f"{setting} is {name}, which is neither a folder nor a model's name.") from error
    except Exception as error:  # The hub, its HTTP client and the disk share no error type.
        raise ModelError(
            f"The model {name} could not be downloaded: {_why(error)}. It is needed once, before the first "
            f"video. Check this computer's internet connection and try again, or set {setting} to a "
            "folder that holds the model."
        ) from error


def _why(error: Exception) -> str:
    if isinstance(error, huggingface_hub.errors.RepositoryNotFoundError):
        return "Hugging Face has no public model of that name"
    if isinstance(error, huggingface_hub.errors.HfHubHTTPError):
        return f"Hugging Face answered with error {error.response.status_code}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"Hugging Face could not be reached ({detail})"
