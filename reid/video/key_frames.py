"""Frame sampling that follows the key frames, and decodes each group of pictures no further than it must.

At a phone's bit rate, decoding every frame costs more than all the models together.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator, Sequence

import av
import numpy as np

from reid.lanes import CORES, LANES
from reid.video.clock import seconds_of, seek
from reid.video.container import open_video
from reid.video.layout import Layout, check_size, decode, layout_of, settled
from reid.video.reading import TICK, sample_frames, skipping_unwanted, slot_of
from reid.video.remote import VideoFile
from reid.video.stalls import packets_of

# Seconds. Key frames this near to a whole number of steps apart can be the samples themselves.
IN_STEP = 0.07
# Seconds. In a longer time between two like frames, someone could have come and gone.
LONGEST_REST = 1.25


class _Group:
    """A key frame, the frames that depend on it, and the times among them that are wanted."""

    def __init__(self, packets: list[av.Packet], stream: av.VideoStream, layout: Layout) -> None:
        times = [round(seconds_of(stream, packet.pts or 0) - layout.origin, 6) for packet in packets]
        shown = (time for time, packet in zip(times, packets, strict=True) if not packet.is_discard)
        self.start = times[0]
        # Frames that are shown before their key frame depend on the group before.
        self.times = sorted(time for time in shown if time >= self.start)
        self.wanted: list[float] = []
        # No method, since a cycle would keep every group's frames until the garbage collector came.
        self._frames = _decoded(packets, times, self.wanted, stream, layout)
        self._peeked: list[np.ndarray | None] = []

    def choose(self, start: float, end: float, step: float, after: float) -> None:
        """At most one frame in each step of [start, end), and none in the step of `after`."""
        if not self.times:
            return
        length = (self.times[-1] - self.start) * len(self.times) / max(len(self.times) - 1, 1)
        is_in_step = length > step / 2 and abs(length - step * round(length / step)) < IN_STEP
        first, slack = (self.start, 0.01) if is_in_step else (step * slot_of(self.start, step), TICK)
        for target in np.arange(first, self.times[-1] + slack, step):
            for time in self.times[bisect.bisect_left(self.times, target - slack) :][:1]:
                if start <= time + TICK < end and slot_of(time, step) > slot_of(after, step):
                    self.wanted.append(after := time)

    def peek(self) -> np.ndarray | None:
        self._peeked = self._peeked or [next(self._frames, None)]
        return self._peeked[0]

    def take(self) -> np.ndarray | None:
        self.peek()
        return self._peeked.pop()


def _decoded(
    packets: list[av.Packet], times: list[float], wanted: list[float], stream: av.VideoStream, layout: Layout
) -> Iterator[np.ndarray]:
    """The wanted frames, up to the first that cannot be decoded."""
    waiting, last = list(wanted), max(map(times.index, wanted))
    needed = skipping_unwanted(packets[: last + 1], stream, layout.origin, wanted.__contains__)
    stream.codec_context.flush_buffers()
    for time, frame in decode(stream, itertools.chain(needed, [None])):
        if waiting and round(time - layout.origin, 6) == waiting[0]:
            check_size(frame.width, frame.height, "The video")
            waiting.pop(0)
            yield layout.to_rgb(frame)


def sample_from_key_frames(
    path: str | VideoFile,
    start: float,
    end: float,
    step: float,
    *,
    name: str = "The video",
    has_moved: Callable[[np.ndarray], bool] = lambda later: True,
) -> Iterator[tuple[float, np.ndarray | None]]:
    """A frame for every `step` seconds in [start, end), with its time.

    `has_moved` says whether a later frame differs from the last one given. Where it does not, the frames
    between the two are not decoded, and come as None.
    """
    path, _ = settled(path, name)
    layout, resume = layout_of(path, name), start
    with open_video(path, name) as (container, stream), open_video(path, name) as (_, twin):
        is_indexed = "mp4" in container.format.name and stream.codec_context.name in ("h264", "hevc")
        if is_indexed and (start <= 0 or seek(container, stream, layout.origin + start)):
            packets = _by_key_frame(packets_of(container, stream), layout.origin + end + LONGEST_REST)
            groups = _wanted_groups(packets, [stream, twin], layout, start, end, step)
            for time, frame, is_decoded in _frames_of(groups, has_moved):
                if not is_decoded:
                    break
                yield time, frame
                resume = step * (slot_of(time, step) + 1)
            else:
                if resume > start:
                    return
    # Other formats, and whatever follows a group that cannot be decoded by itself.
    yield from sample_frames(path, resume, end, step, name=name)


def _frames_of(
    groups: Iterator[_Group], has_moved: Callable[[np.ndarray], bool]
) -> Iterator[tuple[float, np.ndarray | None, bool]]:
    """Each time, its frame unless all is at rest, and whether decoding went well."""
    following = next(groups, None)
    while group := following:
        following, (first, *others) = next(groups, None), group.wanted
        yield first, (frame := group.take()), frame is not None
        is_near = others and following and following.wanted[0] - first < LONGEST_REST
        later = following.peek() if following and is_near else None
        is_resting = later is not None and not has_moved(later)
        for time in others:
            yield time, (frame := None if is_resting else group.take()), is_resting or frame is not None


def _wanted_groups(
    packets: Iterator[list[av.Packet]],
    streams: Sequence[av.VideoStream],
    layout: Layout,
    start: float,
    end: float,
    step: float,
) -> Iterator[_Group]:
    """They take turns at two decoders, so that one can look ahead while the other is half-way."""
    for stream in streams:
        stream.thread_type, stream.thread_count = "AUTO", CORES // LANES
    after, turn = -step, 0
    for own in packets:
        group = _Group(own, streams[turn], layout)
        group.choose(start, end, step, after)
        if group.wanted:
            yield group
            after, turn = group.wanted[-1], 1 - turn


def _by_key_frame(packets: Iterator[av.Packet], end: float) -> Iterator[list[av.Packet]]:
    group: list[av.Packet] = []
    for packet in packets:
        if packet.pts is None or packet.dts is None:
            continue
        if seconds_of(packet.stream, packet.dts) > end:
            break
        if packet.is_keyframe and group:
            yield group
            group = []
        group.append(packet)
    if group:
        yield group
