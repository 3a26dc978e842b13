"""What a user knows about a video (names, floor points, seats), checked before any model runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from reid.errors import FloorError, TableError
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import View, view_near
from reid.identity.marks import Mark
from reid.video.reading import VideoInfo


@dataclass
class Inputs:
    """In each method, `source` is what a message calls the table that the rows came from."""

    video: Path
    info: VideoInfo
    marks: list[Mark] = field(default_factory=list)
    seats: dict[str, tuple[float, float]] = field(default_factory=dict)
    teacher_stature: float | None = None
    # Each with the time of the frame that it was marked in.
    cameras: list[tuple[float, Camera]] = field(default_factory=list)
    ignored: list[tuple[float, list[float]]] = field(default_factory=list)

    def add_marks(self, source: str, marks: Iterable[Mark]) -> None:
        for mark in marks:
            self._check_box(f"{source}: the box of {mark.key} at {mark.time:g} s", mark.time, mark.box)
            self.marks.append(mark)

    def add_floor_points(
        self, source: str, pixels: np.ndarray, metres: np.ndarray, times: np.ndarray
    ) -> None:
        """The points of each time give one camera."""
        if not len(times):
            raise TableError(f"{source}: there are no floor points. Give at least four.")
        size = np.array([self.info.width, self.info.height])
        for time in np.unique(times).tolist():
            self._check_time(f"{source}: the time {time:g} s", time)
            rows = times == time
            # A room's corner may be just out of view, and still be a good point.
            for x, y in pixels[rows & (np.abs(pixels - size / 2) > 0.75 * size).any(axis=1)]:
                raise TableError(
                    f"{source}: the point {x:g}, {y:g} is outside the picture. {self._give_pixels}"
                )
            try:
                self.cameras.append((time, fit_camera(pixels[rows], metres[rows])))
            except FloorError as error:
                raise TableError(f"{source}{f', at {time:g} s' if time else ''}: {error}") from error

    def add_ignored_areas(self, source: str, boxes: np.ndarray, times: np.ndarray) -> None:
        for time, box in zip(times.tolist(), boxes.tolist(), strict=True):
            self._check_box(f"{source}: the area at {box[0]:g}, {box[1]:g}", time, box)
            self.ignored.append((time, box))

    def set_teacher_stature(self, source: str, metres: float) -> None:
        if not 1 < metres < 2.5:
            raise TableError(f"{source}: {metres:g} is no adult's height in metres. Give one such as 1.68.")
        self.teacher_stature = metres

    def setups(self, views: Sequence[View]) -> dict[int, Setup]:
        cameras = {view_near(views, time): camera for time, camera in self.cameras}
        return {
            number: Setup(
                cameras.get(number), [box for time, box in self.ignored if view_near(views, time) == number]
            )
            for number in range(len(views))
        }

    def _check_box(self, what: str, time: float, box: Sequence[float]) -> None:
        self._check_time(what, time)
        left, top, width, height = box
        if not (-width < left < self.info.width and -height < top < self.info.height):
            raise TableError(f"{what} is outside the picture. {self._give_pixels}")
        if max(width, height) <= 1 or min(width, height) <= 0:
            raise TableError(f"{what} is smaller than a pixel. {self._give_pixels}")

    def _check_time(self, what: str, time: float) -> None:
        if time > self.info.duration:
            raise TableError(
                f"{what} is after the end of {self.video.name} ({self.info.duration:.1f} s). "
                "Give seconds from the first frame."
            )

    @property
    def _give_pixels(self) -> str:
        return (
            f"Give pixels of {self.video.name}, which is {self.info.width}×{self.info.height} when upright."
        )
