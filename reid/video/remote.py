"""A video behind a signed URL, of which only the parts that the decoder asks for are fetched."""

import io
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import requests

from reid.video.decoding import Decoding, PinnedPath

BLOCK_BYTES = 2**20
TIMEOUT_SECONDS = 30


class Unreachable(ConnectionError):
    """It says nothing about the video, which may be sound."""


@dataclass(frozen=True)
class RemoteFile:
    url: str = field(repr=False)
    size: int
    name: str = "The video"
    decoding: Decoding | None = None

    def open(self, mode: str = "rb") -> BinaryIO:
        return io.BufferedReader(_Ranges(self), BLOCK_BYTES)


VideoFile = Path | RemoteFile


def as_file(path: str | VideoFile) -> VideoFile:
    return Path(path) if isinstance(path, str) else path


def pinned(file: VideoFile, decoding: Decoding | None) -> VideoFile:
    """The same file, to be read with these choices. With none, they are made afresh."""
    if isinstance(file, RemoteFile):
        return replace(file, decoding=decoding)
    (path := PinnedPath(file)).decoding = decoding
    return path


def pin_of(file: VideoFile) -> Decoding | None:
    return file.decoding if isinstance(file, RemoteFile | PinnedPath) else None


def size_of(file: VideoFile) -> int:
    return file.size if isinstance(file, RemoteFile) else file.stat().st_size


class _Ranges(io.RawIOBase):
    def __init__(self, file: RemoteFile) -> None:
        self._file, self._position, self._http = file, 0, requests.Session()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self._file.size)[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._file.size - self._position)
        if count <= 0:
            return 0
        wanted = {"Range": f"bytes={self._position}-{self._position + count - 1}"}
        try:
            with self._http.get(
                self._file.url, headers=wanted, stream=True, timeout=TIMEOUT_SECONDS
            ) as answer:
                # Any other answer may be the whole video.
                content = answer.content if answer.status_code == 206 else b""
        except requests.RequestException as error:
            raise Unreachable(type(error).__name__) from None
        if len(content) != count:
            raise Unreachable(f"status {answer.status_code}")
        buffer[:count] = content
        self._position += count
        return count

    def close(self) -> None:
        self._http.close()
        super().close()
