"""What holds for the whole of a video: its stream, its clock, and its frames' size and way up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from reid.errors import VideoError
from reid.video import hdr
from reid.video.clock import STREAM_FORMATS, Timestamps, seconds_of, spliced
from reid.video.container import damaged, main_track, open_video
from reid.video.decoding import Decoding
from reid.video.remote import VideoFile, as_file, pin_of, pinned
from reid.video.stalls import packets_of, watched

MAX_LONG_SIDE, MAX_SHORT_SIDE = 8192, 4320
# No camera's pixels are further from square, so a header that says so is wrong.
MAX_PIXEL_ASPECT = 4


@dataclass(frozen=True)
class Layout:
    """What the first frame fixes: the clock's zero, the size and the way up."""

    origin: float
    width: int
    height: int
    transposed: bool
    x_direction: int
    y_direction: int

    @classmethod
    def of(
        cls, container: av.container.InputContainer, stream: av.VideoStream, decoding: Decoding, name: str
    ) -> "Layout":
        first = next(decode(stream, spliced(packets_of(container, stream), decoding.splices)), None)
        if first is None:
            raise damaged(name)
        time, frame = first
        width = max(round(frame.width * decoding.pixel_aspect), 1)
        check_size(max(width, frame.width), frame.height, name)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5]
        transposed = bool(abs(b) > abs(a))
        x, y = (c, b) if transposed else (a, d)
        return cls(time, width, frame.height, transposed, -1 if x < 0 else 1, -1 if y < 0 else 1)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    def to_rgb(self, frame: av.VideoFrame, upright_size: tuple[int, int] | None = None) -> np.ndarray:
        # The size is always given, because a browser's recording can change size midway.
        width, height = (upright_size or self.upright_size)[:: -1 if self.transposed else 1]
        is_hdr = frame.color_trc in (hdr.PQ, hdr.HLG)
        pixels = frame.to_ndarray(format="rgb48le" if is_hdr else "rgb24", width=width, height=height)
        if is_hdr:
            pixels = hdr.tone_mapped(pixels, frame.color_trc, frame.color_primaries)
        if self.transposed:
            pixels = pixels.transpose(1, 0, 2)
        return np.ascontiguousarray(pixels[:: self.y_direction, :: self.x_direction])


def settled(path: str | VideoFile, name: str) -> tuple[VideoFile, Decoding]:
    """The file, pinned to the choices that it came with, or else to those that `probe` would make."""
    path = as_file(path)
    if decoding := pin_of(path):
        return path, decoding
    if isinstance(path, Path):
        status = path.stat()
        decoding = _remembered_decoding(path, name, (status.st_ino, status.st_size, status.st_mtime_ns))
    else:
        decoding = _decoding(path, name)
    return pinned(path, decoding), decoding


def layout_of(path: VideoFile, name: str) -> Layout:
    path, decoding = settled(path, name)
    with open_video(path, name) as (container, stream):
        return Layout.of(container, stream, decoding, name)


def track_and_shape(container: av.container.InputContainer) -> Decoding:
    stream = main_track(container)
    aspect = float(stream.sample_aspect_ratio or 1)
    return Decoding(stream.index, aspect if 1 / MAX_PIXEL_ASPECT <= aspect <= MAX_PIXEL_ASPECT else 1)


def can_step_back(container: av.container.InputContainer) -> bool:
    """Other formats count frames, or list how long each one lasts."""
    return container.format.name in (*STREAM_FORMATS, "matroska,webm", "flv", "asf", "ogg")


def check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > MAX_LONG_SIDE or min(width, height) > MAX_SHORT_SIDE:
        raise VideoError(
            f"{name} is {width}×{height} pixels, more than the limit of 8K. Export it at a smaller size."
        )


def decode(
    stream: av.VideoStream, packets: Iterator[av.Packet | None]
) -> Iterator[tuple[float, av.VideoFrame]]:
    """None asks for the frames that the decoder still holds."""
    for packet in packets:
        try:
            frames = watched(stream.decode, packet)
        except av.InvalidDataError:
            continue  # One bad frame must not cost the lesson.
        for frame in frames:
            stamp = frame.best_effort_timestamp
            if stamp is not None:
                yield seconds_of(stream, stamp), frame


def _decoding(path: VideoFile, name: str) -> Decoding:
    with open_video(path, name) as (container, _):
        decoding = track_and_shape(container)
        if not can_step_back(container):
            return decoding
    with open_video(pinned(path, decoding), name) as (container, stream):
        return replace(decoding, splices=Timestamps.read(container, stream, name).splices(name))


@lru_cache(maxsize=16)
def _remembered_decoding(path: Path, name: str, version: object) -> Decoding:
    """Finding the splices reads the whole file, and each of its segments asks."""
    return _decoding(path, name)
