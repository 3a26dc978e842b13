"""Puts the lesson's people into the room at any moment."""

import math
from functools import lru_cache

import cv2
import numpy as np
from scipy import ndimage

from ..truth import TEACHER, SimulatedLesson
from .body import Pose, build_body
from .camera import NEAREST, Mount, mount_camera
from .looks import USUAL_CAST, Cast, dress
from .scenery import draw_scenery
from .sprites import Sprite, draw_sprite

Box = tuple[int, int, int, int]
_MOODS_PER_SECOND = 5
_STRIDES_PER_SECOND = 0.9
_WALKING_SPEED = 0.25
_HEADINGS = 24
_SPRITE_SPACING = 0.3


class Stage:
    def __init__(
        self,
        lesson: SimulatedLesson,
        size: tuple[int, int],
        uniform: bool,
        seed: int,
        mount: Mount | None = None,
        cast: Cast = USUAL_CAST,
    ) -> None:
        rng = np.random.default_rng(seed)
        self.camera = mount.camera(lesson.room, size) if mount else mount_camera(lesson.room, size)
        self._looks = dress(lesson.room, uniform, rng, cast)
        self.scenery = draw_scenery(lesson.room, self.camera, rng)
        self._lesson = lesson
        self._seats = {seat.label: seat for seat in lesson.room.seats}
        self.people = [TEACHER, *lesson.students]
        self._paths = {TEACHER: lesson.teacher, **lesson.students}
        self._places = np.stack([path.xy for path in self._paths.values()], axis=1)
        self._moods = {person: _moods(lesson.seconds, rng) for person in self.people}
        self._creases = {person: _creases(rng) for person in self.people}
        self._sprite = lru_cache(maxsize=600)(self._draw)

    def compose(self, time: float) -> tuple[np.ndarray, np.ndarray]:
        """The picture, and for each pixel the index in `people` of whoever shows there, or -1."""
        picture, depth = self.scenery.picture.copy(), self.scenery.depth.copy()
        owner = np.full(depth.shape, -1, np.int16)
        places = self._places_at(time)
        stances = [
            self._stance(person, time, *xy) for person, xy in zip(self.people, places.tolist(), strict=True)
        ]
        # A sprite drawn nearby is slid to the person's true place.
        drawn_at = np.array([(x, y, 0.8) for _, x, y, _ in stances])
        true_at = np.column_stack([places, drawn_at[:, 2]])
        slides = np.rint(self.camera.project(true_at) - self.camera.project(drawn_at)).astype(int).tolist()
        is_ahead = self.camera.view(drawn_at)[:, 2] > NEAREST
        for (pose, *_), place, ahead in zip(stances, places, is_ahead, strict=True):
            if ahead and pose.stance != "seated":
                self._cast_shadow(picture, place)
        for index, (person, stance, slide) in enumerate(zip(self.people, stances, slides, strict=True)):
            if not is_ahead[index]:
                continue
            sprite = self._sprite(person, *stance)
            frame, own = _overlap(sprite.left + slide[0], sprite.top + slide[1], sprite.depth, depth)
            shows = sprite.depth[own] < depth[frame]
            if shows.any():
                cv2.copyTo(sprite.picture[own], shows.view(np.uint8), picture[frame])
                np.minimum(depth[frame], sprite.depth[own], out=depth[frame])
                np.copyto(owner[frame], index, where=shows)
        return picture, owner

    def boxes_at(self, time: float) -> dict[str, Box]:
        windows = ndimage.find_objects(self.compose(time)[1] + 1, len(self.people))
        return {
            person: (
                window[1].start,
                window[0].start,
                window[1].stop - window[1].start,
                window[0].stop - window[0].start,
            )
            for person, window in zip(self.people, windows, strict=True)
            if window
        }

    def _places_at(self, time: float) -> np.ndarray:
        sample = time / self._lesson.seconds * (len(self._places) - 1)
        before = min(int(sample), len(self._places) - 2)
        return self._places[before] + (self._places[before + 1] - self._places[before]) * (sample - before)

    def _stance(self, person: str, time: float, x: float, y: float) -> tuple[Pose, float, float, float]:
        """Pose, place and heading, in steps coarse enough for sprites to be used again."""
        first, second = self._moods[person][int(time * _MOODS_PER_SECOND)].tolist()
        if person == TEACHER:
            for stop in self._lesson.stops:
                if stop.start <= time <= stop.end:
                    lean = 0.16 if stop.kind == "visit" else 0
                    return Pose(stop.stance, lean, swing=first / 2), stop.x, stop.y, stop.facing
        elif not any(start < time < end and who == person for start, end, who in self._lesson.errands):
            seat = self._seats[person]
            pose = Pose("seated", 0.1 + 0.1 * max(first, 0), turn=0.3 * second * (first <= 0))
            return pose, seat.x, seat.y, seat.facing

        before, after = self._paths[person].at(np.array([time - 0.3, time + 0.3]))
        dx, dy = (after - before).tolist()
        x, y = (round(value / _SPRITE_SPACING) * _SPRITE_SPACING for value in (x, y))
        if math.hypot(dx, dy) < _WALKING_SPEED * 0.6:
            return Pose("standing"), x, y, -math.pi / 2
        heading = round(math.atan2(dy, dx) / math.tau * _HEADINGS) * math.tau / _HEADINGS
        swing = round(math.sin(time * _STRIDES_PER_SECOND * math.tau) * 2) / 2
        return Pose("walking", 0.04, swing=swing), x, y, heading

    def _draw(self, person: str, pose: Pose, x: float, y: float, heading: float) -> Sprite:
        look = self._looks[person]
        capsules = build_body(look, pose, x, y, heading, self._lesson.room.desk_height)
        return draw_sprite(capsules, self.camera, striped=look.striped, creases=self._creases[person])

    def _cast_shadow(self, picture: np.ndarray, place: np.ndarray) -> None:
        corners = self.camera.project(
            np.append(place, 0) + 0.4 * np.array([(1, -1, 0), (-1, 1, 0), (1, 1, 0), (-1, -1, 0)])
        )
        (left, top), (right, bottom) = corners.min(axis=0).astype(int), corners.max(axis=0).astype(int)
        blot = np.outer(np.hanning(bottom - top), np.hanning(right - left))
        frame, own = _overlap(left, top, blot, picture)
        picture[frame] = picture[frame] * (1 - 0.4 * blot[own] * self.scenery.is_floor[frame])[..., None]


def _overlap(
    left: int, top: int, patch: np.ndarray, frame: np.ndarray
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """Where a patch laid at (left, top) meets the frame: in the frame's pixels, and in its own."""
    x, y = max(left, 0), max(top, 0)
    right = max(x, min(left + patch.shape[1], frame.shape[1]))
    bottom = max(y, min(top + patch.shape[0], frame.shape[0]))
    return (slice(y, bottom), slice(x, right)), (slice(y - top, bottom - top), slice(x - left, right - left))


def _moods(seconds: int, rng: np.random.Generator) -> np.ndarray:
    """Two slow signals in whole steps from -2 to 2, which drive leaning, glancing and gesturing."""
    held = np.repeat(rng.choice([-2, 0, 0, 2], size=(seconds // 6 + 3, 2)), 6 * _MOODS_PER_SECOND, axis=0)
    eased = ndimage.uniform_filter1d(held.astype(float), 4, axis=0)
    return np.rint(eased[rng.integers(6 * _MOODS_PER_SECOND) :]).astype(np.int8)


def _creases(rng: np.random.Generator) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.normal(size=(64, 64)), (1.2, 0.8))
    return (noise / noise.std()).astype(np.float32)
