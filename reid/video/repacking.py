"""Remuxing: a picture that browsers can already play goes into a new MP4 as it is, with nothing else."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.bitstream import BitStreamFilterContext

from reid.video import hdr
from reid.video.clock import seconds_of
from reid.video.container import open_video
from reid.video.layout import Layout, layout_of, settled
from reid.video.remote import VideoFile
from reid.video.stalls import packets_of

PROFILES = ("Baseline", "Constrained Baseline", "Main", "High")
# The most that a browser's hardware decoder can be counted on for.
MOST_PIXELS = 4096 * 2304
# Seconds between key frames. With more, a seek is slow.
LONGEST_GROUP = 5
# Slices and parameter sets. Other units, such as SEI, can hold a camera's tags.
PICTURE_UNITS = "1|5|7|8"
# Degrees anticlockwise, by a layout's `transposed` and directions. Browsers do not mirror.
ROTATIONS = {(False, 1, 1): 0, (True, 1, -1): 90, (False, -1, -1): 180, (True, -1, 1): -90}


def can_be_repacked(video: VideoFile, name: str) -> bool:
    (video, decoding), layout = settled(video, name), layout_of(video, name)
    with open_video(video, name) as (container, stream):
        codec, entries = stream.codec_context, stream.index_entries[:]
        if not (
            "mp4" in container.format.name and codec.name == "h264" and codec.profile in PROFILES and entries
        ):
            return False
        keys = [each.timestamp for each in entries if each.is_keyframe] + [entries[-1].timestamp]
        return (
            codec.pix_fmt in ("yuv420p", "yuvj420p")
            and codec.color_trc not in (hdr.PQ, hdr.HLG)
            and codec.width * codec.height <= MOST_PIXELS
            and decoding.pixel_aspect == 1
            and _rotation(layout) is not None
            # What was trimmed off a clip can still be in its file.
            and entries[0].is_keyframe
            and not any(each.is_discard for each in entries)
            and all(one.timestamp < other.timestamp for one, other in itertools.pairwise(entries))
            and all(
                seconds_of(stream, later - key) <= LONGEST_GROUP for key, later in itertools.pairwise(keys)
            )
        )


@contextmanager
def repacking(
    video: VideoFile, path: Path, on_progress: Callable[[float], None], *, name: str
) -> Iterator[tuple[av.container.OutputContainer, Iterator[tuple[float, av.Packet]]]]:
    """The new file, and the picture's packets for it with their times."""
    layout = layout_of(video, name)
    with (
        open_video(video, name) as (container, original),
        av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as copy,
    ):
        # Not from a template, which would bring the original's side data along.
        stream = copy.add_mux_stream("h264", width=original.width, height=original.height)
        tick = original.time_base
        assert tick
        assert isinstance(stream, av.VideoStream)
        stream.time_base = tick
        stream.set_display_rotation(_rotation(layout) or 0)
        units = BitStreamFilterContext(f"filter_units=pass_types={PICTURE_UNITS}", original, stream)
        origin = round(layout.origin / seconds_of(original, 1))

        def packets() -> Iterator[tuple[float, av.Packet]]:
            for each in packets_of(container, original):
                for packet in units.filter(each if each.size else None):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = (
                            packet.pts - origin,
                            packet.dts - origin,
                            stream,
                        )
                        packet.time_base = tick
                        on_progress(time := seconds_of(original, packet.dts))
                        yield time, packet

        yield copy, packets()


def _rotation(layout: Layout) -> int | None:
    return ROTATIONS.get((layout.transposed, layout.x_direction, layout.y_direction))
