"""The box around what a camera would see of each person, from geometry alone and with no picture."""

from dataclasses import dataclass

import numpy as np

from ..room import Room
from ..truth import TEACHER, SimulatedLesson
from .body import Pose, build_body
from .camera import NEAREST, Camera
from .looks import Look

POSES = (
    Pose("seated", 0.05),
    Pose("seated", 0.25),
    Pose("seated", 0.55),
    Pose("crouching", 0.2),
    Pose("standing"),
    Pose("standing", 0.45),
    Pose("walking", 0.04, swing=1),
    Pose("walking", 0.04, swing=-0.5),
)
_CROUCHING, _STANDING, _BENDING, _WALKING = 3, 4, 5, 6
_SECONDS_PER_POSE = 25
_CELL = 0.05


@dataclass(frozen=True, eq=False)
class Outlines:
    """Arrays are by person, then by time."""

    people: list[str]
    places: np.ndarray
    poses: np.ndarray
    """Indices into `POSES`."""
    headings: np.ndarray
    edges: np.ndarray
    """Left, top, right and bottom of what shows. NaN where nothing does."""
    shown: np.ndarray
    """The share of the body above the hips that is in the picture and behind nobody."""
    hiders: np.ndarray
    """The person who hides the most of them, or themselves."""


def outline_people(
    lesson: SimulatedLesson,
    camera: Camera,
    looks: dict[str, Look],
    times: np.ndarray,
    rng: np.random.Generator,
) -> Outlines:
    people = [TEACHER, *lesson.students]
    places, poses, headings = map(
        np.array, zip(*(_movements(lesson, person, times, rng) for person in people), strict=True)
    )
    bodies = [
        _Body(looks[person], lesson.room, camera, *own)
        for person, *own in zip(people, places, poses, headings, strict=True)
    ]
    seen = [body.behind(bodies) for body in bodies]
    return Outlines(people, places, poses, headings, *map(np.array, zip(*seen, strict=True)))


