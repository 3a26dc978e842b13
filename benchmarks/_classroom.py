"""A simulated class in uniform, filmed while four of its pupils change seats."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np

from deskround.simulation import (
    TEACHER,
    Errand,
    RenderedVideo,
    SimulatedLesson,
    TruePath,
    render_video,
    rows_room,
    simulate_lesson,
)
from deskround.simulation.floor import Floor, seconds_along


@dataclass(frozen=True)
class FilmedClass:
    path: Path
    seats: dict[str, tuple[float, float]]
    paths: dict[str, TruePath]
    halves: tuple[RenderedVideo, RenderedVideo]
    half_time: int

    def boxes_at(self, time: float) -> dict[str, tuple[int, int, int, int]]:
        second = int(time >= self.half_time)
        return self.halves[second].boxes_at(time - second * self.half_time)


def film_class(folder: Path, *, seconds: int, fps: int, seed: int) -> FilmedClass:
    """30 pupils at 1080p. Two pairs of them walk to each other's seats, and sit down at half time."""
    room = rows_room(5, 6)
    lesson = simulate_lesson(room, seconds=seconds, seed=seed)
    half_time = seconds // 2
    floor = Floor(room)
    visited = {student for visit in lesson.visits for student in visit.students}
    free = [seat for seat in room.seats if seat.label not in visited]
    movers = [free[index] for index in np.random.default_rng(seed).permutation(len(free))[:4]]
    goals = {seat: movers[index ^ 1] for index, seat in enumerate(movers)}

    students, errands = dict(lesson.students), []
    for (seat, goal), pace in zip(goals.items(), (0.9, 0.7, 0.8, 0.6), strict=True):
        home, away = (seat.x, seat.y), (goal.x, goal.y)
        route = np.vstack(
            [home, _on_the_right(floor.routes_from(floor.nearest(home)).to(floor.nearest(away))), away]
        )
        walk = seconds_along(route, pace)
        walk += half_time - walk[-1]
        times = lesson.teacher.times
        students[seat.label] = TruePath(times, TruePath(walk, route).at(times))
        errands.append(Errand(float(walk[0]), half_time, seat.label))
    before = replace(lesson, students=students, errands=errands)
    swapped = {seat: replace(goal, label=seat.label) for seat, goal in goals.items()}
    after = replace(before, room=replace(room, seats=[swapped.get(s, s) for s in room.seats]), errands=[])

    files = folder / "before.mp4", folder / "after.mp4"
    early, late = (
        render_video(part, file, size=(1920, 1080), fps=fps, uniform=True, seed=seed)
        for part, file in zip(
            (_part(before, 0, half_time), _part(after, half_time, seconds)), files, strict=True
        )
    )
    join_videos(zip(files, (0, half_time), strict=True), folder / "class.mp4")
    seats = {seat.label: (seat.x, seat.y) for seat in room.seats}
    paths = {TEACHER: lesson.teacher, **students}
    return FilmedClass(folder / "class.mp4", seats, paths, (early, late), half_time)


def _on_the_right(route: np.ndarray) -> np.ndarray:
    """Two who share an aisle pass shoulder to shoulder, and not through each other."""
    ahead = np.gradient(route, axis=0)
    return route + 0.22 * ahead[:, ::-1] * [-1, 1] / np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-9)


def _part(lesson: SimulatedLesson, start: int, end: int) -> SimulatedLesson:
    def cut(path: TruePath) -> TruePath:
        kept = (path.times >= start) & (path.times <= end)
        return TruePath(path.times[kept] - start, path.xy[kept])

    return replace(
        lesson,
        seconds=end - start,
        teacher=cut(lesson.teacher),
        students={label: cut(path) for label, path in lesson.students.items()},
        stops=[stop._replace(start=stop.start - start, end=stop.end - start) for stop in lesson.stops],
    )


def join_videos(files_and_starts: Iterable[tuple[Path, int]], path: Path) -> None:
    with av.open(str(path), "w") as output:
        for file, start in files_and_starts:
            with av.open(str(file)) as part:
                if not start:
                    stream = output.add_stream_from_template(part.streams.video[0])
                for packet in part.demux(video=0):
                    if packet.pts is not None and packet.time_base:
                        packet.pts = packet.dts = packet.pts + int(start / packet.time_base)
                        packet.stream = stream
                        output.mux(packet)
