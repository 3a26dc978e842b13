"""What differs between the two databases, and what admins see of the server."""

import datetime

from django.utils import timezone

from classroom.jobs.leases import new_lease
from classroom.models.jobs import Job, State, Worker
from classroom.models.results import Analysis
from classroom.models.school import Person
from tests.site.school import HEADER, ROUND, stays


def test_json_keeps_its_content_and_text_its_length_in_either_database(school):
    stored = {"zebra": {"bb": 1, "a": [{"y": 2, "x": "\\u0000"}]}, "b": None}
    Analysis.objects.create(lesson=school.lesson, made_with=stored)
    assert Analysis.objects.get().made_with == stored
    person = Person.objects.create(name="Ada\0" + "a" * 999)
    person.refresh_from_db()
    assert len(person.name) == 1003


def test_admins_see_workers_queues_and_failures_but_nothing_from_a_file(school, as_user):
    school.add("positions", "Ada Okafor\nwas here", name="Ada Okafor.csv")
    crashed = school.add("positions", HEADER + stays(*ROUND), run=False).jobs.get()
    Job.objects.filter(pk=crashed.pk).update(state=State.FAILED, error="Disk full", is_server_fault=True)
    Worker.objects.create(name="gpu:1", queue="video", lease_until=new_lease())
    Worker.objects.create(
        name="old:2", queue="quick", lease_until=timezone.now() - datetime.timedelta(hours=2)
    )
    admin = as_user(school.admin)

    page = admin.get("/server/").text
    for words in ("No scheduler", "gpu:1", "Lost 2", "Disk full", "needs an answer or another file"):
        assert words in page
    assert ("Ada" in page, "which has no worker" in page) == (False, False)
    assert (
        "quick queue, which has no worker"
        in admin.post(f"/server/jobs/{crashed.pk}/retry/", follow=True).text
    )
