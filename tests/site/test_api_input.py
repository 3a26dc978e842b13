"""Values that no database or reply could hold are refused, whichever field they come in."""

import pytest

from classroom.models.school import Enrolment, SchoolClass
from tests.site.filming import add_video
from tests.site.school import picture

HUGE = "9" * 30


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"name": "Lab", "width": 1e999}', "must be finite"),
        (f'{{"name": "Lab", "width": {HUGE}}}', "64 bits"),
        (r'{"front": "\ud800"}', r'the character "\ud800"'),
        (r'{"\u0000": 1}', r'the character "\u0000"'),
        ("[" * 30 + "]" * 30, "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=["infinity", "huge", "half a character", "NUL", "deep", "deeper than Python goes"],
)
def test_json_that_cannot_be_stored_is_refused(school, as_user, body, cause):
    response = as_user(school.admin).post("/api/rooms/", body, "application/json")
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_whole_character_in_two_halves_is_kept(school, as_user):
    response = as_user(school.admin).post("/api/people/", r'{"name": "\ud842\udfb7"}', "application/json")
    assert response.json()["name"] == "𠮷"


def test_json_inside_a_form_is_checked_too(school, as_user):
    teacher, url = as_user(school.teacher), f"/api/classes/{school.school_class.pk}/platform/"
    assert "64 bits" in teacher.post(url, {"file": picture(1, 1), "answers": f'{{"a": {HUGE}}}'}).text
    assert "valid JSON" in teacher.post(url, {"file": picture(1, 1), "answers": "[" * 100_000}).text
    form = {"study": school.study.pk, "kind": "train", "name": "A", "settings": f'{{"iou": {HUGE * 20}}}'}
    assert "64 bits" in as_user(school.researcher).post("/api/experiments/", form).text


def test_an_id_too_large_for_the_database_is_one_that_does_not_exist(school, as_user):
    teacher, video = as_user(school.teacher), add_video(school)
    said = {"action": "unknown", "found_person": HUGE}
    assert "does not exist" in teacher.post(f"/api/videos/{video.pk}/corrections/", said).text
    assert teacher.post(f"/api/rooms/{HUGE}/tuning/apply/", {"choice": "current"}).status_code == 404


def test_nobody_moves_or_leaves_on_the_calendars_first_day(school, as_user):
    admin, enrolment = as_user(school.admin), Enrolment.objects.students().first()
    move = {"to": SchoolClass.objects.create(name="7B").pk, "on": "0001-01-01"}
    assert "1900 and 2999" in admin.post(f"/api/enrolments/{enrolment.pk}/move/", move).text
    roster = {"file": picture(1, 1), "day": "0001-01-01", "others_leave": True}
    assert "1900 and 2999" in admin.post("/api/imports/roster/", roster).text
