"""The simulated school's postures, platform records, and what its teacher has added to reflections."""

import datetime

from django.core.files.base import ContentFile

from classroom.imports.platform.services import import_file
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.postures import Postures
from classroom.models.reflecting import Intention, Note
from classroom.models.school import Person
from classroom.models.sources import Source
from classroom.results.participation.services import rate
from classroom.results.reflecting.services import save_intention, save_note
from deskround.simulation import SimulatedLesson, taking_part


def add_postures(source: Source, truth: SimulatedLesson) -> None:
    """They are stored as they are simulated: reading whole lessons from video would take the demo an hour."""
    students, made_with = _students(source.lesson), {"simulated": True}
    Postures.objects.bulk_create(
        Postures(source=source, student_id=students[label], packed=series.to_bytes(), made_with=made_with)
        for label, series in taking_part.posture_series(truth, seed=source.lesson_id).items()
        if label in students
    )


def add_platform_records(
    lesson: Lesson, truth: SimulatedLesson, starts_at: datetime.datetime, by: User
) -> None:
    events = taking_part.platform_events(truth, seed=lesson.pk)
    rows = [f"{label},{starts_at + after},{activity},{item}" for label, after, activity, item in events]
    content, digest = "\n".join(["student id,time,activity,item", *rows]).encode(), ""
    for _step in ("preview", "confirm"):
        file = ContentFile(content, "simulated-platform.csv")
        digest = import_file(by, lesson.school_class, file=file, answers={}, confirm=digest)[0].digest


def add_ratings(lesson: Lesson, truth: SimulatedLesson, teacher: User) -> None:
    students = {label: pk for label, pk in _students(lesson).items() if label in truth.students}
    levels = {pk: 1 + int(5 * taking_part.leaning(label)) for label, pk in students.items()}
    rate(lesson, levels, by=teacher.person)


def add_own_words(lesson: Lesson, truth: SimulatedLesson) -> None:
    visited = {label for visit in truth.visits for label in visit.students}
    missed = [pk for label, pk in _students(lesson).items() if label in truth.students.keys() - visited]
    intention = Intention(lesson=lesson, aim=Intention.Aim.STUDENTS if missed else Intention.Aim.EVENLY)
    save_intention(intention, students=Person.objects.filter(pk__in=missed[-3:]))
    save_note(
        Note(lesson=lesson, time=truth.phases[1].start, text="Handed out the worksheet (simulated note).")
    )


def _students(lesson: Lesson) -> dict[str, int]:
    return dict(lesson.placements.filter(student__among=consenting()).values_list("seat_label", "student"))
