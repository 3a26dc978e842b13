"""An old page, a second user or a double click never undoes or doubles anything."""

import threading

import pytest
from django.db import connection

from classroom.models.accounts import ApiToken
from classroom.models.lessons import Lesson
from classroom.models.school import Person
from tests.site.browsing import OpenForm
from tests.site.taking_part import add_test


def test_two_people_save_one_lessons_seating(school, as_user):
    address = f"/lessons/{school.lesson.pk}/seating/"
    ada, ben = (school.student(name).placements.get() for name in ("Ada", "Ben"))
    first, second = (
        OpenForm(as_user(each), address, "absent-") for each in (school.teacher, school.researcher)
    )
    assert first.send({f"absent-{ada.pk}": "on"}).status_code == 302
    assert second.send({f"seat-{ben.pk}": ""}).status_code == 302
    assert list(school.lesson.placements.values_list("is_absent", "seat_label"))[:2] == [
        (True, "1"),
        (False, ""),
    ]


def test_a_level_from_an_old_page_undoes_no_other_and_a_clash_is_asked(school, as_user):
    ada, ben = (school.student(name) for name in ("Ada", "Ben"))
    school.consent(ada, ben, scopes=["platform"])
    add_test(school, Ada=1, Ben=1)
    client, address = as_user(school.teacher), f"/lessons/{school.lesson.pk}/participation/"
    page = OpenForm(client, address, "level-")

    def levels():
        return dict(school.lesson.ratings.values_list("student", "level"))

    page.send({f"level-{ada.pk}": 2})
    page.send({f"level-{ben.pk}": 3})
    assert levels() == {ada.pk: 2, ben.pk: 3}
    refusal = page.send({f"level-{ada.pk}": 4})
    assert "“Your level for Ada Okafor” was also changed elsewhere" in refusal.text
    assert levels() == {ada.pk: 2, ben.pk: 3}
    OpenForm(client, address, "level-", refusal).send()
    assert levels() == {ada.pk: 4, ben.pk: 3}


def test_a_suggested_date_is_saved_and_a_colleagues_title_stays(school, as_user):
    address = f"/lessons/{school.lesson.pk}/edit/"
    suggesting = OpenForm(as_user(school.teacher), f"{address}?date=2026-03-11", "title")
    OpenForm(as_user(school.teacher), address, "title").send(title="Ratio", minutes=40)
    suggesting.send()
    lesson = Lesson.objects.get()
    assert (lesson.title, lesson.minutes, str(lesson.date)) == ("Ratio", 40, "2026-03-11")


def test_a_form_that_is_sent_twice_adds_once_and_can_still_add_another(school, as_user):
    page = OpenForm(as_user(school.teacher), f"/classes/{school.school_class.pk}/lessons/new/", "title")
    assert page.send(title="").status_code == 200
    assert page.send(title="Ratio")["Location"] == page.send(title="Ratio")["Location"]
    page.send(title="Sums")
    assert sorted(Lesson.objects.values_list("title", flat=True)) == ["Fractions", "Ratio", "Sums"]


@pytest.mark.django_db(transaction=True)
def test_clicks_that_arrive_together_add_once(school, as_user):
    client, answers = as_user(school.admin), []
    page = OpenForm(client, f"/classes/{school.school_class.pk}/", "students")

    def click():
        tab = type(client)()
        tab.cookies = client.cookies
        answers.append(tab.post(page.address, page.fields | {"students": "Eli Novak"}).status_code)
        connection.close()

    clicks = [threading.Thread(target=click) for _ in range(3)]
    for step in ("start", "join"):
        for each in clicks:
            getattr(each, step)()
    assert (answers, Person.objects.filter(name="Eli Novak").count()) == ([302] * 3, 1)


def test_a_token_that_is_asked_for_twice_is_made_once(school, as_user):
    page = OpenForm(as_user(school.teacher), "/me/", "name")
    first, again = page.send(name="Marks"), page.send(name="Marks")
    assert (first.context["secret"] in first.text, again["Location"]) == (True, "/me/")
    assert ApiToken.objects.count() == 1


def test_a_script_that_repeats_its_key_adds_once(school, as_user):
    client = as_user(school.teacher)

    def add(key, title="Ratio"):
        body = {
            "school_class": school.school_class.pk,
            "title": title,
            "teachers": [school.teacher.person.pk],
        }
        return client.post("/api/lessons/", body, "application/json", headers={"Idempotency-Key": key})

    assert add("a", title="").status_code == 400
    first, again = add("a"), add("a")
    assert (again.status_code, again.json(), again["Idempotent-Replayed"]) == (
        201,
        {"id": first.json()["id"]},
        "true",
    )
    assert add("b").json()["id"] != first.json()["id"]


def test_a_list_is_not_replaced_over_someone_elses_change(school, as_user):
    client, address = as_user(school.admin), f"/api/rooms/{school.room.pk}/"
    read = client.get(address)
    assert f"data-version={read['ETag']}" in client.get(f"/rooms/{school.room.pk}/").text

    def save(seats, over):
        return client.post(f"{address}seats/", seats, "application/json", headers={"If-Match": over["ETag"]})

    first = save(read.json()["seats"][:3], read)
    assert save(read.json()["seats"][1:], read).status_code == 412
    assert [each["label"] for each in save(first.json()["seats"][1:], first).json()["seats"]] == ["2", "3"]
