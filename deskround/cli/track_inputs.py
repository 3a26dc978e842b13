"""The tables that `deskround track` takes, checked against the video before any model runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from analytics.errors import InputError
from analytics.readers import UNITS, ReadOptions, read_enrolment, read_floor_points, read_seats
from analytics.readers.camera import read_areas
from reid.errors import FloorError
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import View, view_near
from reid.identity.marks import Mark
from reid.video.reading import VideoInfo


@dataclass
class Inputs:
    marks: list[Mark] = field(default_factory=list)
    seats: dict[str, tuple[float, float]] = field(default_factory=dict)
    # Each with the time of the frame that it was marked in.
    cameras: list[tuple[float, Camera]] = field(default_factory=list)
    areas: list[tuple[float, list[float]]] = field(default_factory=list)

    def setups(self, views: Sequence[View]) -> dict[int, Setup]:
        cameras = {view_near(views, time): camera for time, camera in self.cameras}
        return {
            number: Setup(
                cameras.get(number), [box for time, box in self.areas if view_near(views, time) == number]
            )
            for number in range(len(views))
        }


def read_inputs(
    video: Path,
    info: VideoInfo,
    *,
    enrol: Path | None,
    floor: Path | None,
    seats: Path | None,
    ignore: Path | None,
) -> Inputs:
    inputs, checks = Inputs(), _Checks(video, info)
    if enrol:
        for box in read_enrolment(enrol):
            mark = Mark(box.time, (box.left, box.top, box.width, box.height), box.person)
            checks.box(f"{enrol.name}: the box of {box.person} at {box.time:g} s", mark.time, mark.box)
            inputs.marks.append(mark)
    if floor:
        pixels, metres, times = read_floor_points(floor)
        times = np.nan_to_num(times)
        for time in np.unique(times).tolist():
            inputs.cameras.append(
                (time, checks.camera(floor, time, pixels[times == time], metres[times == time]))
            )
    if ignore:
        boxes, times = read_areas(ignore)
        inputs.areas = list(zip(np.nan_to_num(times).tolist(), boxes.tolist(), strict=True))
        for time, area in inputs.areas:
            checks.box(f"{ignore.name}: the area at {area[0]:g}, {area[1]:g}", time, area)
    if seats:
        if not floor:
            raise InputError(f"{seats.name}: seats are places on the floor, so give --floor too.")
        chart = read_seats(seats, ReadOptions(), likely_unit=UNITS["m"])
        if len({seat.lesson for seat in chart}) > 1:
            raise InputError(f"{seats.name} holds several lessons. Keep only the rows of this one.")
        inputs.seats = {seat.student: (seat.x, seat.y) for seat in chart}
    return inputs


@dataclass(frozen=True)
class _Checks:
    video: Path
    info: VideoInfo

    def box(self, what: str, time: float, box: Sequence[float]) -> None:
        self._time(what, time)
        left, top, width, height = box
        if not (-width < left < self.info.width and -height < top < self.info.height):
            raise InputError(f"{what} is outside the picture. {self._give_pixels}")
        if max(width, height) <= 1:
            raise InputError(f"{what} is smaller than a pixel. {self._give_pixels}")

    def camera(self, path: Path, time: float, pixels: np.ndarray, metres: np.ndarray) -> Camera:
        self._time(f"{path.name}: the time {time:g} s", time)
        # A room's corner may be just out of view, and still be a good point.
        size = np.array([self.info.width, self.info.height])
        for x, y in pixels[(np.abs(pixels - size / 2) > 0.75 * size).any(axis=1)]:
            raise InputError(
                f"{path.name}: the point {x:g}, {y:g} is outside the picture. {self._give_pixels}"
            )
        try:
            return fit_camera(pixels, metres)
        except FloorError as error:
            raise InputError(f"{path.name}{f', at {time:g} s' if time else ''}: {error}") from error

    def _time(self, what: str, time: float) -> None:
        if time > self.info.duration:
            raise InputError(
                f"{what} is after the end of {self.video.name} ({self.info.duration:.1f} s). "
                "Give seconds from the first frame."
            )

    @property
    def _give_pixels(self) -> str:
        return (
            f"Give pixels of {self.video.name}, which is {self.info.width}×{self.info.height} when upright."
        )
