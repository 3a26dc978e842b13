"""Arrays as bytes, with a format version and without pickle."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np


def pack(version: int, **arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, version=version, **arrays)
    return buffer.getvalue()


def unpack(version: int, data: bytes) -> dict[str, np.ndarray]:
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    found = int(arrays.pop("version"))
    if found != version:
        raise ValueError(f"These data are in format {found}, and this release reads format {version}.")
    return arrays


def renamed(fields: Mapping[str, Any], stored_as: Mapping[str, str]) -> dict[str, Any]:
    """Fields under their stored keys. A key never changes, though its field's name may."""
    return {stored_as.get(name, name): value for name, value in fields.items()}


def restored(arrays: Mapping[str, Any], stored_as: Mapping[str, str]) -> dict[str, Any]:
    """The inverse of `renamed`."""
    return renamed(arrays, {key: name for name, key in stored_as.items()})
