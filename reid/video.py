"""Upright pictures on the video's true clock. Times are seconds from the first frame."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import av
import numpy as np

from reid.container import cut_off, damaged, ends_early, open_video, still_picture
from reid.errors import VideoError
from reid.remote import VideoFile, as_file, size_of
from reid.stalls import packets_of, watched

MAX_BYTES = 20 * 10**9
MAX_SECONDS = 4 * 3600
MAX_LONG_SIDE, MAX_SHORT_SIDE = 8192, 4320
STRETCH_SECONDS = 30
# Timestamps are rounded to the container's tick, which is often a millisecond.
TICK = 1e-4
WORTH_A_JUMP_SECONDS = 1


@dataclass(frozen=True)
class VideoInfo:
    duration: float
    width: int
    height: int


def probe(path: str | VideoFile, *, name: str | None = None) -> VideoInfo:
    """Checks that the file is a whole video within the limits, decoding only its first frame."""
    path = as_file(path)
    name = name or path.name
    if size_of(path) > MAX_BYTES:
        raise VideoError(f"{name} is larger than the limit of 20 GB. Export it at a lower quality.")
    with open_video(path, name) as (container, stream):
        if ends_early(path):
            raise cut_off(name)
        _check_size(stream.width, stream.height, name)
        layout = _Layout.of(container, stream, name)
        _check_stated_length(container, stream, layout.origin, name)
    with open_video(path, name) as (container, stream):
        duration = _duration(container, stream, layout.origin, name)
    return VideoInfo(duration, *layout.upright_size)


def stretches(duration: float) -> list[tuple[float, float]]:
    """Pieces of at most 30 s, from one whole second to another, that can be scanned in any order."""
    count = max(math.ceil(duration / STRETCH_SECONDS), 1)
    starts = [float(math.ceil(duration * index / count)) for index in range(count)]
    return list(itertools.pairwise([*starts, duration]))


def frame_at(path: str | VideoFile, time: float, *, name: str = "The video") -> np.ndarray:
    """The picture on show at `time`, as upright RGB at full size."""
    shown = None
    for layout, frame_time, frame in _frames(as_file(path), name, time):
        if shown is not None and frame_time > time + TICK:
            break
        shown = layout, frame
    if shown is None:
        raise damaged(name)
    return shown[0].picture(shown[1])


def pictures(
    path: str | VideoFile,
    start: float,
    end: float,
    step: float,
    *,
    name: str = "The video",
    size: tuple[int, int] | None = None,
) -> Iterator[tuple[float, np.ndarray]]:
    """The first frame of every `step` seconds in [start, end), with its time."""
    last_slot = None
    for layout, time, frame in _frames(as_file(path), name, start, step):
        if time + TICK >= end:
            return
        slot = _slot(time, step)
        if time + TICK >= start and (last_slot is None or slot > last_slot):
            last_slot = slot
            yield time, layout.picture(frame, size)


def pictures_at(
    path: str | VideoFile, times: Sequence[float], step: float, *, name: str = "The video"
) -> Iterator[np.ndarray]:
    """The pictures that `pictures` gave at these rising times, each decoded from the key frame before it."""
    if not times:
        return
    layout, keys = _key_frames(as_file(path), name, times[0], times[-1])
    frames: Iterator[tuple[_Layout, float, av.VideoFrame]] = iter(())
    shown, shown_at = None, -math.inf
    for time in times:
        key = keys[bisect.bisect(keys, time + TICK) - 1]
        if shown is None or key - shown_at > WORTH_A_JUMP_SECONDS:
            frames = _frames(as_file(path), name, time, step, layout)
        while shown_at < time - TICK and (following := next(frames, None)):
            _, shown_at, shown = following
        if shown is None:
            raise damaged(name)
        yield layout.picture(shown)


def first_frame_time(path: VideoFile, name: str) -> float:
    """On the file's own clock, which its sound shares."""
    with open_video(path, name) as (container, stream):
        return _Layout.of(container, stream, name).origin


def _check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > MAX_LONG_SIDE or min(width, height) > MAX_SHORT_SIDE:
        raise VideoError(
            f"{name} is {width}×{height} pixels, more than the limit of 8K. Export it at a smaller size."
        )


def _check_length(seconds: float, name: str) -> None:
    if seconds > MAX_SECONDS:
        raise VideoError(f"{name} is longer than the limit of 4 hours. Trim it to the lesson.")


def _check_stated_length(
    container: av.container.InputContainer, stream: av.VideoStream, origin: float, name: str
) -> None:
    """Where the header says that it is too long, one jump can confirm it without reading four hours."""
    stated = (container.duration or 0) / av.time_base
    if stated > MAX_SECONDS and _seek(container, stream, origin + MAX_SECONDS):
        for packet in packets_of(container, stream):
            if packet.pts is not None and not packet.is_discard:
                _check_length(_seconds(stream, packet.pts) - origin, name)


def _slot(time: float, step: float) -> int:
    return math.floor((time + TICK) / step)


