"""A simulated lesson taken as the site takes it: surveyed, named in one frame, and searched for visits."""

from dataclasses import dataclass

import cv2
import numpy as np

from analytics.tracks import Track
from benchmarks.identity import count_shared, visits
from deskround.simulation import TEACHER, SimulatedLesson
from deskround.simulation.video.detections import SimulatedDetections
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import View
from reid.identity.marks import Mark
from reid.identity.people import find_people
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


def count_visits(filmed: Filmed, camera: Camera, seats: Seats, marks: list[Mark]) -> np.ndarray:
    """Visits that are right, and found; true ones that are found, to named pupils, and in all; pupils
    rightly called missed, and called so.
    """
    people = find_people(filmed.tracks, filmed.views, marks=marks, setups={0: Setup(camera)}, seats=seats)
    table, lesson = tabulate(people, is_enrolled=True), filmed.lesson
    seen = {
        name: Track.from_readings(table.times[own], table.places[own])
        for name, own in table.rows_by_person().items()
    }
    real = {
        name: Track.from_readings(*path)
        for name, path in {TEACHER: lesson.teacher, **lesson.students}.items()
    }
    ours, everyone = visits(seen, seats), visits(real, filmed.true_seats)
    true = [(stop, name) for stop, name in everyone if name in seats]
    outline = camera.in_view(filmed.truth.camera.size).astype(np.float32)
    in_view = {
        name for name, seat in seats.items() if cv2.pointPolygonTest(outline, seat, measureDist=False) >= 0
    }
    missed = in_view - {name for _, name in ours}
    rightly = missed - {name for _, name in true}
    return np.array(
        [
            count_shared(ours, true),
            len(ours),
            count_shared(true, ours),
            len(true),
            len(everyone),
            len(rightly),
            len(missed),
        ]
    )
