"""The cheap job: from stored trails and tracks to names, stops and visits. It runs no model."""

from dataclasses import asdict
from importlib.metadata import version

from classroom.jobs.attempt import Attempt
from classroom.lessons.models import Lesson
from classroom.participation.weights import learn_weights
from classroom.results.brief import near_pairs, store_brief
from classroom.results.evidence import gather_evidence, scene_of
from classroom.results.models import Analysis, NearPair, Stop, Visit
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
    evidence, detector = gather_evidence(lesson), lesson.room.detector
    teachers = [teacher.pk for teacher in evidence.teachers if teacher.pk in evidence.tracks]
    scene = scene_of(lesson, evidence)
    stops_and_students = [
        (Stop(analysis_id=lesson.pk, teacher_id=teacher, **asdict(stop)), students)
        for teacher in teachers
        if scene
        for stop, students in detector.find_visits(scene, evidence.tracks[teacher])
    ]
    made_with = {
        "deskround": version("deskround"),
        **detector.to_json(),
        "reliability": lesson.room.reliability,
        "teachers": teachers,
        "models": {str(video.pk): video.made_with for video in videos},
    }
    pairs = near_pairs(lesson, evidence)

    with attempt.finish():
        Analysis.objects.filter(lesson=lesson).delete()
        Analysis.objects.create(lesson=lesson, made_with=made_with)
        Stop.objects.bulk_create(stop for stop, _students in stops_and_students)
        Visit.objects.bulk_create(
            Visit(stop=stop, student_id=int(student), probability=probability)
            for stop, students in stops_and_students
            for student, probability in students.items()
        )
        NearPair.objects.bulk_create(pairs)
        store_brief(lesson)
        for teacher in set(lesson.ratings.values_list("teacher", flat=True)):
            learn_weights(teacher)
