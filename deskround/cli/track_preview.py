"""The preview.mp4 of `deskround track`: the picture with names drawn in, without sound or location tags."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from deskround.cli.track_report import COLOURS
from reid.boxes import corners
from reid.identity import Identities
from reid.sightings import Sightings
from reid.video import VideoInfo, pictures

LONGEST_SIDE = 1280
FRAMES_PER_SECOND = 10
# A box glides across a gap up to this long, and disappears in a longer one.
GAP_SECONDS = 1.1


def write_preview(
    path: Path, video: Path, info: VideoInfo, sightings: Sightings, identities: Identities
) -> None:
    scale = min(LONGEST_SIDE / max(info.width, info.height), 1)
    width, height = (2 * max(round(side * scale / 2), 1) for side in (info.width, info.height))
    font = _font(max(12, height // 45))
    people = [
        (name, COLOURS[index % len(COLOURS)], sightings.times[rows], corners(sightings.boxes[rows]) * scale)
        for index, (name, rows) in enumerate(identities.rows_by_person().items())
    ]
    with av.open(f"file:{path}", "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=FRAMES_PER_SECOND, options={"preset": "veryfast"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.time_base = Fraction(1, 90_000)
        for time, picture in pictures(video, 0, info.duration, 1 / FRAMES_PER_SECOND, name=video.name):
            image = Image.fromarray(picture).resize((width, height), Image.Resampling.BILINEAR)
            draw = ImageDraw.Draw(image)
            for name, colour, times, boxes in people:
                if box := _box_at(time, times, boxes):
                    draw.rectangle(box, outline=colour, width=2)
                    corner = box[0] + 2, box[1]
                    draw.text(corner, name, "white", font, "ld", stroke_width=2, stroke_fill=colour)
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = round(time * 90_000), Fraction(1, 90_000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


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
