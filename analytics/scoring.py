"""Precision, recall and F1 of detected visits against an observer's log, matched by a time window."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import astuple, dataclass
from typing import Generic, TypeVar

from analytics.spans import Spans, union
from analytics.stops import Stop
from analytics.thresholds import SCORING
from analytics.tracks import SECOND_TOLERANCE

K = TypeVar("K", bound=Hashable)

# The event of a row that says when the observer was watching.
OBSERVING = "observing"


@dataclass(frozen=True)
class Observation(Generic[K]):
    """A row of a log. `end` equals `start` for a moment; a row that is no visit has no students."""

    start: float
    end: float
    students: tuple[K, ...]
    event: str = ""

    def __post_init__(self) -> None:
        if not self.start <= self.end:
            raise ValueError("An observation cannot end before it starts.")

    @property
    def is_observed_span(self) -> bool:
        return not self.students and self.end > self.start and self.event.casefold() == OBSERVING

    @property
    def window(self) -> tuple[float, float]:
        """A stop matches this observation if it overlaps this span."""
        margin = SCORING.match_seconds + SECOND_TOLERANCE
        return self.start - margin, self.end + margin


@dataclass(frozen=True)
class Score:
    """Counts of students. Scores of lessons add up. A ratio with nothing to divide by is 0."""

    hits: int = 0
    misses: int = 0
    false_alarms_inside: int = 0
    false_alarms_outside: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float:
        return _ratio(self.hits, self.hits + self.false_alarms_inside + self.false_alarms_outside)

    @property
    def inside_precision(self) -> float:
        """Precision without the stops that match no observation, which the observer may have missed."""
        return _ratio(self.hits, self.hits + self.false_alarms_inside)

    @property
    def recall(self) -> float:
        return _ratio(self.hits, self.hits + self.misses)

    @property
    def f1(self) -> float:
        errors = self.misses + self.false_alarms_inside + self.false_alarms_outside
        return _ratio(2 * self.hits, 2 * self.hits + errors)


def observed_spans(observations: Sequence[Observation[K]]) -> Spans:
    """Empty for a log that states none, and so covers the whole lesson."""
    return union((row.start, row.end) for row in observations if row.is_observed_span)


def score(
    stops: Sequence[Stop], visited: Sequence[Collection[K]], observations: Sequence[Observation[K]]
) -> Score:
    """`visited` holds the students of each stop. Observations that name no student are not scored."""
    hits = misses = inside = 0
    matched: set[int] = set()
    for observation in observations:
        named = set(observation.students)
        if not named:
            continue
        opens, closes = observation.window
        overlapping = [
            index for index, stop in enumerate(stops) if stop.start <= closes and stop.end >= opens
        ]
        matched.update(overlapping)
        guessed = {student for index in overlapping for student in visited[index]}
        hits += len(named & guessed)
        misses += len(named - guessed)
        inside += len(guessed - named)
    spans = observed_spans(observations) or [(-math.inf, math.inf)]
    outside = sum(
        len(visited[index])
        for index, stop in enumerate(stops)
        if index not in matched and any(stop.start <= end and stop.end >= start for start, end in spans)
    )
    return Score(hits, misses, inside, outside)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
