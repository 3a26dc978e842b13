"""Gives the school's lessons postures and platform records, as their jobs and imports would leave them."""

import datetime

import numpy as np

from analytics.participation.behaviours import PostureSeries
from classroom.jobs.queue import update_results
from classroom.models.lessons import Lesson
from classroom.models.platform import PlatformRecord
from classroom.models.postures import Postures
from classroom.school.lessons.services import save_lesson
from tests.site.school import HEADER, run_jobs, stays

NEAR = {"Ada": (2.5, 2), "Ben": (5.5, 2), "Cleo": (2.5, 5), "nobody": (4, 0.5)}


def walk(school, *whom, seconds=60):
    """The teacher stands near each in turn."""
    places = [(seconds * turn, seconds * (turn + 1) - 1, *NEAR[name]) for turn, name in enumerate(whom)]
    return school.add("positions", HEADER + stays(*places))


def next_lesson(school, **details):
    date = school.lesson.date + datetime.timedelta(7)
    lesson = Lesson(school_class=school.school_class, title=f"Lesson of {date}", date=date, **details)
    school.lesson = save_lesson(lesson, teachers=[school.teacher.person], by=school.teacher)


def add_postures(school, source, **minutes):
    for name, postures in minutes.items():
        series = PostureSeries(np.arange(12 * len(postures)) * 5, np.repeat(postures, 12))
        made_with = {"model": "test", "room_classifier": ""}
        Postures.objects.create(
            source=source, student=school.student(name), packed=series.to_bytes(), made_with=made_with
        )
    update_results(school.lesson)
    run_jobs()


def add_test(school, item="Quiz", **took_part):
    """A test in two parts."""
    PlatformRecord.objects.bulk_create(
        PlatformRecord(
            lesson=school.lesson,
            student=school.student(name),
            key=part,
            activity="test",
            item=item,
            took_part=value,
        )
        for name, value in took_part.items()
        for part in "ab"
    )
    update_results(school.lesson)
    run_jobs()
