"""Visit detection: rules and a classifier that say whom a stop was a visit to.

docs/stops-and-visits.md defines each method.
"""

import enum
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from analytics.classifier import Classifier
from analytics.lessons import Lesson
from analytics.stops import Stop, StopParameters, detect_stop_rows
from analytics.surroundings import Surroundings
from analytics.thresholds import VISITS
from analytics.tracks import METRE_TOLERANCE, Floats, Track

_SENSED_CONE = math.cos(math.radians(VISITS.sensed_cone_degrees))
_APPROACH_CONE = math.cos(math.radians(VISITS.approach_cone_degrees))


class Method(enum.StrEnum):
    """From the simplest to the least simple."""

    RANGE = "range"
    NEAREST = "nearest"
    GROUP = "group"
    FACING = "facing"
    CLASSIFIER = "classifier"


@dataclass(frozen=True)
class Detector:
    """How to find stops, and the method that says whom each was a visit to."""

    parameters: StopParameters = field(default_factory=StopParameters)
    method: Method = Method.RANGE
    classifier: Classifier | None = None

    def __post_init__(self) -> None:
        if (self.method == Method.CLASSIFIER) != bool(self.classifier):
            raise ValueError("The classifier method, and no other, needs a classifier.")

    @property
    def limit(self) -> float:
        """A stop is a visit to each student whose cost is at most this."""
        return 1 - self.classifier.threshold if self.classifier else self.parameters.range

    def costs(self, around: Surroundings) -> Floats:
        """For each stop and student: a distance, or 1 less a probability. Infinite where ruled out."""
        costs = around.distances
        if self.classifier:
            costs = 1 - self.classifier.probabilities(around)
        elif self.method == Method.NEAREST:
            costs = np.where(around.is_nearest, costs, np.inf)
        elif self.method == Method.GROUP:
            # A member who is away from the table is not visited with it.
            is_there = around.is_in_nearest_group & (costs <= around.nearest_distance + VISITS.table_metres)
            costs = np.where(is_there, around.nearest_distance, np.inf)
        elif self.method == Method.FACING:
            sensed = around.sensed_cosines
            is_behind = np.where(
                np.isnan(sensed), around.approach_cosines < _APPROACH_CONE, sensed < _SENSED_CONE
            )
            costs = np.where(is_behind, np.inf, costs)
        return around.of_students(costs)

    def surroundings(self, lesson: Lesson, teacher: Track) -> Surroundings:
        return Surroundings(lesson, teacher, detect_stop_rows(teacher, self.parameters))

    def visited(self, around: Surroundings) -> list[dict[str, float | None]]:
        """The students of each stop. A classifier gives each a probability."""
        students = around.lesson.students
        return [
            {
                students[column]: float(1 - costs[column]) if self.classifier else None
                for column in np.flatnonzero(costs <= self.limit + METRE_TOLERANCE)
            }
            for costs in self.costs(around)
        ]

    def find_visits(self, lesson: Lesson, teacher: Track) -> list[tuple[Stop, dict[str, float | None]]]:
        around = self.surroundings(lesson, teacher)
        return list(zip((Stop(*row) for row in around.stops.tolist()), self.visited(around), strict=True))

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "method": self.method.value}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Detector":
        classifier = Classifier(**stored["classifier"]) if stored["classifier"] else None
        return cls(StopParameters(**stored["parameters"]), Method(stored["method"]), classifier)
