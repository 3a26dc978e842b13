"""How far a lesson's observers agree with each other, and their clocks with the positions."""

from dataclasses import dataclass
from itertools import combinations

from analytics import observers
from analytics.clock_offset import Suggestion, suggest_offset
from classroom.access.audience import Audience
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.results.evidence import gather_evidence, observation_logs, scene_of

MOST_COMPARED = 8


@dataclass(frozen=True)
class Comparison:
    first: Source
    second: Source
    agreement: observers.Agreement[int]


def compare_observers(audience: Audience) -> list[Comparison]:
    evidence = gather_evidence(audience.lesson, audience.students)
    logs = [each for each in observation_logs(evidence).items() if any(row.students for row in each[1])]
    span = evidence.clock.recorded_from, evidence.clock.recorded_until
    return [
        Comparison(
            first, second, observers.agreement(ours, theirs, students=len(evidence.present), lesson=span)
        )
        for (first, ours), (second, theirs) in combinations(logs[:MOST_COMPARED], 2)
    ]


def suggested_offsets(lesson: Lesson) -> dict[int, Suggestion]:
    """By source. Rows that a wrong clock puts outside the lesson count too."""
    if not lesson.sources.filter(observations__students__isnull=False).exists():
        return {}
    evidence = gather_evidence(lesson)
    return {
        source.pk: suggestion
        for source, rows in observation_logs(evidence, cut_to_lesson=False).items()
        if (scene := scene_of(lesson, evidence, rows)) and (suggestion := suggest_offset(scene))
    }
