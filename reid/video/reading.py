"""Probing and frame sampling: upright RGB with square pixels. Times are seconds from the first frame."""

import bisect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import av
import numpy as np

from reid.errors import VideoError
from reid.video.clock import MAX_SECONDS, STREAM_FORMATS, Timestamps, check_length, seconds_of, seek, spliced
from reid.video.container import check_is_one_file, cut_off, damaged, ends_early, open_video, still_picture
from reid.video.decoding import Decoding, Splice
from reid.video.layout import Layout, can_step_back, check_size, decode, layout_of, settled, track_and_shape
from reid.video.remote import VideoFile, as_file, pin_of, pinned, size_of
from reid.video.stalls import packets_of

MAX_BYTES = 20 * 10**9
# Seconds. A long video has the longer segments, in which lanes wait less for each other.
SEGMENT_SECONDS, LONG_SEGMENT_SECONDS = 30, 120
# Timestamps are rounded to the container's tick, which is often a millisecond.
TICK = 1e-4
# Seconds. Stored times may have been rounded by this much.
ROUNDING = 0.011
WORTH_A_JUMP_SECONDS = 1


@dataclass(frozen=True)
class VideoInfo:
    duration: float
    width: int
    height: int
    decoding: Decoding = field(default_factory=Decoding)


def probe(path: str | VideoFile, *, name: str | None = None) -> VideoInfo:
    """Checks that the file is a whole video within the limits, decoding only its first frame."""
    path = as_file(path)
    name = name or path.name
    if size_of(path) > MAX_BYTES:
        raise VideoError(f"{name} is larger than the limit of 20 GB. Export it at a lower quality.")
    pin = pin_of(path)
    with open_video(path, name) as (container, _):
        if ends_early(path):
            raise cut_off(name)
        if not pin:
            check_is_one_file(path, name)
        decoding = pin or track_and_shape(container)
    path = pinned(path, decoding)
    with open_video(path, name) as (container, stream):
        check_size(stream.width, stream.height, name)
        layout = Layout.of(container, stream, decoding, name)
        _check_stated_length(container, stream, layout.origin, name)
    with open_video(path, name) as (container, stream):
        duration, splices = _duration(container, stream, layout.origin, pin, name)
    return VideoInfo(duration, *layout.upright_size, replace(decoding, splices=splices))


def segments(duration: float) -> list[tuple[float, float]]:
    """Pieces that can be scanned in any order."""
    longest = LONG_SEGMENT_SECONDS if duration >= 5 * LONG_SEGMENT_SECONDS else SEGMENT_SECONDS
    return split(0, duration, math.ceil(duration / longest))


def split(start: float, end: float, count: int) -> list[tuple[float, float]]:
    """Into at most so many even pieces, each from one whole second to another."""
    starts = {start + math.ceil((end - start) * index / count) for index in range(1, count)}
    return list(
        itertools.pairwise([float(start), *sorted(float(each) for each in starts if each < end), end])
    )


def frame_at(path: str | VideoFile, time: float, *, name: str = "The video") -> np.ndarray:
    """The frame on show at `time`, as upright RGB at full size."""
    shown = None
    for layout, frame_time, frame in _frames(as_file(path), name, time):
        if shown is not None and frame_time > time + TICK:
            break
        shown = layout, frame
    if shown is None:
        raise damaged(name)
    return shown[0].to_rgb(shown[1])


