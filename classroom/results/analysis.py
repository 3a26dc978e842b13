"""The cheap job: from stored tracks to names, stops and visits. It runs no model."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

from classroom.inputs.videos.closed import update_closed
from classroom.inputs.videos.naming import name_figures
from classroom.jobs.attempt import Attempt
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis, NearPair, Stop, Visit
from classroom.models.videos import Video
from classroom.results.brief import near_pairs, store_brief
from classroom.results.cameras import floor_in_view
from classroom.results.evidence import gather_evidence, scene_of
from classroom.results.keeping import KeptResults, Visited
from classroom.results.participation.weights import learn_weights


def find_visits(attempt: Attempt, lesson: Lesson) -> None:
    """Any change to the inputs, consent included, supersedes the attempt, so stale results never commit."""
    videos = (
        Video.objects.filter(source__lesson=lesson)
        .exclude(tracks="", is_closed=False)
        .defer("backdrop")
        .order_by("source__offset")
    )
    for video in videos:
        (update_closed if video.is_closed else name_figures)(attempt, video)
    found = analyse(lesson, {str(video.pk): video.made_with for video in videos})
    with attempt.finish():
        found.store(KeptResults(lesson, attempt.job.for_consent_of))
        for teacher in set(lesson.ratings.values_list("teacher", flat=True)):
            learn_weights(teacher)


@dataclass(frozen=True)
class Findings:
    lesson: Lesson
    students: set[int]  # those who may be named
    stops: list[tuple[Stop, Visited]]
    pairs: list[NearPair]
    made_with: dict[str, Any]

    def store(self, kept: KeptResults) -> None:
        Analysis.objects.filter(lesson=self.lesson).delete()
        in_view = kept.floor_in_view if kept.has_analysis else floor_in_view(self.lesson)
        Analysis.objects.create(lesson=self.lesson, made_with=self.made_with, floor_in_view=in_view)
        Stop.objects.bulk_create(stop for stop, _visited in self.stops)
        Visit.objects.bulk_create(
            Visit(stop=stop, student_id=student, probability=probability)
            for stop, visited in self.stops
            for student, probability in kept.visited(stop, visited).items()
            if student in self.students
        )
        NearPair.objects.bulk_create(self.pairs)
        store_brief(self.lesson, kept.features)


def analyse(lesson: Lesson, models: dict[str, Any]) -> Findings:
    """From the stored tracks. It writes nothing."""
    evidence, room = gather_evidence(lesson), lesson.kept_room
    teachers = [teacher.pk for teacher in evidence.teachers if teacher.pk in evidence.tracks]
    scene = scene_of(lesson, evidence)
    stops = [
        (
            Stop(analysis_id=lesson.pk, teacher_id=teacher, **asdict(stop)),
            {int(student): probability for student, probability in visited.items()},
        )
        for teacher in teachers
        if scene
        for stop, visited in room.detector.find_visits(scene, evidence.tracks[teacher])
    ]
    made_with = {
        "deskround": version("deskround"),
        **room.detector.to_json(),
        "reliability": room.reliability,
        "teachers": teachers,
        "models": models,
    }
    students = {each.student_id for each in evidence.present}
    return Findings(lesson, students, stops, near_pairs(lesson, evidence), made_with)
