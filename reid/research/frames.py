"""Ties frame numbers, which labelling programs count in, to a video's true clock."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from reid.video.clock import spliced
from reid.video.container import damaged, open_video
from reid.video.reading import TICK, first_frame_time, probe, sample_frames
from reid.video.remote import pinned
from reid.video.stalls import packets_of, watched

# Decoding on is quicker than seeking, for about this long.
SEEK_SECONDS = 3


@dataclass(frozen=True, eq=False)
class Frames:
    name: str  # the video's, for messages
    times: np.ndarray  # of each frame, in seconds from the first
    size: tuple[int, int]  # upright width and height
    duration: float
    pixel_aspect: float = 1

    @property
    def stored_size(self) -> tuple[int, int]:
        """As labelling programs count it: they do not make the pixels of the longer side square."""
        width, height = self.size
        if width >= height:
            return round(width / self.pixel_aspect), height
        return width, round(height / self.pixel_aspect)


def read_frames(path: Path, *, name: str | None = None) -> Frames:
    """An MP4 or MOV is read in seconds. Other formats do not list their frames, and are decoded."""
    name = name or path.name
    info = probe(path, name=name)
    file = pinned(path, info.decoding)
    origin = first_frame_time(file, name)
    stamps: list[int | None] = []
    with open_video(file, name) as (container, stream):
        stream.thread_type = "AUTO"
        for packet in spliced(packets_of(container, stream), info.decoding.splices):
            if "mp4" not in container.format.name:
                with contextlib.suppress(av.InvalidDataError):
                    stamps += [frame.best_effort_timestamp for frame in watched(stream.decode, packet)]
            elif not packet.is_discard:
                stamps.append(packet.pts)
        times = np.sort([stamp for stamp in stamps if stamp is not None]) * float(stream.time_base or 0)
    times = (times[times > origin - TICK] - origin).round(6)
    return Frames(name, times, (info.width, info.height), info.duration, info.decoding.pixel_aspect)


def exact_frames_at(path: Path, times: np.ndarray, *, name: str) -> Iterator[np.ndarray]:
    """The frames at some of `Frames.times`, which must rise."""
    for run in np.split(times, np.flatnonzero(np.diff(times) > SEEK_SECONDS) + 1):
        found = sample_frames(path, run[0], run[-1] + 1, TICK, name=name)
        for wanted in run:
            picture = next((picture for time, picture in found if time > wanted - TICK), None)
            if picture is None:
                raise damaged(name)
            yield picture
