"""The camera, the seats and the room of one video, or the reason why it cannot give them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from reid.geometry.bodies import Sizes
from reid.geometry.camera import Camera
from reid.geometry.lens import transformed
from reid.geometry.placing import Setup
from reid.geometry.views import View, view_near, views_at
from reid.identity.marks import Box, Mark
from reid.identity.people import People, find_people
from reid.survey import layout
from reid.survey.accuracy import expected_error
from reid.survey.aisles import seat_scale
from reid.survey.calibration import Fit, KnownDistance
from reid.survey.evidence import Evidence, gather_evidence
from reid.survey.fitting import Doubt, find_doubt, fit_to_people, teacher_path
from reid.survey.front import find_front
from reid.survey.knocks import boxes_in_main, transforms_to_main, turned
from reid.survey.portraits import clearest_time, portrait
from reid.survey.thresholds import SURVEY
from reid.tracking.tracks import Tracks

__all__ = ["Doubt", "FoundSeat", "KnownDistance", "Survey", "survey_room"]


@dataclass(frozen=True)
class FoundSeat:
    x: float  # metres, or NaN with a doubt
    y: float
    table: int
    time: float  # with `box`, a detection of whoever mostly sits here
    box: Box


@dataclass(frozen=True, eq=False)
class Survey:
    """The plan has y growing downward, the camera at the bottom, and the rows turned straight."""

    cameras: dict[int, Camera] = field(default_factory=dict)  # by view number; none with a doubt
    error: float | None = None  # metres: the median error to expect of a distance under 3 m
    doubt: Doubt | None = None
    seats: list[FoundSeat] = field(default_factory=list)  # front row first
    bounds: tuple[float, float, float, float] | None = None  # left, top, right, bottom
    front: layout.Front = ""
    clear_time: float = 0  # the frame that shows most people unhidden and in their seats

    def moved(self, similarity: ArrayLike) -> "Survey":
        """The same survey on another plan. The seats keep their order."""
        if self.bounds is None or self.error is None:
            return self
        matrix = np.asarray(similarity, float)
        places = transformed(matrix, [(seat.x, seat.y) for seat in self.seats]).tolist()
        corners = transformed(matrix, [(x, y) for x in self.bounds[::2] for y in self.bounds[1::2]])
        (left, top), (right, bottom) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
        front = self.front and max(
            layout.FACING, key=lambda side: matrix[:2, :2] @ layout.FACING[self.front] @ layout.FACING[side]
        )
        return replace(
            self,
            cameras={number: camera.moved(matrix) for number, camera in self.cameras.items()},
            error=self.error * float(np.sqrt(abs(np.linalg.det(matrix[:2, :2])))),
            seats=[replace(seat, x=x, y=y) for seat, (x, y) in zip(self.seats, places, strict=True)],
            bounds=(left, top, right, bottom),
            front=front,
        )


def survey_room(
    tracks: Tracks,
    views: Sequence[View],
    *,
    marks: Sequence[Mark] = (),
    ignored: Mapping[int, Sequence[Sequence[float]]] = MappingProxyType({}),
    teacher_stature: float | None = None,
    known_distance: KnownDistance | None = None,
) -> Survey:
    """`ignored` has areas by view number. `known_distance` is marked in the frame at `clear_time`."""
    setups = {number: Setup(ignored=areas) for number, areas in ignored.items()}
    people = find_people(tracks, views, marks=marks, setups=setups)
    tracks, transforms = people.tracks, transforms_to_main(views)
    if not len(tracks):
        return Survey(doubt=Doubt.FEW_PEOPLE)
    boxes = boxes_in_main(tracks.boxes, views_at(views, tracks.times), transforms)
    if np.isfinite(boxes[:, 0]).mean() < SURVEY.min_steady_share:
        return Survey(doubt=Doubt.MOVING, clear_time=clearest_time(tracks, [], np.ones(len(tracks), bool)))

    evidence = gather_evidence(people, boxes)
    clear_time = clearest_time(tracks, evidence.sitters, np.isfinite(boxes[:, 0]))
    if not evidence.is_class and sum(map(len, evidence.walkers)) < SURVEY.min_walker_boxes:
        return _refused(Doubt.FEW_PEOPLE, _unplaced(people, evidence, clear_time), clear_time)

    stature = teacher_stature if teacher_stature and 1 < teacher_stature < 2.5 else None
    known = _in_main(known_distance, transforms[view_near(views, clear_time)])
    with np.errstate(all="ignore"):
        evidence, fit = fit_to_people(evidence, stature, known)
        seats, error = _unplaced(people, evidence, clear_time), expected_error(fit)
        if doubt := find_doubt(evidence, fit, error):
            return _refused(doubt, seats, clear_time)

    seated = layout.spread_out(fit.seat_places())
    times, path = teacher_path(evidence, fit.camera())
    scale = seat_scale(seated, times, path) if evidence.is_class else 1
    camera = replace(fit.camera(error), sizes=_farther(fit.sizes, scale, fit.viewpoint.position[2]))
    cameras = {
        number: replace(camera, homography=viewpoint.homography())
        for number, transform in sorted(transforms.items())
        if (viewpoint := turned(fit.viewpoint, views[number], transform))
    }
    seats = [replace(seat, x=x, y=y) for seat, (x, y) in zip(seats, (scale * seated).tolist(), strict=True)]
    survey = Survey(cameras, error, None, seats, (0, 0, 0, 0), "", clear_time)
    return _drawn(survey, evidence, fit, times, path)


def _farther(sizes: Sizes, scale: float, camera_height: float) -> Sizes:
    """The sizes that put a seated pupil so many times as far from the camera."""
    seated_height = camera_height - scale * (camera_height - sizes.seated_height)
    return replace(sizes, seated_height=seated_height, seated_width=scale * sizes.seated_width)


def _unplaced(people: People, evidence: Evidence, clear_time: float) -> list[FoundSeat]:
    return [FoundSeat(np.nan, np.nan, 0, *portrait(people, each, clear_time)) for each in evidence.sitters]


def _refused(doubt: Doubt, seats: list[FoundSeat], clear_time: float) -> Survey:
    """Seats are in the order of the picture, from its top, and each is a table of its own."""
    seats = [
        replace(seat, table=number) for number, seat in enumerate(sorted(seats, key=lambda seat: seat.box[1]))
    ]
    return Survey(doubt=doubt, seats=seats, clear_time=clear_time)


def _in_main(known: KnownDistance | None, transform: np.ndarray) -> KnownDistance | None:
    """None for one that cannot be a distance."""
    if known is None or not (0 < known.metres < 100 and 0 <= known.height < 1.5):
        return None
    first, second = transformed(transform, [known.first, known.second])
    if not np.linalg.norm(first - second) > 1:
        return None
    return replace(known, first=tuple(first), second=tuple(second))


def _drawn(survey: Survey, evidence: Evidence, fit: Fit, times: np.ndarray, teacher: np.ndarray) -> Survey:
    """Turned straight, with its tables, front and walls, and its top left corner at 0, 0."""
    places = np.reshape([(seat.x, seat.y) for seat in survey.seats], (-1, 2))
    walked = teacher if evidence.is_class else fit.located().places
    turn = layout.rotation(-layout.row_angle(places) if evidence.is_class else 0)
    survey = survey.moved(turn)
    places, teacher, walked = (transformed(turn, each) for each in (places, teacher, walked))
    tables = layout.find_tables(places)
    front = find_front(places, times, teacher, (evidence.times[0], evidence.times[-1]))
    order = layout.front_first(places, front).tolist()
    numbers = list(dict.fromkeys(tables[order].tolist()))
    seats = [replace(survey.seats[seat], table=numbers.index(tables[seat])) for seat in order]
    bounds = layout.find_bounds(places, walked)
    survey = replace(survey, seats=seats, front=front, bounds=bounds)
    return survey.moved(np.array([[1, 0, -bounds[0]], [0, 1, -bounds[1]], [0, 0, 1]]))
