"""The preview.mp4 of `deskround track`: the video with names drawn in, without sound or location tags."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from deskround.cli.track_report import COLOURS
from reid.geometry.boxes import corners
from reid.table import Table
from reid.video.playback import playback_size, write_video
from reid.video.reading import VideoInfo, sample_frames

FRAMES_PER_SECOND = 10
# A box glides across a gap up to this long, and disappears in a longer one.
GAP_SECONDS = 1.1


def write_preview(path: Path, video: Path, info: VideoInfo, table: Table) -> None:
    size = playback_size(info)
    font, scale = _font(max(12, size[1] // 45)), size[0] / info.width
    people = [
        (name, COLOURS[index % len(COLOURS)], table.times[rows], corners(table.boxes[rows]) * scale)
        for index, (name, rows) in enumerate(table.rows_by_person().items())
    ]

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for time, frame in sample_frames(
            video, 0, info.duration, 1 / FRAMES_PER_SECOND, name=video.name, size=size
        ):
            image = Image.fromarray(frame)
            draw = ImageDraw.Draw(image)
            for name, colour, times, boxes in people:
                if box := _box_at(time, times, boxes):
                    draw.rectangle(box, outline=colour, width=2)
                    draw.text(
                        (box[0] + 2, box[1]), name, "white", font, "ld", stroke_width=2, stroke_fill=colour
                    )
            yield time, np.asarray(image)

    write_video(path, size, frames())


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """One of the system's, because Pillow's own has no letters with accents."""
    for name in ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf", "LiberationSans-Regular.ttf"):
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)


def _box_at(time: float, times: np.ndarray, boxes: np.ndarray) -> list[float] | None:
    before = np.searchsorted(times, time, side="right") - 1
    if before < 0:
        return None
    if before + 1 < len(times) and (gap := times[before + 1] - times[before]) <= GAP_SECONDS:
        return (boxes[before] + (boxes[before + 1] - boxes[before]) * (time - times[before]) / gap).tolist()
    return boxes[before].tolist() if time - times[before] < 0.25 else None
