"""The camera, the seats and the room of one video, or the reason why it cannot give them."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from reid.geometry.camera import Camera
from reid.geometry.floor import floor_positions
from reid.geometry.lens import transformed
from reid.geometry.placing import Setup
from reid.geometry.views import View, view_near, views_at
from reid.identity.marks import Box, Mark
from reid.identity.people import People, find_people
from reid.survey import layout
from reid.survey.accuracy import expected_error
from reid.survey.calibration import RAKE_X, RAKE_Y, Calibration, Fit, KnownDistance
from reid.survey.evidence import Evidence, gather_evidence
from reid.survey.knocks import boxes_in_main, transforms_to_main, turned
from reid.survey.portraits import clearest_time, portrait
from reid.survey.thresholds import SURVEY
from reid.tracking.tracks import Tracks

__all__ = ["Doubt", "FoundSeat", "KnownDistance", "Survey", "survey_room"]


class Doubt(enum.StrEnum):
    FEW_PEOPLE = "few_people"
    EYE_LEVEL = "eye_level"
    TIERED = "tiered"
    MOVING = "moving"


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
    seats = [
        FoundSeat(np.nan, np.nan, number, *portrait(people, sitter, clear_time))
        for number, sitter in enumerate(evidence.sitters)
    ]
    stature = teacher_stature if teacher_stature and 1 < teacher_stature < 2.5 else None
    known = _in_main(known_distance, transforms[view_near(views, clear_time)])
    with np.errstate(all="ignore"):
        outcome = _calibrated(evidence, stature, known)
    if isinstance(outcome, Doubt):
        # The furthest row comes first, as it would on a plan.
        seats.sort(key=lambda seat: seat.box[1])
        return Survey(doubt=outcome, seats=seats, clear_time=clear_time)

    calibration, fit, error = outcome
    main, sizes = calibration.viewpoint(fit.unknowns), calibration.sizes(fit.unknowns)
    cameras = {
        number: Camera(viewpoint.homography(), error, main.lens, sizes)
        for number, transform in sorted(transforms.items())
        if (viewpoint := turned(main, views[number], transform))
    }
    places = calibration.locate(fit.unknowns, fit.weights)[0]
    seats = [replace(seat, x=x, y=y) for seat, (x, y) in zip(seats, places.tolist(), strict=False)]
    teacher = _teacher_places(people, evidence, Camera(main.homography(), error, main.lens, sizes))
    survey = Survey(cameras, error, None, seats, (0, 0, 0, 0), "", clear_time)
    return _drawn(survey, teacher, places[len(seats) :])


def _in_main(known: KnownDistance | None, transform: np.ndarray) -> KnownDistance | None:
    """None for one that cannot be a distance."""
    if known is None or not (0 < known.metres < 100 and 0 <= known.height < 1.5):
        return None
    first, second = transformed(transform, [known.first, known.second])
    if not np.linalg.norm(first - second) > 1:
        return None
    return replace(known, first=tuple(first), second=tuple(second))


def _calibrated(
    evidence: Evidence, stature: float | None, known: KnownDistance | None
) -> tuple[Calibration, Fit, float] | Doubt:
    if not evidence.is_class and sum(map(len, evidence.walkers)) < 20:
        return Doubt.FEW_PEOPLE
    calibration = Calibration(evidence, stature, known)
    fit = calibration.solve()
    if evidence.is_class:
        raked = Calibration(evidence, stature, known, is_raked=True).solve(fit)
        if np.hypot(*raked.unknowns[[RAKE_X, RAKE_Y]]) > SURVEY.max_rake and raked.cost < fit.cost - 5:
            return Doubt.TIERED
    error = expected_error(calibration, fit)
    if not error <= SURVEY.max_error:
        sizes = calibration.sizes(fit.unknowns)
        heads = sizes.seated_height if evidence.is_class else sizes.adult_stature
        is_low = calibration.viewpoint(fit.unknowns).position[2] < heads + 0.6
        return Doubt.EYE_LEVEL if is_low else Doubt.FEW_PEOPLE
    return calibration, fit, error


def _teacher_places(people: People, evidence: Evidence, camera: Camera) -> np.ndarray:
    rows = evidence.teacher_rows
    if not len(rows):
        return np.empty((0, 2))
    places = floor_positions(
        camera, [(people.tracks.times[rows], evidence.boxes[rows])], evidence.frame_size
    )[0][0]
    return places[np.isfinite(places[:, 0])]


def _drawn(survey: Survey, teacher: np.ndarray, walked: np.ndarray) -> Survey:
    """Turned straight, with its tables, front and walls, and its top left corner at 0, 0."""
    places = np.reshape([(seat.x, seat.y) for seat in survey.seats], (-1, 2))
    turn = layout.rotation(-layout.row_angle(places) if len(places) >= SURVEY.min_class else 0)
    survey = survey.moved(turn)
    places, teacher, walked = (transformed(turn, each) for each in (places, teacher, walked))
    front, tables = layout.find_front(places, teacher), layout.find_tables(places)
    order = layout.front_first(places, front).tolist()
    numbers = list(dict.fromkeys(tables[order].tolist()))
    seats = [replace(survey.seats[seat], table=numbers.index(tables[seat])) for seat in order]
    bounds = layout.find_bounds(places, teacher if len(places) >= SURVEY.min_class else walked)
    survey = replace(survey, seats=seats, front=front, bounds=bounds)
    return survey.moved([[1, 0, -bounds[0]], [0, 1, -bounds[1]], [0, 0, 1]])
