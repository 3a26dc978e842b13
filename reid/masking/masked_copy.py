"""A silent copy of a video that is blurred all over, except for the safe parts of some people."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reid.geometry.boxes import corners
from reid.geometry.camera import Camera
from reid.geometry.placing import Scene
from reid.geometry.views import spans_outside
from reid.identity.identity_boxes import IdentityBoxes
from reid.masking.clear_cells import COLUMNS, ROWS
from reid.masking.thresholds import MASKING
from reid.video.playback import playback_size, write_video
from reid.video.reading import VideoInfo, sample_frames

FRAMES_PER_SECOND = 15


@dataclass(frozen=True)
class Cover:
    """A part of the frame that stays blurred, whoever seems to be in it."""

    start: float
    end: float
    corners: np.ndarray


@dataclass(frozen=True)
class Mask:
    """Pixels are those of the original at `frame_size`, though the input may be a smaller copy."""

    frame_size: tuple[int, int]
    shown: Sequence[IdentityBoxes]
    covers: Sequence[Cover] = ()

    def clear(self, time: float, size: tuple[int, int]) -> np.ndarray:
        """At `size`, 1 for each pixel that may be shown."""
        clear, scale = np.zeros(size[::-1], np.uint8), np.tile(np.divide(size, self.frame_size), 2)
        for identity in self.shown:
            row = int(np.searchsorted(identity.times, time, side="right")) - 1
            if 0 <= row < len(identity.times) - 1 and identity.clear_cells[row].any():
                share = (time - identity.times[row]) / (identity.times[row + 1] - identity.times[row])
                box = (1 - share) * identity.boxes[row] + share * identity.boxes[row + 1]
                _draw(
                    clear,
                    np.unpackbits(identity.clear_cells[row]).reshape(ROWS, COLUMNS),
                    corners(box) * scale,
                )
        for cover in self.covers:
            if cover.start <= time < cover.end:
                left, top, right, bottom = (
                    (cover.corners * scale + [0, 0, 1, 1]).clip(0, max(size)).astype(int)
                )
                clear[top:bottom, left:right] = 0
        return clear

    def apply(self, time: float, frame: np.ndarray) -> np.ndarray:
        height, width = frame.shape[:2]
        shrink = MASKING.blurred_pixels / max(width, height)
        small = frame
        # Halving is many times quicker than one large step, and as smooth.
        while max(small.shape) > 8 * MASKING.blurred_pixels:
            small = cv2.pyrDown(small)
        tiny = (max(round(width * shrink), 1), max(round(height * shrink), 1))
        small = cv2.resize(cv2.resize(small, tiny, interpolation=cv2.INTER_AREA), small.shape[1::-1])
        blurred = cv2.resize(cv2.GaussianBlur(small, (5, 5), 0), (width, height))
        return cv2.copyTo(frame, self.clear(time, (width, height)), blurred)


def covers_of(scene: Scene, duration: float) -> list[Cover]:
    """The scene's seats and ignored areas, and everything while the camera is on its way."""
    everything = np.array([0, 0, *scene.frame_size], float)
    covers = [Cover(*span, everything) for span in spans_outside(scene.views, duration)]
    for number, setup in scene.setups.items():
        areas = list(corners(np.reshape(setup.ignored, (-1, 4))))
        if setup.camera:
            areas += _seat_areas(setup.camera, scene.seats.values(), scene.frame_size)
        covers += [Cover(*span, area) for span in scene.views[number].spans for area in areas]
    return covers


def write_masked(
    video: Path, path: Path, duration: float, mask: Mask, on_progress: Callable[[float], None]
) -> None:
    size = playback_size(VideoInfo(duration, *mask.frame_size))

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for time, frame in sample_frames(video, 0, duration, 1 / FRAMES_PER_SECOND, size=size):
            on_progress(time)
            yield time, mask.apply(time, frame)

    write_video(path, size, frames())


def _seat_areas(
    camera: Camera, seats: Iterable[tuple[float, float]], frame_size: tuple[int, int]
) -> list[np.ndarray]:
    viewpoint, reach = camera.viewpoint(frame_size), (-MASKING.seat_reach, MASKING.seat_reach)
    around = np.array(list(itertools.product(reach, reach, MASKING.seated_heights)))
    areas = []
    for seat in seats:
        rays = around + np.append(seat, 0) - viewpoint.position
        if np.isfinite(viewpoint.pixels(rays)).any():
            pixels = viewpoint.pixels(rays, min_depth=0.01)
            areas.append(np.concatenate([pixels.min(axis=0), pixels.max(axis=0)]))
    return areas


def _draw(clear: np.ndarray, cells: np.ndarray, edges: np.ndarray) -> None:
    left, top, right, bottom = np.rint(edges).astype(int).tolist()
    target = clear[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    if target.size:
        whole = cv2.resize(cells, (right - left, bottom - top), interpolation=cv2.INTER_NEAREST_EXACT)
        target |= whole[max(-top, 0) :, max(-left, 0) :][: target.shape[0], : target.shape[1]]