def _movements(
    lesson: SimulatedLesson, person: str, times: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Place, pose and heading at each time."""
    path = lesson.teacher if person == TEACHER else lesson.students[person]
    dx, dy = (path.at(times + 0.3) - path.at(times - 0.3)).T
    poses = np.where(np.hypot(dx, dy) > 0.15, _WALKING + np.arange(len(times)) % 2, _STANDING)
    headings = np.where(poses == _STANDING, -np.pi / 2, np.arctan2(dy, dx))
    if person == TEACHER:
        for stop in lesson.stops:
            during = (times >= stop.start) & (times <= stop.end)
            upright = _BENDING if stop.kind == "visit" and rng.random() < 0.6 else _STANDING
            poses[during] = {"seated": 0, "crouching": _CROUCHING, "standing": upright}[stop.stance]
            headings[during] = stop.facing
        return path.at(times), poses, headings
    sits = np.ones(len(times), bool)
    for errand in lesson.errands:
        sits &= (errand.student != person) | (times <= errand.start) | (times >= errand.end)
    spells = np.cumsum(rng.random(len(times)) < np.diff(times, prepend=0) / _SECONDS_PER_POSE)
    facing = next(seat.facing for seat in lesson.room.seats if seat.label == person)
    poses[sits] = rng.choice(3, spells[-1] + 1, p=[0.45, 0.35, 0.2])[spells[sits]]
    headings[sits] = facing + rng.normal(0, 0.3, spells[-1] + 1)[spells[sits]]
    return path.at(times), poses, headings


class _Body:
    """One person as spheres in the picture, by time and then by sphere."""

    def __init__(
        self,
        look: Look,
        room: Room,
        camera: Camera,
        places: np.ndarray,
        poses: np.ndarray,
        headings: np.ndarray,
    ) -> None:
        centres, metres = _spheres(look, room)
        ahead, right, up = np.moveaxis(centres[poses], -1, 0)
        cos, sin = np.cos(headings)[:, None], np.sin(headings)[:, None]
        world = np.stack(
            [places[:, :1] + cos * ahead - sin * right, places[:, 1:] + sin * ahead + cos * right, up],
            axis=-1,
        )
        self.depths = camera.view(np.column_stack([places, np.full(len(places), 0.8)]))[:, 2]
        self.x, self.y = np.moveaxis(camera.project(world), -1, 0).astype(np.float32)
        self.radii = (metres * camera.pixels_per_metre(world)).astype(np.float32)
        self.size = camera.size
        self.is_clear = (self.depths > NEAREST)[:, None] & ~_is_behind_desk(world, room, camera)
        self.is_clear &= (self.x > 0) & (self.x < self.size[0]) & (self.y > 0) & (self.y < self.size[1])
        heights = centres[_STANDING, :, 2] / look.height
        self.weights = metres**2 * (heights > 0.6) / (metres**2 * (heights > 0.6)).sum()
        self.whole = self._edges(self.is_clear)
        self.blockers = [
            self._edges(self.is_clear & part)
            for part in (heights > 0.88, (heights < 0.88) & (metres > 0.04 * look.height))
        ]

    def behind(self, bodies: list["_Body"]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The edges of what shows, the share that shows, and who hides the most."""
        shows, hidden = self.is_clear.copy(), np.zeros((len(bodies), len(self.x)))
        hidden[bodies.index(self)] = 1e-6
        for number, other in enumerate(bodies):
            overlaps = (other.whole[:, :2] < self.whole[:, 2:]) & (self.whole[:, :2] < other.whole[:, 2:])
            rows = np.flatnonzero(overlaps.all(axis=1) & (other.depths < self.depths))
            x, y = self.x[rows], self.y[rows]
            for blocker in other.blockers:
                left, top, right, bottom = blocker[rows].T[..., None]
                covered = (x > left) & (x < right) & (y > top) & (y < bottom)
                shows[rows] &= ~covered
                hidden[number, rows] += covered @ self.weights
        return self._edges(shows), shows @ self.weights, hidden.argmax(axis=0)

    def _edges(self, chosen: np.ndarray) -> np.ndarray:
        radii = np.where(chosen, self.radii, np.float32("nan"))
        lows = [np.fmin.reduce(axis - radii, axis=1) for axis in (self.x, self.y)]
        highs = [np.fmax.reduce(axis + radii, axis=1) for axis in (self.x, self.y)]
        return np.column_stack([*lows, *highs]).clip(0, np.tile(self.size, 2))


def _spheres(look: Look, room: Room) -> tuple[np.ndarray, np.ndarray]:
    """The ends of a body's capsules in each pose, less those close to a larger one; and their radii."""
    bodies = [build_body(look, pose, 0, 0, 0, room.desk_height) for pose in POSES]
    centres = np.array([[end for capsule in body for end in capsule[:2]] for body in bodies])
    radii = np.array([radius for capsule in bodies[0] for radius in capsule[2:4]])
    kept: list[int] = []
    for index in np.argsort(-radii, kind="stable").tolist():
        gaps = np.linalg.norm(centres[_STANDING, kept] - centres[_STANDING, index], axis=1)
        if radii[index] > 0.015 * look.height and (gaps > 0.06 * look.height).all():
            kept.append(index)
    return centres[:, kept], radii[kept]


def _is_behind_desk(points: np.ndarray, room: Room, camera: Camera) -> np.ndarray:
    """Whether the line of sight passes through a desk's top, or through the panels under it."""
    is_desk = np.zeros((int(room.width / _CELL) + 1, int(room.depth / _CELL) + 1), bool)
    for desk in room.desks:
        left, top, right, bottom = (
            round(edge / _CELL) for edge in (desk.left, desk.top, desk.right, desk.bottom)
        )
        is_desk[left:right, top:bottom] = True
    is_hidden, is_below = np.zeros(points.shape[:-1], bool), points[..., 2] < room.desk_height
    low = points[is_below]
    rays = camera.position - low
    to_desk_top = rays[:, :2] * (room.desk_height - low[:, 2:]) / rays[:, 2:]
    for share in (0, 0.25, 0.5, 1):
        crossings = low[:, :2] + share * to_desk_top
        x, y = (crossings / _CELL).astype(int).clip(0, np.array(is_desk.shape) - 1).T
        is_hidden[is_below] |= is_desk[x, y]
    return is_hidden