@dataclass(frozen=True)
class _Layout:
    """What the first frame fixes: the clock's zero, the size and the way up."""

    origin: float
    width: int
    height: int
    transposed: bool
    x_direction: int
    y_direction: int

    @classmethod
    def of(cls, container: av.container.InputContainer, stream: av.VideoStream, name: str) -> "_Layout":
        first = next(_decode(stream, packets_of(container, stream)), None)
        if first is None:
            raise damaged(name)
        time, frame = first
        _check_size(frame.width, frame.height, name)
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5]
        transposed = bool(abs(b) > abs(a))
        x, y = (c, b) if transposed else (a, d)
        return cls(time, frame.width, frame.height, transposed, -1 if x < 0 else 1, -1 if y < 0 else 1)

    @property
    def upright_size(self) -> tuple[int, int]:
        return (self.height, self.width) if self.transposed else (self.width, self.height)

    def picture(self, frame: av.VideoFrame, upright_size: tuple[int, int] | None = None) -> np.ndarray:
        # The size is always given, because a browser's recording can change size midway.
        width, height = (upright_size or self.upright_size)[:: -1 if self.transposed else 1]
        pixels = frame.to_ndarray(format="rgb24", width=width, height=height)
        if self.transposed:
            pixels = pixels.transpose(1, 0, 2)
        return np.ascontiguousarray(pixels[:: self.y_direction, :: self.x_direction])


def _decode(stream: av.VideoStream, packets: Iterator[av.Packet]) -> Iterator[tuple[float, av.VideoFrame]]:
    for packet in packets:
        try:
            frames = watched(stream.decode, packet)
        except av.InvalidDataError:
            continue  # One bad frame must not cost the lesson.
        for frame in frames:
            stamp = frame.best_effort_timestamp
            if stamp is not None:
                yield _seconds(stream, stamp), frame


def _seconds(stream: av.stream.Stream, stamp: int) -> float:
    return float(stamp * (stream.time_base or 0))


def _frames(
    path: VideoFile, name: str, start: float, step: float | None = None, layout: _Layout | None = None
) -> Iterator[tuple[_Layout, float, av.VideoFrame]]:
    """Frames from some time at or before `start`. With a `step`, unwanted ones may be left out."""
    if layout is None:
        with open_video(path, name) as (container, stream):
            layout = _Layout.of(container, stream, name)
    # A format without an index can land after the place asked for, so ask again further back.
    for margin in (0, 2, 15, 120, math.inf):
        with open_video(path, name) as (container, stream):
            stream.thread_type = "AUTO"
            seeking = start - margin > 0
            if seeking and not _seek(container, stream, layout.origin + start - margin):
                continue
            packets = packets_of(container, stream)
            if step and stream.codec_context.name == "h264" and container.format.name != "avi":
                packets = _skipping_unwanted(packets, stream, layout.origin, step)
            frames = _decode(stream, packets)
            first = list(itertools.islice(frames, 1))
            if seeking and (not first or first[0][0] - layout.origin > start + TICK):
                continue
            for time, frame in itertools.chain(first, frames):
                _check_size(frame.width, frame.height, name)
                yield layout, round(time - layout.origin, 6), frame
            return


def _key_frames(path: VideoFile, name: str, start: float, end: float) -> tuple[_Layout, list[float]]:
    """The times between two others from which decoding can begin, after minus infinity."""
    keys = [-math.inf]
    with open_video(path, name) as (container, stream):
        layout = _Layout.of(container, stream, name)
        _seek(container, stream, layout.origin + start)
        for packet in packets_of(container, stream):
            if packet.pts is not None:
                time = _seconds(stream, packet.pts) - layout.origin
                if packet.is_keyframe:
                    keys.append(time)
                if time > end:
                    break
    return layout, sorted(keys)


def _seek(container: av.container.InputContainer, stream: av.VideoStream, time: float) -> bool:
    try:
        watched(container.seek, int(time / _seconds(stream, 1)), stream=stream)
    except av.FFmpegError:
        return False
    return True


def _skipping_unwanted(
    packets: Iterator[av.Packet], stream: av.VideoStream, origin: float, step: float
) -> Iterator[av.Packet]:
    """Lets the decoder drop a frame that is not the first of its step and that no other depends on."""
    earliest: dict[int, int] = {}
    for packet in packets:
        wanted = True
        if packet.pts is not None:
            slot = _slot(_seconds(stream, packet.pts) - origin, step)
            earliest[slot] = min(earliest.get(slot, packet.pts), packet.pts)
            wanted = earliest[slot] == packet.pts
        stream.codec_context.skip_frame = "DEFAULT" if wanted else "NONREF"
        yield packet


def _duration(
    container: av.container.InputContainer, stream: av.VideoStream, origin: float, name: str
) -> float:
    """From the packets' timestamps, because headers miscount and browsers write none."""
    stated = (container.duration or 0) / av.time_base
    indexed = "mp4" in container.format.name and len(stream.index_entries) > 0
    if indexed:
        _seek(container, stream, origin + _seconds(stream, stream.duration or 0) - STRETCH_SECONDS)
    size = container.size or math.inf
    if any(entry.pos + entry.size > size for entry in stream.index_entries[-1:]):
        raise cut_off(name)
    last = previous = origin
    last_length = any_end = 0.0
    for packet in packets_of(container):
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or packet.is_discard:
            continue
        time, length = _seconds(packet.stream, stamp), _seconds(packet.stream, packet.duration or 0)
        any_end = max(any_end, time + length)
        if packet.stream.index == stream.index and time > last:
            previous, last, last_length = last, time, length
        _check_length(last - origin, name)
    if last == origin:
        raise still_picture(name)
    # These formats state their length at the front, and their structure need not show a cut.
    if container.format.name in ("asf", "flv", "mxf", "matroska,webm") and any_end < 0.98 * stated - 1:
        raise cut_off(name)
    duration = round(last + (last_length or last - previous) - origin, 6)
    # The last frame can stay for hours. One that only ends a full four hours is let off.
    _check_length(duration - 1, name)
    return duration
