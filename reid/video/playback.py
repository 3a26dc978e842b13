"""A copy that any browser can play and seek in: H.264 on the true clock, with no tags."""

import heapq
from collections.abc import Callable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import av
import numpy as np

from reid.video.clock import spliced_sound
from reid.video.container import open_video
from reid.video.layout import settled
from reid.video.reading import VideoInfo, first_frame_time, sample_frames
from reid.video.repacking import can_be_repacked, repacking
from reid.video.stalls import packets_of, watched

LONGEST_SIDE = 1280
MOST_FRAMES_PER_SECOND = 30
TICKS = 90_000
SAMPLE_RATE = 32_000
# A key frame at least this often keeps a seek quick, whatever the frame rate.
KEY_FRAME_SECONDS = 4

Thing = TypeVar("Thing")
Timed = Iterator[tuple[float, Thing]]


def playback_size(info: VideoInfo) -> tuple[int, int]:
    scale = min(LONGEST_SIDE / max(info.width, info.height), 1)
    width, height = (2 * max(round(side * scale / 2), 1) for side in (info.width, info.height))
    return width, height


def write_video(
    path: Path,
    size: tuple[int, int],
    frames: Iterator[tuple[float, np.ndarray]],
    sound: Iterator[tuple[float, av.AudioFrame]] | None = None,
) -> None:
    """An MP4 made of pixels and samples alone, so that nothing else of the original can reach it."""
    with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as container:
        video = container.add_stream(
            "libx264", rate=MOST_FRAMES_PER_SECOND, options={"preset": "superfast", "crf": "26", "bf": "0"}
        )
        video.width, video.height, video.pix_fmt = *size, "yuv420p"
        video.codec_context.time_base, video.codec_context.thread_type = Fraction(1, TICKS), "AUTO"
        _interleave(container, _encoded(video, _stamped(frames)), sound)


def _interleave(
    container: av.container.OutputContainer, picture: Timed[av.Packet], sound: Timed[av.AudioFrame] | None
) -> None:
    streams = [picture]
    if sound:
        audio = container.add_stream("aac", rate=SAMPLE_RATE, layout="mono", options={"aac_coder": "fast"})
        streams.append(_encoded(audio, sound))
    for _, packet in heapq.merge(*streams, key=lambda timed: timed[0]):
        container.mux(packet)


def _encoded(stream: av.VideoStream | av.AudioStream, frames: Timed[Any]) -> Timed[av.Packet]:
    time = 0.0
    for time, frame in frames:
        yield from ((time, packet) for packet in stream.encode(frame))
    yield from ((time, packet) for packet in stream.encode())


def write_playback(
    video: Path, path: Path, info: VideoInfo, on_progress: Callable[[float], None], *, name: str = "The video"
) -> None:
    size, (file, decoding) = playback_size(info), settled(video, name)

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        # Slots of half the length, so that the frames of a 30 Hz video never share one.
        last = -1.0
        for time, frame in sample_frames(
            file, 0, info.duration, 0.5 / MOST_FRAMES_PER_SECOND, name=name, size=size
        ):
            if time - last >= 0.8 / MOST_FRAMES_PER_SECOND:
                last = time
                on_progress(time)
                yield time, frame

    origin, sound = first_frame_time(file, name), None
    with open_video(file, name) as (container, _):
        if stream := next((each for each in container.streams.audio if each.codec_context), None):
            sound = _sound(spliced_sound(packets_of(container, stream), decoding.splices), stream, origin)
        if can_be_repacked(file, name):
            with repacking(file, path, on_progress, name=name) as (copy, picture):
                _interleave(copy, picture, sound)
        else:
            write_video(path, size, frames(), sound)


def _stamped(frames: Timed[np.ndarray]) -> Timed[av.VideoFrame]:
    last_key = -np.inf
    for time, rgb in frames:
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
        frame.pts, frame.time_base = round(time * TICKS), Fraction(1, TICKS)
        if time - last_key >= KEY_FRAME_SECONDS:
            frame.pict_type, last_key = av.video.frame.PictureType.I, time
        yield time, frame


def _sound(
    packets: Iterator[av.Packet], stream: av.AudioStream, origin: float
) -> Iterator[tuple[float, av.AudioFrame]]:
    """Mono, from the first frame on. Gaps are filled with silence, so that it stays in step."""
    resampler, written = av.AudioResampler("fltp", "mono", SAMPLE_RATE), 0
    for packet in packets:
        try:
            frames = [mono for frame in watched(stream.decode, packet) for mono in resampler.resample(frame)]
        except (av.InvalidDataError, ValueError):
            continue  # A bad piece of sound must not cost the picture.
        for frame in frames:
            late = round((frame.time - origin) * SAMPLE_RATE) - written if frame.time is not None else 0
            late = late if abs(late) > SAMPLE_RATE // 25 else 0
            silence = [
                np.zeros((1, SAMPLE_RATE), np.float32)[:, : late - start]
                for start in range(0, late, SAMPLE_RATE)
            ]
            for samples in [*silence, frame.to_ndarray()[:, max(-late, 0) :]]:
                if samples.size:
                    piece = av.AudioFrame.from_ndarray(
                        np.ascontiguousarray(samples, np.float32), "fltp", "mono"
                    )
                    piece.sample_rate, piece.pts, piece.time_base = (
                        SAMPLE_RATE,
                        written,
                        Fraction(1, SAMPLE_RATE),
                    )
                    yield written / SAMPLE_RATE, piece
                    written += samples.shape[1]
