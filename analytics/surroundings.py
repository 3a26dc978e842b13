"""Distances and bearings from each of a teacher's stops to each student, for the detectors."""

from functools import cached_property

import numpy as np

from analytics import facing
from analytics.lessons import Lesson
from analytics.places import student_places
from analytics.tracks import Floats, Integers, Track


class Surroundings:
    """Arrays have a row for each stop, and a column for each student and then for each bystander."""

    def __init__(self, lesson: Lesson, teacher: Track, stops: Floats) -> None:
        self.lesson, self.teacher, self.stops = lesson, teacher, stops
        named = student_places(stops, lesson.students, seats=lesson.seats, tracks=lesson.tracks)
        others = np.array([(seat.x, seat.y) for seat in lesson.bystanders]).reshape(-1, 2)
        self.places = np.concatenate([named, np.broadcast_to(others, (len(stops), *others.shape))], axis=1)
        self._ways = self.places - stops[:, None, 2:]
        self.distances = np.hypot(self._ways[..., 0], self._ways[..., 1])

    def of_students(self, values: np.ndarray) -> np.ndarray:
        return values[:, : len(self.lesson.students)]

    @cached_property
    def nearest(self) -> Integers:
        return self.distances.argmin(axis=1) if self.distances.size else np.zeros(len(self.stops), np.int64)

    @cached_property
    def nearest_distance(self) -> Floats:
        return self.distances.min(axis=1, initial=np.inf, keepdims=True)

    @cached_property
    def is_nearest(self) -> np.ndarray:
        return np.arange(self.distances.shape[1]) == self.nearest[:, None]

    @cached_property
    def is_in_nearest_group(self) -> np.ndarray:
        """The nearest student, and whoever shares a group with them."""
        groups = [self.lesson.groups.get(student, "") for student in self.lesson.students]
        names = np.array([*groups, *(seat.group for seat in self.lesson.bystanders), ""])
        return self.is_nearest | ((names[:-1] == names[self.nearest, None]) & (names[:-1] != ""))

    @cached_property
    def sensed_cosines(self) -> Floats:
        """Of the angle between the sensor's facing and the way to each student. NaN without a sensor."""
        return self._cosines(facing.sensed_facing(self.teacher, self.stops))

    @cached_property
    def approach_cosines(self) -> Floats:
        return self._cosines(facing.approach(self.teacher, self.stops))

    def _cosines(self, directions: Floats) -> Floats:
        return np.cos(np.arctan2(self._ways[..., 1], self._ways[..., 0]) - directions[:, None])
