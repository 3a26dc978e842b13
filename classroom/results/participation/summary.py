"""A lesson's participation: each student's level with its evidence, and the class over time."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from analytics.participation import fusion
from analytics.participation.around_visits import AroundVisits, around_visits
from analytics.participation.behaviours import MOMENTS_A_MINUTE, Behaviour, is_forward
from analytics.participation.features import FEATURES
from analytics.participation.records import Record
from analytics.thresholds import PARTICIPATION
from classroom.access.audience import Audience
from classroom.models.results import StudentResult
from classroom.results.participation.evidence import gather_participation
from classroom.results.participation.stored import UNKNOWN, features_allowed, pack_features
from classroom.results.participation.weights import weights_of
from classroom.results.reflection import Reflection, Status
from reid.posture.kinds import STEP_SECONDS, Posture


@dataclass(frozen=True)
class StudentParticipation:
    id: int
    name: str
    computed_level: int | None
    own_level: int | None  # the teacher's
    from_video: float | None
    from_platform: float | None
    minutes_seen: int
    features: dict[str, float | None]
    row: int  # in the evidence's arrays

    @property
    def level(self) -> int | None:
        return self.own_level or self.computed_level


@dataclass(frozen=True)
class Minute:
    """Shares are of the students seen in that minute, and `active` of those in a platform's log."""

    minute: int
    students_seen: int
    shares: dict[str, float | None]
    active: float | None
    score: float | None  # equation 1, as a mean over the students of whom anything is known

    @property
    def start(self) -> int:
        return 60 * self.minute


@dataclass(frozen=True)
class Spell:
    """A run of one posture."""

    start: int
    end: int
    posture: Posture
    fits_phase: bool


class Participation:
    def __init__(self, audience: Audience, reflection: Reflection) -> None:
        self.audience, self.reflection = audience, reflection
        self.evidence = gather_participation(reflection)
        self.in_use = weights_of(reflection.lesson.learned_weights)

    @property
    def has_evidence(self) -> bool:
        return self.evidence.has_postures or self.evidence.has_records

    @property
    def made_with(self) -> dict[str, Any]:
        weights = self.in_use
        return {
            "weights": asdict(weights.weights),
            "is_learned": weights.is_learned,
            "posture": self.evidence.made_with,
        }

    @property
    def students_without_consent(self) -> int:
        """Of those who are in the rest of the reflection."""
        present = len(self.reflection.students) - len(self.reflection.having(Status.ABSENT))
        return present - len(self.evidence.students)

    @cached_property
    def features(self) -> np.ndarray:
        """As stored. Some depend on the whole class, and must not move when a classmate withdraws."""
        students = [each.id for each in self.evidence.students]
        stored = dict(
            StudentResult.objects.filter(analysis=self.audience.lesson.pk).values_list("student", "features")
        )
        return features_allowed(students, [stored.get(each, pack_features(UNKNOWN)) for each in students])

    @cached_property
    def students(self) -> list[StudentParticipation]:
        """In the reflection's order, which is that of their names."""
        evidence, weights = self.evidence, self.in_use.weights
        own_levels = dict(self.reflection.lesson.ratings.values_list("student", "level"))
        levels = fusion.levels(self.features, weights)
        video, platform = (
            part(self.features, weights).clip(0, 1) for part in (fusion.from_video, fusion.from_platform)
        )
        return [
            StudentParticipation(
                each.id,
                each.name,
                int(levels[row]) or None,
                own_levels.get(each.id),
                known(video[row]),
                known(platform[row]),
                int((~np.isnan(evidence.behaviours[row, :, 0])).sum()),
                dict(zip(FEATURES, map(known, self.features[row]), strict=True)),
                row,
            )
            for row, each in enumerate(evidence.students)
        ]

    @cached_property
    def scores(self) -> np.ndarray:
        """Equation 1, as (student, minute)."""
        return fusion.minute_scores(self.evidence.behaviours, self._activities, self.in_use.weights)

    @cached_property
    def over_time(self) -> list[Minute]:
        behaviours = self.evidence.behaviours
        shares, active, scores = map(_mean, (behaviours, self._activities.max(axis=2), self.scores))
        seen = (~np.isnan(behaviours[..., 0])).sum(axis=0)
        # The one or two who could be seen do not stand for the class.
        shares[seen < PARTICIPATION.least_share_seen * self.evidence.students_filmed] = np.nan
        return [
            Minute(
                minute,
                int(seen[minute]),
                dict(zip(Behaviour, map(known, shares[minute]), strict=True)),
                known(active[minute]),
                known(scores[minute]),
            )
            for minute in range(self.evidence.minutes)
        ]

    @cached_property
    def around_visits(self) -> dict[str, AroundVisits]:
        evidence = self.evidence
        visits = [[(visit.start, visit.end) for visit in each.visits] for each in evidence.students]
        found = {
            "forward": around_visits(is_forward(evidence.counted), visits, is_event=False),
            "platform": around_visits(evidence.events.max(axis=2), visits, is_event=True),
        }
        return {measure: around for measure, around in found.items() if around}

    def spells(self, student: StudentParticipation) -> list[Spell]:
        postures = self.evidence.postures[student.row]
        fits = postures != self.evidence.counted[student.row]
        edges = np.flatnonzero(np.diff(2 * postures.astype(int) + fits, prepend=-1, append=-1)).tolist()
        return [
            Spell(first * STEP_SECONDS, end * STEP_SECONDS, Posture(postures[first]), bool(fits[first]))
            for first, end in pairwise(edges)
        ]

    def records(self, student: StudentParticipation) -> list[Record]:
        return [
            replace(each, item=self.audience.quote(each.item)) for each in self.evidence.records[student.row]
        ]

    @cached_property
    def _activities(self) -> np.ndarray:
        events = self.evidence.events
        return events.reshape(len(events), self.evidence.minutes, MOMENTS_A_MINUTE, events.shape[2]).max(
            axis=2
        )


def known(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 3)


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the students, less those of whom it is not known."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / counts.clip(1), np.nan)
