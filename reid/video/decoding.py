"""The choices that fix a video's pixels and clock. Boxes hold only for the choices that found them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

# From this byte of the file on, this many seconds are added to its timestamps.
Splice = tuple[int, float]


@dataclass(frozen=True)
class Decoding:
    """The defaults are how a video was read before any choice was stored with it."""

    track: int | None = None  # A stream's index. With none, the largest picture.
    pixel_aspect: float = 1  # A stored pixel's width over its height.
    splices: tuple[Splice, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Decoding":
        return cls(**{**stored, "splices": tuple(map(tuple, stored.get("splices", ())))})


class PinnedPath(type(Path())):  # type: ignore[misc]
    """A video on disk that must be read as it was before."""

    decoding: Decoding | None = None
