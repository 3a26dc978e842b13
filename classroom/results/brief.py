"""A lesson in brief, stored so that its reflection and the term open quickly."""

from collections.abc import Mapping

from analytics.measures.nearness import Encounters
from classroom.access.audience import Audience
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis, NearPair, StudentResult
from classroom.results.evidence import Evidence
from classroom.results.participation.evidence import gather_participation
from classroom.results.participation.stored import UNKNOWN, pack_features
from classroom.results.reflection import build_reflection


def near_pairs(lesson: Lesson, evidence: Evidence) -> list[NearPair]:
    present = {each.student_id: each for each in evidence.present}
    tracks = {student: track for student, track in evidence.tracks.items() if student in present}
    seats = {student: each.position for student, each in present.items() if each.position}
    return [
        NearPair(
            analysis_id=lesson.pk,
            first_id=pair.first,
            second_id=pair.second,
            by_seating=pair.by_seating,
            by_choice=pair.by_choice,
        )
        for pair in Encounters(tracks, seats, []).within(0, evidence.clock.recorded_until + 1).pairs
        if pair.by_seating or pair.by_choice
    ]


def store_brief(lesson: Lesson, kept_features: Mapping[int, bytes]) -> None:
    """Call it in the transaction that stores the lesson's analysis."""
    reflection = build_reflection(Audience(lesson))
    evidence = gather_participation(reflection)
    features = {each.id: row for each, row in zip(evidence.students, evidence.features, strict=True)}
    Analysis.objects.filter(lesson=lesson).update(
        basis=reflection.basis,
        seconds=reflection.span.end - reflection.span.start,
        share_watched=reflection.share_watched,
    )
    StudentResult.objects.bulk_create(
        StudentResult(
            analysis_id=lesson.pk,
            student_id=each.id,
            status=each.status,
            visits=len(each.visits),
            seconds=each.seconds,
            features=kept_features.get(each.id) or pack_features(features.get(each.id, UNKNOWN)),
        )
        for each in reflection.students
    )
