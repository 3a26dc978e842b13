"""Sharing, pseudonyms and the audit."""

import re

import pytest

from classroom.models.audit import AuditEntry
from classroom.models.lessons import Lesson
from tests.site.school import HEADER, PASSWORD, ROUND, stays

pytestmark = pytest.mark.privacy


@pytest.fixture
def school(school):
    school.consent(school.student("Ada"), scopes=["research"])
    school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, 6, 2), person="2"))
    notes = "time,students,event\n10,1,Ada helps Ben and Dana\n"
    school.add("observations", notes, name="Ada Okafor.csv", uploaded_by=school.teacher)
    school.add("observations", "Cleo Park\n", name="Cleo.csv", uploaded_by=school.teacher)
    return school


def test_the_teacher_alone_shares_a_reflection_and_can_stop(school, as_user):
    teacher, colleague = as_user(school.teacher), as_user(school.colleague)
    lesson = f"/lessons/{school.lesson.pk}/"
    for username, status in (("admin", 400), ("nobody", 400), ("colin", 201)):
        made = teacher.post("/api/shares/", {"lesson": school.lesson.pk, "username": username})
        assert made.status_code == status
    assert "Fractions" in colleague.get("/").text
    assert "Ada helps Ben and …" in colleague.get(f"{lesson}reflection/").text
    assert colleague.get(lesson).status_code == colleague.get(f"{lesson}sharing/").status_code == 404
    assert colleague.post("/api/shares/", {"lesson": school.lesson.pk, "username": "otto"}).status_code == 400
    teacher.post(f"/shares/{made.json()['id']}/stop-sharing/")
    assert colleague.get(f"{lesson}reflection/").status_code == 404


def test_outside_enrolment_and_name_review_a_researcher_sees_pseudonyms(school, as_user):
    lesson, researcher = f"/lessons/{school.lesson.pk}/", as_user(school.researcher)
    as_user(school.teacher).post(f"{lesson}sharing/", {"user": school.researcher.pk})
    urls = [
        lesson,
        f"{lesson}seating/",
        f"{lesson}reflection/",
        f"/api{lesson}reflection/",
        "/api/placements/",
    ]
    urls += [
        "/api/sources/",
        "/api/jobs/",
        *(f"/files/{each.pk}/import/" for each in school.lesson.sources.all()),
    ]
    for url in urls:
        page = researcher.get(url)
        assert page.status_code == 200
        # Naming a log's labels takes the names, and there is a time zone called Adak.
        text = re.sub(r'(?s)id="people".*?</form>|name="time_zone".*?</select>', "", page.text)
        assert not any(name in text for name in ("Ada", "Okafor", "Ben", "Cleo", "Dana")), url
    ada = school.study.pseudonym(school.student("Ada"))
    reflection = researcher.get(f"/api{lesson}reflection/").json()
    assert [student["name"] for student in reflection["students"]] == [ada]
    assert reflection["observations"][0]["event"] == ""
    assert [track["person"] for track in researcher.get(f"/api{lesson}tracks/").json()] == [
        school.teacher.person.pk
    ]
    school.study.classes.clear()
    assert researcher.get(f"{lesson}reflection/").status_code == 404


def test_a_teacher_is_told_only_whom_not_to_film_and_only_before_filming(school, as_user):
    teacher, old = as_user(school.teacher), f"/lessons/{school.lesson.pk}/"
    school.withdraw(school.student("Ben"), "identification")
    page = teacher.get(old).text
    assert (re.search("Dana|Ben", page), "2 students are not named" in page) == (None, True)
    new = {"school_class": school.school_class.pk, "title": "Next", "teachers": [school.teacher.person.pk]}
    school.lesson = Lesson.objects.get(
        pk=teacher.post("/api/lessons/", {**new, "date": "2999-01-01"}).json()["id"]
    )
    url = f"/lessons/{school.lesson.pk}/"
    assert (teacher.get(url).context["not_to_film"], "Ben" in teacher.get(url).text) == (
        ["Dana Withheld"],
        False,
    )
    assert as_user(school.researcher).get(url).context["not_to_film"] == ["the student in seat 4"]
    school.add("video", b"filmed", run=False)
    assert "Dana" not in teacher.get(url).text


def test_the_audit_says_who_viewed_changed_and_exported_what_and_stores_no_name(school, as_user, client):
    teacher, admin = as_user(school.teacher), as_user(school.admin)
    lesson, ada = school.lesson.pk, school.student("Ada").pk
    for _again in range(2):
        teacher.get(f"/lessons/{lesson}/reflection/")
    admin.get(f"/lessons/{lesson}/reflection/")
    teacher.post(f"/jobs/{school.lesson.jobs.first().pk}/cancel/")
    admin.patch(f"/api/people/{ada}/", {"name": "Ada Oke"}, "application/json")
    phase = teacher.post("/api/phases/", {"lesson": lesson, "kind": "other", "start": 0, "end": 9}).json()[
        "id"
    ]
    teacher.post(f"/phases/{phase}/delete/")
    admin.post(f"/people/{ada}/export/")
    client.post("/sign-in/", {"username": "rhea", "password": PASSWORD})
    assert list(
        AuditEntry.objects.order_by("pk").values_list("user__username", "action", "subject", "row", "part")
    ) == [
        ("tess", "viewed", "lessons", lesson, "reflection"),
        ("admin", "changed", "people", ada, ""),
        ("tess", "changed", "phases", phase, ""),
        ("tess", "deleted", "phases", phase, "delete"),
        ("admin", "exported", "people", ada, "export"),
        ("rhea", "signed_in", "users", school.researcher.pk, ""),
    ]
    page = admin.get("/audit/?action=exported")
    assert [(kind, name) for _entry, kind, name, *_ in page.context["entries"]] == [("Person", "Ada Oke")]
    assert "Fractions" not in admin.get("/audit/").text
    assert admin.get(f"/api/audit/?subject=people&row={ada}").json()["count"] == 2
