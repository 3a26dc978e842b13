"""Two entries for one child become one."""

import datetime

import pytest
from django.utils import timezone

from classroom.models.consent import consenting, holding
from classroom.models.erasure import Erasure
from classroom.models.exports import Export
from classroom.models.school import Identifier, Person, SchoolClass, references_to_people
from classroom.models.videos import Figure
from classroom.school.services import add_students
from tests.site.browsing import OpenForm
from tests.site.rows import add_rows
from tests.site.school import HEADER, ROUND, run_jobs, stays

pytestmark = pytest.mark.privacy

TODAY = timezone.localdate()


@pytest.fixture
def admin(school, as_user):
    return as_user(school.admin)


def entered_again(name, school_class=None):
    add_students(school_class or SchoolClass.objects.create(name="8A"), [(name, "")])
    return Person.objects.order_by("pk").last()


def merge(client, kept, other):
    url = f"/api/people/{kept.pk}/merge/"
    preview = client.post(url, {"other": other.pk}).json()
    assert Person.objects.filter(pk=other.pk).exists()
    assert client.post(url, {"other": other.pk, "confirm": preview["digest"]}).json()["is_applied"]
    run_jobs()
    return preview


def rows_of(person):
    return {
        f"{field.model.__name__}.{field.name}": field.model.objects.filter(**{field.name: person}).count()
        for field in references_to_people()
    }


def test_everything_of_one_entry_moves_to_the_other_and_the_lesson_stays(school, admin, as_user):
    add_rows(school)
    old, new = school.student("Ada"), entered_again("Ada Okafor")
    Identifier.objects.create(person=old, system="number", value="1042")
    export = Export.objects.create(kind="research", made_by=school.admin, people={str(old.pk): "S-1"})
    marked = Figure.objects.get(found_person__person=old)
    named = {"action": "name", "found_person": marked.pk, "person": old.pk}
    video = marked.found_person.source
    assert as_user(school.teacher).post(f"/api/videos/{video.pk}/corrections/", named).status_code < 300
    run_jobs()
    rows, visits = rows_of(old), school.visits()
    assert sum(map(bool, rows.values())) >= 12

    assert f"?other={old.pk}" in admin.get(f"/people/{new.pk}/merge/").text
    form = OpenForm(admin, f"/people/{new.pk}/merge/?other={old.pk}", "other")
    digest = admin.get(form.address).context["plan"].digest
    assert form.send(confirm=digest)["Location"] == f"/people/{new.pk}/"
    assert rows_of(new) == rows | {"Enrolment.person": 2}
    run_jobs()
    export.refresh_from_db()
    assert (school.student("Ada"), school.visits(), export.people) == (new, visits, {str(new.pk): "S-1"})
    assert Figure.objects.get(found_person__person=new).basis == "confirmed"


@pytest.mark.parametrize("keeps_first", [True, False])
def test_a_child_who_is_twice_in_one_lesson_keeps_the_seat_with_their_visits(school, admin, keeps_first):
    first, second = school.student("Ada"), entered_again("Ada Okafor", school.school_class)
    school.consent(second)
    school.add("positions", HEADER + stays(*ROUND))
    preview = merge(admin, *([first, second] if keeps_first else [second, first]))
    assert "Both were in this lesson" in str(preview["changes"])
    assert school.statuses() == {"Ada": "visited", "Ben": "missed", "Cleo": "missed"}
    enrolment = school.student("Ada").enrolments.get()
    assert (enrolment.code, enrolment.seat.label) == ("1", "1")


@pytest.mark.parametrize("keeps_first", [True, False])
def test_a_no_outweighs_an_older_yes_and_erases(school, admin, keeps_first):
    first, second = school.student("Ada"), entered_again("Ada Okafor")
    first.consents.update(given_on=TODAY - datetime.timedelta(9))
    log = school.add("positions", HEADER + stays(*ROUND) + stays((0, 9, 2, 2), person="1"))
    school.withdraw(second, "identification")
    assert "being erased" in admin.post(f"/api/people/{first.pk}/merge/", {"other": second.pk}).text
    Erasure.objects.update(finished_at=timezone.now())
    preview = merge(admin, *([first, second] if keeps_first else [second, first]))
    assert "erased for good" in str(preview["changes"])
    assert (school.student("Ada") in consenting(), school.student("Ada") in holding("recording")) == (
        False,
        True,
    )
    log.refresh_from_db()
    with log.file.open() as stored:
        assert b"\n1," not in stored.read()


def test_a_later_yes_covers_the_lessons_of_both_entries(school, admin):
    school.add("positions", HEADER + stays(*ROUND))
    first, second = school.student("Dana"), entered_again("Dana Withheld")
    school.withdraw(second, "platform")
    Erasure.objects.update(finished_at=timezone.now())
    school.consent(second)
    merge(admin, second, first)
    assert school.visits()["Dana"] == [(25, 40)]


def test_typing_in_a_name_that_is_on_the_roll_points_to_the_merge(school, admin):
    other, typed = SchoolClass.objects.create(name="8A"), "Ben Munoz\nEli Novak"
    page = admin.post(f"/classes/{other.pk}/", {"form": "students", "students": typed}, follow=True)
    assert "Also on the roll already: Ben Munoz. If" in page.text
    listed = admin.get("/people/?only=namesakes").context["rows"]
    assert [student.name for student, *_ in listed] == ["Ben Munoz", "Ben Muñoz"]


def test_teachers_and_two_people_of_one_video_are_not_merged(school, admin):
    add_rows(school)
    ada = school.student("Ada")
    for other, cause in (
        (ada, "two different"),
        (school.teacher.person, "Only students"),
        (school.student("Ben"), "as two people"),
    ):
        assert cause in admin.post(f"/api/people/{ada.pk}/merge/", {"other": other.pk}).text
