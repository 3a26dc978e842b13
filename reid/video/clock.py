"""One rising clock for a file whose timestamps step back, as where recordings were joined end to end."""

import bisect
import itertools
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import av
import numpy as np

from reid.errors import VideoError
from reid.video.decoding import Splice
from reid.video.stalls import packets_of, watched

MAX_SECONDS = 4 * 3600
# They have no index, can be entered at any byte, and give each packet's time of decoding.
STREAM_FORMATS = ("mpegts", "mpeg")
# A smaller step back is jitter, and the frames in it are passed over.
JITTER_SECONDS = 0.2
MOST_SPLICES = 1000
NEAR_ENOUGH_BYTES = 2**16


def check_length(seconds: float, name: str) -> None:
    if seconds > MAX_SECONDS:
        raise VideoError(f"{name} is longer than the limit of 4 hours. Trim it to the lesson.")


def seconds_of(stream: av.stream.Stream, stamp: int) -> float:
    return float(stamp * (stream.time_base or 0))


@dataclass(frozen=True, eq=False)
class Timestamps:
    """A row for each of a picture stream's packets, in the file's order and on its own clock."""

    positions: np.ndarray
    shown: np.ndarray
    lengths: np.ndarray
    # When it is decoded, where the format says so. Otherwise when it is shown, which can fall between frames.
    decoded: np.ndarray
    must_rise: np.ndarray
    can_wrap: bool
    end_of_any_stream: float

    @classmethod
    def read(cls, container: av.container.InputContainer, stream: av.VideoStream, name: str) -> "Timestamps":
        """From where the container stands. It stops as soon as the video is too long."""
        rows, position, end, elapsed, previous = array("d"), 0, 0.0, 0.0, math.inf
        is_stream = container.format.name in STREAM_FORMATS
        is_in_order = is_stream or not stream.codec_context.has_b_frames
        for packet in packets_of(container):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or packet.is_discard:
                continue
            shown, length = seconds_of(packet.stream, stamp), seconds_of(packet.stream, packet.duration or 0)
            end = max(end, shown + length)
            if packet.stream.index == stream.index:
                decoded = seconds_of(stream, packet.dts) if is_stream and packet.dts is not None else shown
                position = packet.pos or position
                rows.extend((position, shown, length, decoded, is_in_order or packet.is_keyframe))
                if packet.is_keyframe:
                    elapsed += decoded - previous if 0 < decoded - previous < 60 else 0
                    previous = decoded
                    check_length(elapsed - 60, name)
        positions, all_shown, lengths, all_decoded, must_rise = np.frombuffer(rows).reshape(-1, 5).T
        return cls(positions, all_shown, lengths, all_decoded, must_rise > 0, is_stream, end)

    def splices(self, name: str) -> tuple[Splice, ...]:
        """Each part follows straight on from the one before. A gap in a rising clock stays a gap."""
        steps = np.diff(self.decoded)
        usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0
        is_break = (steps < -JITTER_SECONDS) & self.must_rise[1:]
        # FFmpeg takes a long step back for the 33-bit clock running over, and adds 26.5 hours.
        is_break |= (steps > MAX_SECONDS) & self.can_wrap
        # One wrong timestamp is a leap and its undoing, in either order.
        is_stray = (np.abs(steps[:-1] + steps[1:]) < 3 * usual) & (np.abs(steps[1:]) > 10 * usual)
        is_stray &= is_break[:-1] | is_break[1:]
        is_break[:-1] |= is_stray
        is_break[1:] |= is_stray
        if is_break.sum() > MOST_SPLICES:
            raise VideoError(
                f"{name} has a clock that steps back more than {MOST_SPLICES:,} times, so its times cannot "
                "be trusted. Export it again as H.264 MP4."
            )
        ends, splices, shift = self.decoded + np.where(self.lengths > 0, self.lengths, usual), [], 0.0
        for start, stop in itertools.pairwise([0, *(np.flatnonzero(is_break) + 1)]):
            shift += ends[start:stop].max() - self.decoded[stop]
            splices.append((int(self.positions[stop]), round(float(shift), 6)))
        return tuple(splices)

    def span(self, splices: Sequence[Splice], origin: float) -> float:
        """Seconds from `origin` to the end of the last frame. One frame alone gives 0."""
        parts = np.searchsorted([position for position, _ in splices], self.positions, side="right")
        shown = self.shown + np.array([0, *(shift for _, shift in splices)])[parts]
        if shown.max(initial=origin) <= origin:
            return 0
        last = shown.argmax()
        length = self.lengths[last] or shown[last] - shown[shown < shown[last]].max(initial=origin)
        return round(float(shown[last] + length - origin), 6)


def spliced(packets: Iterable[av.Packet], splices: Sequence[Splice]) -> Iterator[av.Packet]:
    """The picture's packets, with their timestamps on the rising clock."""
    part = None
    for packet in packets:
        if splices and packet.size:
            part = part if packet.pos is None else _part_at(packet.pos, splices)
            if part is None:
                continue  # The tail of a packet that a seek has cut.
            _shift(packet, splices[part - 1][1] if part else 0)
        yield packet


def spliced_sound(packets: Iterable[av.Packet], splices: Sequence[Splice]) -> Iterator[av.Packet]:
    """Sound lies a little before or after its picture, so near a splice it takes the shift that fits."""
    shifts, part, previous = [0, *(shift for _, shift in splices)], 0, None
    for packet in packets:
        if splices and packet.pts is not None:
            part = part if packet.pos is None else _part_at(packet.pos, splices)
            time, shift = seconds_of(packet.stream, packet.pts), shifts[part]
            if previous is not None:
                nearby = np.array(shifts[max(part - 1, 0) : part + 2])
                errors = np.abs(time + nearby - previous)
                shift = nearby[errors.argmin()] if errors.min() < 1 else shift
            _shift(packet, shift)
            previous = time + shift
        yield packet


def seek(
    container: av.container.InputContainer,
    stream: av.VideoStream,
    time: float,
    splices: Sequence[Splice] = (),
) -> bool:
    """To about that time on the rising clock, if the file allows it."""
    try:
        if not splices:
            watched(container.seek, int(time / seconds_of(stream, 1)), stream=stream)
        elif container.format.name in STREAM_FORMATS:
            _seek_by_bytes(container, stream, time, splices)
        else:
            return False
    except av.FFmpegError:
        return False
    return True


def _seek_by_bytes(
    container: av.container.InputContainer, stream: av.VideoStream, time: float, splices: Sequence[Splice]
) -> None:
    """FFmpeg's own search would land in any of the parts that have that timestamp."""
    low, high = 0, container.size or 0
    while high - low > NEAR_ENOUGH_BYTES:
        watched(container.seek, middle := (low + high) // 2, unsupported_byte_offset=True)
        stamps = (packet.pts for packet in spliced(packets_of(container, stream), splices))
        stamp = next((each for each in stamps if each is not None), None)
        low, high = (
            (middle, high) if stamp is not None and seconds_of(stream, stamp) <= time else (low, middle)
        )
    watched(container.seek, low, unsupported_byte_offset=True)


def _part_at(position: int, splices: Sequence[Splice]) -> int:
    return bisect.bisect(splices, (position, math.inf))


def _shift(packet: av.Packet, seconds: float) -> None:
    ticks = round(seconds / seconds_of(packet.stream, 1))
    packet.pts, packet.dts = (None if stamp is None else stamp + ticks for stamp in (packet.pts, packet.dts))
