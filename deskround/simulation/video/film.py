"""Records the stage as an H.264 file."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image, ImageDraw, ImageFont

from ..room import Room
from ..truth import SimulatedLesson
from .camera import Camera, Mount
from .looks import USUAL_CAST, Cast
from .stage import Box, Stage

_FLOOR_POINTS = 8
_MARK_ARM = 0.1
_MARK_COLOUR = (226, 120, 20)
_GRAIN = 1.2
# A fixed quantiser, since rate control takes the still room as reason to spend its time and bytes on grain.
_ENCODING = {"preset": "ultrafast", "qp": "23", "x264-params": "deblock=0,0"}


class FloorPoint(NamedTuple):
    image_x: float
    image_y: float
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class RenderedVideo:
    floor_points: list[FloorPoint]
    """The middles of the crosses on the floor, none of them hidden in the first frame."""
    boxes_at: Callable[[float], dict[str, Box]]
    """(left, top, width, height) around all that shows of each person, in the frame nearest a time."""
    camera: Camera


def render_video(
    lesson: SimulatedLesson,
    path: Path | str,
    *,
    size: tuple[int, int] = (1280, 720),
    fps: int = 10,
    uniform: bool = False,
    seed: int = 0,
    mount: Mount | None = None,
    cast: Cast = USUAL_CAST,
) -> RenderedVideo:
    """Film the lesson as an MP4. The seed decides how people look, so one class can keep its looks.

    Without a `mount`, the camera is high at the front and holds the whole room.
    """
    width, height = size
    if width % 2 or height % 2 or width < 320 or height < 180 or fps < 1:
        raise ValueError("A video needs an even width and height, at least 320x180, and a frame a second.")
    stage = Stage(lesson, size, uniform, seed, mount, cast)
    floor_points = _mark_floor(stage, lesson.room)
    caption = _caption(height)
    rng = np.random.default_rng(seed)
    grain = np.rint(rng.normal(0, _GRAIN, (height * 2, width))).astype(np.int8)
    frames = lesson.seconds * fps

    with av.open(str(path), "w", format="mp4", options={"movflags": "faststart"}) as container:
        stream = container.add_stream("libx264", rate=fps, options=_ENCODING)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        codec = stream.codec_context
        # One thread, since x264's output depends on how many it has.
        codec.thread_count, codec.gop_size, codec.max_b_frames = 1, fps * 4, 0
        # OpenCV's conversion is BT.601, and players would assume BT.709 at this size.
        codec.colorspace, codec.color_range = Colorspace.ITU601, ColorRange.MPEG
        for index in range(frames):
            picture = cv2.GaussianBlur(stage.compose(index / fps)[0], (3, 3), 0.7)
            picture[-caption.shape[0] :, : caption.shape[1]] = caption
            planes = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), np.uint8)
            # Luma stays within 16 to 235, so the grain cannot overflow.
            planes[:height] += grain[rng.integers(height) :][:height].view(np.uint8)
            frame = av.VideoFrame.from_ndarray(planes, format="yuv420p")
            frame.pts = index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())

    def boxes_at(time: float) -> dict[str, Box]:
        return stage.boxes_at(min(max(round(time * fps), 0), frames - 1) / fps)

    return RenderedVideo(floor_points, boxes_at, stage.camera)


def _mark_floor(stage: Stage, room: Room) -> list[FloorPoint]:
    """Tape crosses on bare floor in plain view, each as far as can be from those before it."""
    camera, scenery = stage.camera, stage.scenery
    bare = np.pad(scenery.is_floor & (stage.compose(0)[1] < 0), 1)
    bare[-_caption(camera.size[1]).shape[0] - 1 :] = False
    spots = np.array(list(product(np.arange(0.25, room.width, 0.25), np.arange(0.25, room.depth, 0.25), [0])))
    spots = spots[camera.view(spots)[:, 2] > 2 * _MARK_ARM]
    around = 1.3 * _MARK_ARM * np.array(list(product(np.linspace(-1, 1, 7), np.linspace(-1, 1, 7), [0])))
    pixels = np.rint(camera.project(spots[:, None] + around) + 1).clip(0, np.add(camera.size, 1)).astype(int)
    spots = spots[bare[pixels[..., 1], pixels[..., 0]].all(axis=1)]

    if not len(spots):
        return []
    gaps = np.linalg.norm(spots - spots.mean(axis=0), axis=1) + 1000
    points = []
    for _ in range(min(_FLOOR_POINTS, len(spots))):
        spot = spots[gaps.argmax()]
        gaps = np.minimum(gaps, np.linalg.norm(spots - spot, axis=1))
        points.append(FloorPoint(*camera.project(spot).tolist(), *spot[:2].tolist()))
        for reach in ((_MARK_ARM, 0.02, 0), (0.02, _MARK_ARM, 0)):
            tape = spot + reach * np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)])
            outline = np.rint(camera.project(tape) * 16).astype(np.int32)
            cv2.fillConvexPoly(scenery.picture, outline, _MARK_COLOUR, cv2.LINE_AA, shift=4)
    return points


def _caption(frame_height: int) -> np.ndarray:
    size = max(10, frame_height // 32)
    plate = Image.new("RGB", (size * 6, size * 7 // 4), (32, 36, 42))
    middle = (plate.width / 2, plate.height / 2)
    ImageDraw.Draw(plate).text(middle, "Simulated", "white", ImageFont.load_default(size), anchor="mm")
    return np.asarray(plate)
