"""A simulated lesson taken as the site takes it: surveyed, named in one frame, and searched for visits."""

from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import pdist

from analytics.measures.coverage import Coverage, is_too_close_to_call, tracked_spans
from analytics.stops import StopParameters, detect_stops
from analytics.tracks import Track
from benchmarks.identity import count_shared, visits
from deskround.simulation import TEACHER, Scenario, SimulatedDetections, SimulatedLesson
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import View, find_views
from reid.identity.assignment import build_tracks
from reid.identity.marks import Mark
from reid.identity.people import find_people
from reid.survey.alignment import align_seats
from reid.survey.survey import Survey
from reid.table import tabulate
from reid.tracking.tracks import Tracks

Seats = dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Filmed:
    lesson: SimulatedLesson
    truth: SimulatedDetections
    views: list[View]
    tracks: Tracks

    @classmethod
    def of(cls, scenario: Scenario, seconds: int, size: tuple[int, int] = (1920, 1080)) -> "Filmed":
        lesson = scenario.lesson(seconds)
        truth = scenario.detections(lesson, size)
        views = find_views(truth.detections.shots, seconds)
        return cls(lesson, truth, views, build_tracks(truth.detections, views))

    def sitters(self, survey: Survey) -> list[str]:
        """Who is in each found seat's box: the name that a teacher would give it."""
        times, boxes = self.tracks.times, self.tracks.boxes
        rows = [
            np.flatnonzero((times == seat.time) & (boxes == seat.box).all(axis=1))[0] for seat in survey.seats
        ]
        return self.truth.people[rows].tolist()

    def named(self, survey: Survey) -> tuple[Seats, list[Mark]]:
        """The seats by name, and a mark on each pupil and on the teacher."""
        seats, marks = {}, []
        for name, seat in zip(self.sitters(survey), survey.seats, strict=True):
            if name != TEACHER and name not in seats:
                seats[name] = seat.x, seat.y
                marks.append(Mark(seat.time, seat.box, name))
        rows = np.flatnonzero(self.truth.people == TEACHER)
        walking = rows[(self.truth.stances[rows] == "walking") & (self.tracks.occlusions[rows] < 0.2)]
        for row in walking[len(walking) // 2 :][:1]:
            marks.append(Mark(self.tracks.times[row], tuple(self.tracks.boxes[row]), TEACHER))
        return seats, marks

    def camera_from_floor_points(self) -> Camera:
        """From faultless points at the true seats that are in the picture."""
        camera = self.truth.camera
        places = np.array([(seat.x, seat.y, 0) for seat in self.lesson.room.seats])
        pixels = camera.project(places)
        shown = (camera.view(places)[:, 2] > 1) & ((pixels > 0) & (pixels < camera.size)).all(axis=1)
        return fit_camera(pixels[shown], places[shown, :2])

    @property
    def true_seats(self) -> Seats:
        return {seat.label: (seat.x, seat.y) for seat in self.lesson.room.seats}


def place_people(filmed: Filmed, camera: Camera, seats: Seats, marks: list[Mark]) -> dict[str, Track]:
    people = find_people(filmed.tracks, filmed.views, marks=marks, setups={0: Setup(camera)}, seats=seats)
    table = tabulate(people, is_enrolled=True)
    return {
        name: Track.from_readings(table.times[own], table.places[own])
        for name, own in table.rows_by_person().items()
    }


def count_visits(filmed: Filmed, seen: dict[str, Track], seats: Seats, camera: Camera) -> Counter[str]:
    """Against the visits that true positions give, to the pupils in `seats`."""
    lesson = filmed.lesson
    real = {
        name: Track.from_readings(*path)
        for name, path in {TEACHER: lesson.teacher, **lesson.students}.items()
    }
    ours, everyone = visits(seen, seats), visits(real, filmed.true_seats)
    true = [(stop, name) for stop, name in everyone if name in seats]
    # As on the site: nobody is missed who is out of view, or where the teacher was not well watched.
    spans = tracked_spans(seen[TEACHER], StopParameters().max_gap) if TEACHER in seen else []
    outline, missed = camera.in_view(filmed.truth.camera.size).astype(np.float32), set()
    if Coverage.of(0, lesson.seconds, spans).is_well_watched:
        stops = [(stop.x, stop.y) for stop in detect_stops(seen[TEACHER], StopParameters())]
        missed = {
            name
            for name, seat in seats.items()
            if cv2.pointPolygonTest(outline, seat, measureDist=False) >= 0
            and not is_too_close_to_call(seat, stops, StopParameters().range)
        }
        missed -= {name for _, name in ours}
    return Counter(
        right=count_shared(ours, true),
        found=len(ours),
        recalled=count_shared(true, ours),
        true=len(true),
        true_to_anyone=len(everyone),
        rightly_missed=len(missed - {name for _, name in true}),
        missed=len(missed),
    )


def distance_error(filmed: Filmed, seats: Seats) -> float:
    """The median, over pairs of seats that are truly under 3 m apart."""
    found, true = (pdist([chart[name] for name in seats]) for chart in (seats, filmed.true_seats))
    return float(np.median(np.abs(found - true)[true < 3]))


def count_proposals(
    before: Filmed, known: Survey, after: Filmed, found: Survey, swapped: tuple[str, ...]
) -> Counter[str]:
    """Each seat is proposed the name that its partner had a week before."""
    ours, theirs = (np.array([(seat.x, seat.y) for seat in survey.seats]) for survey in (found, known))
    now, then = (
        survey.cameras[0].viewpoint(after.truth.camera.size).position[:2] for survey in (found, known)
    )
    alignment = align_seats(
        ours, theirs, found_front=found.front, known_front=known.front, camera_now=now, camera_before=then
    )
    old, new, pairs = before.sitters(known), after.sitters(found), alignment.pairs if alignment else {}
    # The two who swapped are in the right seats if they get each other's names.
    other = dict(zip(swapped, swapped[::-1], strict=True))
    return Counter(
        known=sum(name in old for name in new),
        proposed=len(pairs),
        right=sum(new[own] == old[partner] for own, partner in pairs.items()),
        right_seat=sum(other.get(new[own], new[own]) == old[partner] for own, partner in pairs.items()),
        unaligned=int(alignment is None),
    )
