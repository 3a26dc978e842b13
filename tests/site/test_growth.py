"""A teacher's pages do no more work in the database as the rest of the site grows."""

import itertools

import pytest
from django.db import connection

from classroom.models.audit import AuditEntry
from classroom.models.consent import Consent, Scope
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson, Phase, Placement
from classroom.models.results import Analysis
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Figure, Video
from classroom.pipeline import Work
from tests.site.test_access import urls  # noqa: F401

STRANGERS = 400
UNRELATED = {"sign-out", "schema"}


def steps_of(client, url):
    """SQLite's own count, which no other process can disturb."""
    counter = itertools.count()
    connection.connection.set_progress_handler(lambda: next(counter) < 0, 1)
    try:
        client.get(url)
    finally:
        connection.connection.set_progress_handler(None, 1)
    return next(counter)


def add_strangers(school):
    def add(model, **columns):
        rows = zip(
            *(each if isinstance(each, list) else [each] * STRANGERS for each in columns.values()),
            strict=True,
        )
        return model.objects.bulk_create(model(**dict(zip(columns, row, strict=True))) for row in rows)

    names = [f"Stranger {number}" for number in range(STRANGERS)]
    people, classes = add(Person, name=names), add(SchoolClass, name=names)
    for scope in Scope:
        add(Consent, person=people, scope=scope, recorded_by=school.admin)
    add(Enrolment, person=people, school_class=classes)
    lessons = add(Lesson, school_class=classes, room=Room.objects.create(name="Elsewhere", width=8, depth=7))
    add(Lesson.teachers.through, lesson=lessons, person=people)
    add(Placement, lesson=lessons, student=people)
    add(Phase, lesson=lessons, kind="other", start=0, end=1)
    add(Analysis, lesson=lessons, made_with={})
    add(Job, lesson=lessons, work=Work.FIND_VISITS, state="done")
    sources = add(Source, lesson=lessons, kind="video", uploaded_by=school.admin)
    add(Video, source=sources, duration=1, width=1, height=1)
    found = add(FoundPerson, source=sources, label="1", person=people)
    add(Figure, found_person=found, confidence=1, seconds_seen=1, spells={}, pictures={}, doubts={})
    add(AuditEntry, user=school.admin, action="viewed", subject="lessons")


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts SQLite's steps.")
def test_no_page_reads_the_rows_of_other_classes(school, urls, as_user):  # noqa: F811
    client, pages = as_user(school.teacher), {name: urls[name] for name in urls.keys() - UNRELATED}
    before = {name: steps_of(client, url) for name, url in pages.items()}
    add_strangers(school)
    growth = {name: steps_of(client, url) - before[name] for name, url in pages.items()}
    assert {name: steps for name, steps in growth.items() if steps >= STRANGERS} == {}
