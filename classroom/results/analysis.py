"""The cheap job: from stored trails and tracks to names, stops and visits. It runs no model."""

from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version

from analytics import stops
from analytics.visits import visited_students
from classroom.jobs.attempt import Attempt
from classroom.lessons.models import Lesson
from classroom.results.evidence import Evidence, gather_evidence
from classroom.results.models import Analysis, Stop, Visit
from classroom.videos.closing import update_closed
from classroom.videos.models import Video
from classroom.videos.naming import name_figures


def find_visits(attempt: Attempt, lesson: Lesson) -> None:
    """Any change to the inputs, consent included, supersedes the attempt, so stale results never commit."""
    videos = (
        Video.objects.filter(source__lesson=lesson)
        .exclude(trails="", is_closed=False)
        .defer("backdrop")
        .order_by("source__offset")
    )
    for video in videos:
        (update_closed if video.is_closed else name_figures)(attempt, video)
    evidence, parameters = gather_evidence(lesson), lesson.room.stop_parameters
    teachers = [teacher.pk for teacher in evidence.teachers if teacher.pk in evidence.tracks]
    stops_and_students = [
        (Stop(analysis_id=lesson.pk, teacher_id=teacher, **asdict(stop)), students)
        for teacher in teachers
        for stop, students in _detect(evidence, teacher, parameters)
    ]
    made_with = {
        "deskround": version("deskround"),
        "parameters": asdict(parameters),
        "teachers": teachers,
        "models": {str(video.pk): video.made_with for video in videos},
    }
    with attempt.finish():
        Analysis.objects.filter(lesson=lesson).delete()
        Analysis.objects.create(lesson=lesson, made_with=made_with)
        Stop.objects.bulk_create(stop for stop, _students in stops_and_students)
        Visit.objects.bulk_create(
            Visit(stop=stop, student_id=student)
            for stop, students in stops_and_students
            for student in students
        )


def _detect(
    evidence: Evidence, teacher: int, parameters: stops.StopParameters
) -> Iterable[tuple[stops.Stop, list[int]]]:
    students = [placement.student_id for placement in evidence.present]
    seats = {each.student_id: each.position for each in evidence.present if each.position}
    tracks = {student: evidence.tracks[student] for student in students if student in evidence.tracks}
    found = stops.detect_stops(evidence.tracks[teacher], parameters)
    return zip(
        found, visited_students(found, seats=seats, tracks=tracks, visit_range=parameters.range), strict=True
    )
