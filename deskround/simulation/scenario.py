"""A room, a class and a camera, drawn at random from those that schools really have."""

import colorsys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .habits import Habits
from .lesson import simulate_lesson
from .room import DESK_HEIGHT, Room, horseshoe_room, rows_room, tables_room, with_seats_swapped
from .truth import SimulatedLesson
from .video.camera import Mount
from .video.detections import SimulatedDetections, simulate_detections
from .video.film import RenderedVideo, render_video
from .video.looks import Cast
from .video.scenery import Colour


@dataclass(frozen=True)
class Scenario:
    room: Room
    mount: Mount
    cast: Cast
    habits: Habits
    uniform: bool
    restlessness: float
    seed: int
    week: int = 0
    swapped: tuple[str, ...] = ()
    """The two who have each other's seats of the week before."""

    def lesson(self, seconds: int) -> SimulatedLesson:
        return simulate_lesson(
            self.room,
            seconds=seconds,
            seed=self._seed_of_week,
            habits=self.habits,
            restlessness=self.restlessness,
        )

    def detections(
        self, lesson: SimulatedLesson, size: tuple[int, int] = (1920, 1080)
    ) -> SimulatedDetections:
        camera = self.mount.camera(self.room, size)
        return simulate_detections(
            lesson, camera, cast=self.cast, uniform=self.uniform, seed=self.seed, day=self.week
        )

    def film(
        self, lesson: SimulatedLesson, path: Path, *, size: tuple[int, int] = (1280, 720), fps: int = 10
    ) -> RenderedVideo:
        return render_video(
            lesson,
            path,
            size=size,
            fps=fps,
            uniform=self.uniform,
            seed=self.seed,
            mount=self.mount,
            cast=self.cast,
        )

    def a_week_later(self) -> "Scenario":
        """The phone is put back roughly where it was, and two pupils have changed seats."""
        rng = np.random.default_rng([self.seed, self.week + 1])
        first, second = rng.choice([seat.label for seat in self.room.seats], 2, replace=False).tolist()
        mount = replace(
            self.mount,
            along=float(
                np.clip(self.mount.along + rng.choice([-1, 1]) * rng.uniform(0.03, 0.12), 0.03, 0.97)
            ),
            height=float(np.clip(self.mount.height + rng.uniform(-0.2, 0.2), 1.7, 3)),
            turn=_poor_aim(rng),
        )
        return replace(
            self,
            room=with_seats_swapped(self.room, first, second),
            mount=mount,
            cast=replace(self.cast, teacher_top=_any_colour(rng)),
            week=self.week + 1,
            swapped=(first, second),
        )

    @property
    def _seed_of_week(self) -> int:
        return self.seed + 1_000_000 * self.week


def random_scenario(seed: int) -> Scenario:
    """Seeds take rows, tables and a horseshoe in turn."""
    rng = np.random.default_rng(seed)
    room = [
        rows_room(int(rng.integers(3, 6)), int(rng.integers(5, 7))),
        tables_room(int(rng.integers(4, 7)), int(rng.integers(4, 6))),
        horseshoe_room(int(rng.integers(5, 9)), int(rng.integers(4, 8))),
    ][seed % 3]
    cast = Cast(int(rng.integers(6, 19)), round(rng.uniform(1.55, 1.9), 2), _any_colour(rng))
    is_wide = rng.random() < 0.5
    mount = Mount(
        wall=rng.choice(["back", "back", "front", "front", "left", "right"]).item(),
        along=rng.uniform(0.05, 0.95),
        height=rng.uniform(1.7, 3),
        field_of_view=rng.uniform(90, 110) if is_wide else rng.uniform(65, 80),
        distortion=-rng.uniform(0.05, 0.2) if is_wide else -rng.uniform(0, 0.04),
        turn=_poor_aim(rng),
    )
    return Scenario(
        room=replace(room, desk_height=DESK_HEIGHT * cast.growth),
        mount=mount,
        cast=cast,
        habits=Habits(crouch_share=rng.uniform(0.1, 0.5), sit_share=rng.uniform(0, 0.5)),
        uniform=bool(rng.random() < 0.5),
        restlessness=rng.uniform(0.04, 0.12),
        seed=seed,
    )


def _poor_aim(rng: np.random.Generator) -> tuple[float, float, float]:
    return rng.uniform(-5, 5), rng.uniform(-4, 3), rng.uniform(-3, 3)


def _any_colour(rng: np.random.Generator) -> Colour:
    parts = colorsys.hsv_to_rgb(rng.random(), rng.uniform(0, 0.7), rng.uniform(0.2, 0.9))
    red, green, blue = (round(255 * part) for part in parts)
    return red, green, blue