def sample_frames(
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
    for layout, time, frame in _frames(as_file(path), name, start, _first_of_each(step)):
        if time + TICK >= end:
            return
        slot = slot_of(time, step)
        if time + TICK >= start and (last_slot is None or slot > last_slot):
            last_slot = slot
            yield time, layout.to_rgb(frame, size)


def frames_at(
    path: str | VideoFile, times: Sequence[float], *, name: str = "The video"
) -> Iterator[np.ndarray]:
    """The frames whose own times these are, in rising order, each decoded from its key frame."""
    if not times:
        return
    path, _ = settled(path, name)
    layout, keys = _key_frames(path, name, times[0], times[-1])
    frames: Iterator[tuple[Layout, float, av.VideoFrame]] = iter(())
    shown, shown_at = None, -math.inf

    def is_wanted(time: float) -> bool:
        return bisect.bisect(times, time - ROUNDING) < bisect.bisect(times, time + ROUNDING)

    for time in times:
        key = keys[bisect.bisect(keys, time + TICK) - 1]
        if shown is None or key - shown_at > WORTH_A_JUMP_SECONDS:
            frames = _frames(path, name, time, is_wanted, layout)
        while shown_at < time - TICK and (following := next(frames, None)):
            _, shown_at, shown = following
        if shown is None:
            raise damaged(name)
        yield layout.to_rgb(shown)


def first_frame_time(path: VideoFile, name: str) -> float:
    """On the file's own clock, which its sound shares."""
    return layout_of(path, name).origin


def _check_stated_length(
    container: av.container.InputContainer, stream: av.VideoStream, origin: float, name: str
) -> None:
    """Where the header says that it is too long, one jump can confirm it without reading four hours."""
    stated = (container.duration or 0) / av.time_base
    if stated > MAX_SECONDS and seek(container, stream, origin + MAX_SECONDS):
        for packet in packets_of(container, stream):
            if packet.pts is not None and not packet.is_discard:
                time = seconds_of(stream, packet.pts) - origin
                if container.format.name in STREAM_FORMATS and abs(time - MAX_SECONDS) > 60:
                    return  # Its clock leaps over the limit, and may only have restarted.
                check_length(time, name)


def slot_of(time: float, step: float) -> int:
    return math.floor((time + TICK) / step)


def _frames(
    path: VideoFile,
    name: str,
    start: float,
    is_wanted: Callable[[float], bool] | None = None,
    layout: Layout | None = None,
) -> Iterator[tuple[Layout, float, av.VideoFrame]]:
    """Frames from some time at or before `start`. Unwanted ones may be left out."""
    path, decoding = settled(path, name)
    layout = layout or layout_of(path, name)
    # A format without an index can land after the place asked for, so ask again further back.
    for margin in (0, 2, 15, 120, math.inf):
        with open_video(path, name) as (container, stream):
            stream.thread_type = "AUTO"
            seeking = start - margin > 0
            if seeking and not seek(container, stream, layout.origin + start - margin, decoding.splices):
                continue
            packets = spliced(packets_of(container, stream), decoding.splices)
            if decoding.splices and container.format.name not in STREAM_FORMATS:
                packets = _from_key_frame(packets, path, name, start)
            if is_wanted and container.format.name != "avi":
                packets = skipping_unwanted(packets, stream, layout.origin, is_wanted)
            frames = decode(stream, packets)
            first = list(itertools.islice(frames, 1))
            if seeking and (not first or first[0][0] - layout.origin > start + TICK):
                continue
            for time, frame in itertools.chain(first, frames):
                check_size(frame.width, frame.height, name)
                yield layout, round(time - layout.origin, 6), frame
            return


def _key_frames(path: VideoFile, name: str, start: float, end: float) -> tuple[Layout, list[float]]:
    """The times between two others from which decoding can begin, after minus infinity."""
    keys = [-math.inf]
    path, decoding = settled(path, name)
    layout = layout_of(path, name)
    with open_video(path, name) as (container, stream):
        seek(container, stream, layout.origin + start, decoding.splices)
        for packet in spliced(packets_of(container, stream), decoding.splices):
            if packet.pts is not None:
                time = seconds_of(stream, packet.pts) - layout.origin
                if packet.is_keyframe:
                    keys.append(time)
                if time > end:
                    break
    return layout, sorted(keys)


def _from_key_frame(
    packets: Iterator[av.Packet], path: VideoFile, name: str, time: float
) -> Iterator[av.Packet]:
    """Where no seek can be trusted, what comes before is read but not decoded."""
    layout, keys = _key_frames(path, name, time, time)
    key = layout.origin + keys[bisect.bisect(keys, time + TICK) - 1]
    return itertools.dropwhile(
        lambda packet: packet.pts is None or seconds_of(packet.stream, packet.pts) < key - TICK, packets
    )


def _first_of_each(step: float) -> Callable[[float], bool]:
    """For times in the order of decoding."""
    earliest: dict[int, float] = {}

    def is_first(time: float) -> bool:
        slot = slot_of(time, step)
        earliest[slot] = min(earliest.get(slot, time), time)
        return earliest[slot] == time

    return is_first


def skipping_unwanted(
    packets: Iterable[av.Packet], stream: av.VideoStream, origin: float, is_wanted: Callable[[float], bool]
) -> Iterator[av.Packet]:
    """Lets H.264's decoder drop a frame that is not wanted and that no other depends on."""
    for packet in packets:
        if stream.codec_context.name == "h264":
            wanted = packet.pts is None or is_wanted(round(seconds_of(stream, packet.pts) - origin, 6))
            stream.codec_context.skip_frame = "DEFAULT" if wanted else "NONREF"
        yield packet


def _duration(
    container: av.container.InputContainer,
    stream: av.VideoStream,
    origin: float,
    pin: Decoding | None,
    name: str,
) -> tuple[float, tuple[Splice, ...]]:
    """From the packets' timestamps, because headers miscount and browsers write none."""
    stated = (container.duration or 0) / av.time_base
    if "mp4" in container.format.name and len(stream.index_entries) > 0:
        seek(container, stream, origin + seconds_of(stream, stream.duration or 0) - SEGMENT_SECONDS)
    size = container.size or math.inf
    if any(entry.pos + entry.size > size for entry in stream.index_entries[-1:]):
        raise cut_off(name)
    stamps = Timestamps.read(container, stream, name)
    splices = pin.splices if pin else stamps.splices(name) if can_step_back(container) else ()
    if not (duration := stamps.span(splices, origin)):
        raise still_picture(name)
    # These formats state their length at the front, and their structure need not show a cut.
    states_length = container.format.name in ("asf", "flv", "mxf", "matroska,webm")
    if states_length and max(stamps.end_of_any_stream, duration) < 0.98 * stated - 1:
        raise cut_off(name)
    # The last frame can stay for hours. One that only ends a full four hours is let off.
    check_length(duration - 1, name)
    return duration, splices
