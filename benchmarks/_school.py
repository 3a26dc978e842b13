"""A site for timing pages: a large class with a long term, and a small class with a short one."""

import datetime
from dataclasses import dataclass

from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from classroom.jobs.runner import run_job
from classroom.models.accounts import User
from classroom.models.jobs import Job, State
from classroom.models.lessons import Lesson
from classroom.models.participation import Rating
from classroom.models.results import Analysis, StudentResult
from deskround import simulation
from deskround.demo.school import DemoClass, add_class, add_staff


@dataclass(frozen=True)
class School:
    client: Client
    pages: list[tuple[str, str, str]]  # a title, the large class's path and the small one's

    @property
    def session(self) -> str:
        return self.client.cookies["sessionid"].value

    def queries(self, path: str) -> int:
        self.client.get(path)  # Only the first view is written to the audit.
        with CaptureQueriesContext(connection) as captured:
            self.client.get(path)
        return len(captured)


def build(lesson_count: int) -> School:
    staff, titles = add_staff(), ["First", "Second", "Third"]
    large, small = (
        add_class(
            DemoClass(name, name, room, titles, students_wear_tags=True, seat_without_consent=""),
            staff,
            first,
        )
        for name, room, first in (
            ("Large", simulation.rows_room(5, 6), 0),
            ("Small", simulation.rows_room(2, 3), 30),
        )
    )
    finish_jobs()
    timed = [each.lessons.get(title="Second") for each in (large, small)]
    _repeat(timed[0], lesson_count - len(titles), staff.teacher)

    reflections, terms = (
        [f"/lessons/{each.pk}/reflection/" for each in timed],
        [f"/classes/{each.pk}/term/" for each in (large, small)],
    )
    return School(
        signed_in(staff.teacher),
        [
            (
                "The reflection: 45 minutes, 30 tracked students, postures and platform records",
                reflections[0],
                reflections[1],
            ),
            (f"The term: {lesson_count} lessons of those students", terms[0], terms[1]),
        ],
    )


def finish_jobs() -> None:
    while job := Job.objects.filter(state=State.QUEUED).first():
        run_job(job.pk)


def signed_in(user: User) -> Client:
    client = Client(SERVER_NAME="localhost")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


@transaction.atomic
def _repeat(lesson: Lesson, times: int, teacher: User) -> None:
    """The term reads only a lesson's stored brief and ratings, so those are what is copied."""
    results, ratings = list(lesson.analysis.student_results.all()), list(lesson.ratings.all())
    for day in range(times):
        date = lesson.date - datetime.timedelta(30 + day)
        copy = Lesson.objects.create(
            school_class=lesson.school_class, room=lesson.room, title=f"Day {day}", date=date
        )
        copy.teachers.add(teacher.person)
        Analysis.objects.create(lesson=copy, made_with={}, basis="positions", share_watched=1)
        for result in results:
            result.pk, result.analysis_id = None, copy.pk
        for rating in ratings:
            rating.pk, rating.lesson_id = None, copy.pk
        StudentResult.objects.bulk_create(results)
        Rating.objects.bulk_create(ratings)
