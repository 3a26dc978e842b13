"""Whoever gets no names gets none of anyone else's free text, on any route."""

import re

import pytest
from django.core.files.base import ContentFile
from django.db.models import F, Value
from django.db.models.functions import Concat
from django.urls import reverse

from classroom.models.jobs import Job
from classroom.models.lessons import Lesson, Phase, Placement, Share
from classroom.models.platform import PlatformRecord
from classroom.models.reflecting import Intention, Note
from classroom.models.rooms import Seat, Zone
from classroom.models.school import Person
from classroom.models.sources import Source
from classroom.results.lesson_tables import COLUMNS
from tests.site.school import HEADER, ROUND, stays
from tests.site.storage import unzipped
from tests.site.taking_part import next_lesson
from tests.site.test_access import text_of, urls  # noqa: F401

pytestmark = pytest.mark.privacy

# No scrubbing could know these for names.
KINDS = "title phase note intention event item zone group seat file error tag heading part"
MARKERS = {f"zq{kind}" for kind in KINDS.split()}


@pytest.fixture
def addresses(school, urls):  # noqa: F811
    """A marker in each kind of free text, and every address that could show one."""
    lesson, own = school.lesson, {"uploaded_by": school.teacher}
    school.consent(*Person.objects.exclude(name__startswith="Dana"), scopes=["research"])
    school.add("positions", HEADER + stays((0, 9, 1, 1), person="zqtag"), name="zqfile.csv", **own)
    school.add("observations", "time,students,event,zqheading\n9,1,zqevent,\n19,,zqevent 2,\n", **own)
    school.add("observations", "lesson,time,students\nzqpart 1,9,1\nzqpart 2,9,1\n", **own)
    failed = school.add("positions", "zqerror,zqheading\n1,2\n", **own)
    Job.objects.filter(source=failed).update(error="It has zqerror.")
    next_lesson(school)
    school.add("positions", HEADER + stays(*ROUND), **own)
    school.add("observations", "time,students\n9,1\n", **own)
    Source.objects.filter(uploaded_by=school.teacher).update(name="zqfile.csv")
    Zone.objects.create(room=school.room, name="zqzone", x1=0, y1=0, x2=8, y2=7)
    zone = {"name": "zqzone", "x1": 0, "y1": 0, "x2": 8, "y2": 7}
    Lesson.objects.update(title="zqtitle", zone_facts=[zone])
    Phase.objects.update(name="zqphase")
    Note.objects.update(text="zqnote")
    Intention.objects.update(text="zqintention")
    PlatformRecord.objects.update(item="zqitem")
    Seat.objects.update(group="zqgroup", label=Concat(Value("zqseat"), F("label")))
    Placement.objects.update(group="zqgroup", seat_label=Concat(Value("zqseat"), F("seat_label")))
    for each in Lesson.objects.all():
        Share.objects.create(lesson=each, user=school.researcher)
    found = [*urls.values(), f"{urls['participation']}?student={school.student('Ada').pk}"]
    found += [f"{urls['offline-reflection']}?names=yes", f"{urls['measures']}?phase={Phase.objects.get().pk}"]
    found += [reverse("lesson-table", args=[lesson.pk, name]) for name in COLUMNS]
    found.append(reverse("reflection", args=[school.lesson.pk]))
    for source in lesson.sources.all():
        found += [reverse(name, args=[source.pk]) for name in ("import-log", "source", "delete-source")]
    return found


def markers_in(text):
    return set(re.findall("zq[a-z]+", text)) & MARKERS


def test_no_marker_reaches_a_researcher_or_a_download_without_names(school, addresses, as_user):
    teacher, researcher = as_user(school.teacher), as_user(school.researcher)
    assert markers_in("".join(text_of(teacher, each) for each in addresses)) == MARKERS

    texts = {each: text_of(researcher, each) for each in addresses}
    files = unzipped(researcher.post(f"/api/studies/{school.study.pk}/export/"))
    texts["export"] = b"".join(files.values()).decode()
    grades = ContentFile(
        b"Student,ID,SIS User ID,Section,Quiz (5)\nPoints Possible,,,,9\nAda,6,1,7A,3\n", "grades.csv"
    )
    texts["import"] = researcher.post(
        f"/api/classes/{school.school_class.pk}/platform/", {"file": grades}
    ).text
    assert '"about":"lesson"' in texts["import"]
    for lesson in Lesson.objects.all():
        texts[f"download {lesson.pk}"] = text_of(teacher, reverse("offline-reflection", args=[lesson.pk]))
    assert {where: found for where, text in texts.items() if (found := markers_in(text))} == {}


def test_a_researcher_still_reads_their_own_log(school, as_user):
    log = school.add("positions", "zqerror,zqheading\n1,2\n", name="zqfile.csv")
    page = as_user(school.researcher).get(reverse("import-log", args=[log.pk])).text
    assert markers_in(page) == {"zqerror", "zqheading", "zqfile"}
