"""Ending a class and carrying it on, teachers who leave, seats over time, and the order of names."""

import datetime
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Note
from classroom.models.rooms import Room, Seat
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school.rooms.services import save_room, set_seats
from classroom.school.services import add_students
from frontend.home.office import office
from tests.site.browsing import OpenForm
from tests.site.school import DATE, HEADER, ROUND, make_user, run_jobs, stays

TODAY = timezone.localdate()
JSON = "application/json"


def day(days):
    return TODAY + datetime.timedelta(days)


@pytest.fixture
def admin(school, as_user):
    return as_user(school.admin)


def members(school_class, on=TODAY):
    rows = Enrolment.objects.filter(school_class=school_class).on(on)
    return {each.person.name.split()[0]: (each.code, each.seat and each.seat.label) for each in rows}


def add_lesson(client, school_class, date, **more):
    return client.post(
        "/api/lessons/", {"school_class": school_class.pk, "title": "Next", "date": date, **more}
    )


def test_a_class_ends_and_a_mistyped_day_is_taken_back(school, admin, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    before, visits, url = (
        members(school.school_class),
        school.visits(),
        f"/classes/{school.school_class.pk}/end/",
    )
    assert "has a lesson on" in admin.post(url, {"ends_on": "2025-07-01"}).text
    admin.post(url, {"ends_on": day(-1)})
    run_jobs()
    assert (members(school.school_class), school.visits()) == ({}, visits)
    assert admin.get("/classes/").context["ended"] == [school.school_class]
    teacher, researcher = as_user(school.teacher), as_user(school.researcher)
    assert "Ada Okafor" in teacher.get(f"/lessons/{school.lesson.pk}/reflection/").text
    assert "no longer teach" in add_lesson(teacher, school.school_class, DATE).text
    assert "no later lesson" in add_lesson(researcher, school.school_class, TODAY).text
    admin.patch(f"/api/classes/{school.school_class.pk}/", {"ends_on": None}, JSON)
    assert members(school.school_class) == before


def test_a_class_is_carried_into_a_new_year_with_the_same_children(school, admin):
    school.add("positions", HEADER + stays(*ROUND))
    people, visits = Person.objects.count(), school.visits()
    form = OpenForm(admin, f"/classes/{school.school_class.pk}/carry/", "starts_on")
    going = [pk for pk in form.fields["student"] if pk != str(school.student("Ben").pk)]
    answers = {"name": "8A", "starts_on": TODAY, "student": going, "teacher": [school.colleague.person.pk]}
    assert form.send(answers).status_code == 302
    new = SchoolClass.objects.get(name="8A")
    assert members(new) == {"Ada": ("1", "1"), "Cleo": ("3", "3"), "Dana": ("4", "4"), "Colin": ("", None)}
    assert (members(school.school_class), len(members(school.school_class, day(-1)))) == ({}, 6)
    run_jobs()
    assert (Person.objects.count(), school.visits(), new.studies.count()) == (people, visits, 0)
    assert school.student("Ada") in consenting()
    assert [each.name for each, *_ in admin.get("/people/?only=unplaced").context["rows"]] == ["Ben Muñoz"]
    again = admin.post(
        f"/api/classes/{school.school_class.pk}/carry/", {"name": "8A", "starts_on": TODAY}, JSON
    )
    assert "already in a class called 8A" in again.text


def test_the_api_carries_everyone_who_stays_to_the_end(school, admin):
    admin.patch(f"/api/enrolments/{school.student('Ben').enrolments.get().pk}/", {"ends_on": day(3)}, JSON)
    made = admin.post(
        f"/api/classes/{school.school_class.pk}/carry/", {"name": "7A", "starts_on": day(9)}, JSON
    )
    assert set(members(made.json()["id"], day(9))) == {"Ada", "Cleo", "Dana", "Tess", "Colin"}
    assert len(members(school.school_class)) == 6


def roster(client, content, url="/api/imports/roster/", **options):
    return client.post(url, {"file": SimpleUploadedFile("list.csv", content.encode()), **options})


def test_a_roster_with_names_only_offers_the_children_who_are_on_the_roll(school, admin):
    admin.post(f"/classes/{school.school_class.pk}/end/", {"ends_on": day(-1)})
    content, ben = "name,class\nBen Munoz,7A\nAda Okafor,7A\nEve New,7A\n", school.student("Ben")
    offers = roster(admin, content).json()["offers"]
    assert [(each["row"], list(each["candidates"])) for each in offers] == [
        (1, [str(ben.pk)]),
        (2, [str(school.student("Ada").pk)]),
    ]
    page = roster(admin, content, "/imports/roster/", answers=[f"1:{ben.pk}"])
    assert ("Ben Muñoz: 7A (until" in page.text, 'name="confirm"' in page.text) == (True, False)
    answers = [f"1:{ben.pk}", "2:new"]
    digest = roster(admin, content, "/imports/roster/", answers=answers).context["plan"].digest
    assert roster(admin, content, answers=["1:new", "2:new"], confirm=digest).status_code == 409
    roster(admin, content, "/imports/roster/", answers=answers, confirm=digest)
    new = SchoolClass.objects.running().get()
    assert [(each.person.name, each.person in consenting()) for each in new.enrolments.all()] == [
        ("Ada Okafor", False),
        ("Ben Muñoz", True),
        ("Eve New", False),
    ]
    again = roster(admin, content).json()
    assert (again["changes"], again["offers"]) == ({}, [])


def test_a_name_without_its_accents_fits_unless_the_list_has_both(school, admin):
    add_students(school.school_class, [("Hà Lê", "")])
    into = {"school_class": school.school_class.pk}
    assert roster(admin, "name\nHa Le\n", **into).json()["changes"] == {}
    both = roster(admin, "name\nHạ Lê\nHà Lê\n", **into).json()["changes"]
    assert [line[:5] for line in both["Joining"]] == ["Hạ Lê"]


def test_a_roster_says_whom_it_leaves_out_and_takes_a_leavers_own_last_day(school, admin):
    content = "name,class,status,last day\nAda Okafor,7A,Dropped,2026-04-01\nGone Long,6Z,Dropped,\n"
    plan = roster(admin, content).json()
    assert (list(plan["changes"]), next(iter(plan["notes"].values()))) == (["Leaving"], ["Gone Long"])
    roster(admin, content, confirm=plan["digest"])
    assert school.student("Ada").enrolments.get().ends_on == datetime.date(2026, 4, 1)
    assert "Rows of other classes: 1" in roster(admin, content, school_class=school.school_class.pk).text


def test_a_last_day_leaves_a_teacher_their_lessons_and_nothing_later(school, admin, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    admin.post(f"/enrolments/{school.teacher.person.enrolments.get().pk}/", {"ends_on": "2026-04-01"})
    add_students(school.school_class, [("Eli Later", "")], starts_on=day(-1))
    school.consent(school.student("Eli"))
    teacher, lesson = as_user(school.teacher), f"/lessons/{school.lesson.pk}/"
    assert "Ada Okafor" in teacher.get(f"{lesson}reflection/").text
    assert list(teacher.get("/").context["earlier"]) == [school.school_class]
    assert "Fractions" in teacher.get(f"/classes/{school.school_class.pk}/lessons/").text
    assert "Ada Okafor" in teacher.get(f"/classes/{school.school_class.pk}/term/").text
    intention = {"lesson": school.lesson.pk, "aim": "students", "students": [school.student("Ada").pk]}
    assert teacher.post("/api/intentions/", intention).status_code == 201
    assert "Eli" not in teacher.get("/api/people/").text + teacher.get("/api/enrolments/").text
    assert "has left this class" in teacher.patch(f"/api{lesson}", {"date": TODAY}, JSON).text
    for page in ("lessons/new", "seats", "platform"):
        assert teacher.get(f"/classes/{school.school_class.pk}/{page}/").status_code == 404
    assert teacher.get(f"/rooms/{school.room.pk}/tuning/").status_code == 404


@pytest.fixture
def departed(school, admin):
    """Tess's enrolment, once her account is closed. She leaves a reflection and a lesson that is planned."""
    school.add("positions", HEADER + stays(*ROUND))
    Note.objects.create(lesson=school.lesson, time=1, text="My own doubts")
    admin.delete(f"/api/enrolments/{school.colleague.person.enrolments.get().pk}/")
    return school.teacher.person.enrolments.get()


def close_account(admin, user):
    assert admin.patch(f"/api/users/{user.pk}/", {"is_active": False}, JSON).status_code == 200


def test_a_closed_teachers_class_is_handed_on_without_their_reflections(school, admin, departed, as_user):
    planned = add_lesson(as_user(school.teacher), school.school_class, day(2)).json()["id"]
    close_account(admin, school.teacher)
    assert "7A has no teacher." in dict(office()["tasks"])
    assert "at least one" in add_lesson(as_user(school.researcher), school.school_class, TODAY).text
    assert f'href="/classes/{school.school_class.pk}/"' in admin.get("/accounts/").text
    hana = make_user("hana", is_teacher=True)
    admin.post(f"/enrolments/{departed.pk}/hand-on/", {"to": hana.person.pk, "on": TODAY})
    assert [each["id"] for each in as_user(hana).get("/api/lessons/").json()["results"]] == [planned]
    made = add_lesson(as_user(school.researcher), school.school_class, TODAY)
    assert made.json()["teachers"] == [hana.person.pk]
    assert list(school.lesson.teachers.all()) == [school.teacher.person]


def test_an_admin_deletes_a_closed_teachers_lessons_without_reading_them(school, admin, departed):
    page, api = f"/enrolments/{departed.pk}/lessons/delete/", f"/api/enrolments/{departed.pk}/lessons-taught/"
    assert "can still sign in" in admin.post(page).text
    assert admin.delete(api).status_code == 400
    hana = make_user("hana", is_teacher=True)
    admin.post(f"/api/enrolments/{departed.pk}/hand-on/", {"to": hana.person.pk, "on": TODAY})
    shared = Lesson.objects.create(
        school_class=school.school_class, room=school.room, title="Both", date=DATE
    )
    shared.teachers.set([hana.person, school.teacher.person])
    close_account(admin, school.teacher)
    assert {"Lessons: 1", "The teacher's notes: 1"} <= set(admin.get(api).json()["goes"])
    assert not re.search("Fractions|doubts", admin.get(page).text)
    OpenForm(admin, page, "listed").send()
    assert list(Lesson.objects.all()) == [shared]


def test_a_seat_that_is_left_on_one_day_is_given_from_the_next(school, admin):
    ada = school.student("Ada").enrolments.get()
    admin.patch(f"/api/enrolments/{ada.pk}/", {"ends_on": day(3)}, JSON)
    joining = {"school_class": school.school_class.pk, "seat": ada.seat_id, "code": "1"}
    joining["person"] = admin.post("/api/people/", {"name": "Eli Novak"}).json()["id"]
    assert (
        "cannot share a seat"
        in admin.post("/api/enrolments/", {**joining, "code": "", "starts_on": day(3)}).text
    )
    assert admin.post("/api/enrolments/", {**joining, "starts_on": day(4)}).status_code == 201
    assert members(school.school_class, day(3))["Ada"] == members(school.school_class, day(4))["Eli"]


def test_changing_class_refuses_the_present_class_and_one_that_has_ended(school, admin):
    before, ended = members(school.school_class), SchoolClass.objects.create(name="6A", ends_on=day(-1))
    url = f"/enrolments/{school.student('Ada').enrolments.get().pk}/move/"
    assert "class that they are in" in admin.post(url, {"to": school.school_class.pk, "on": TODAY}).text
    assert "nobody can join it later" in admin.post(f"/api{url}", {"to": ended.pk, "on": TODAY}).text
    assert members(school.school_class) == before


def test_a_class_finds_its_seats_again_in_each_of_its_rooms(school, admin):
    lab, url = save_room(Room(name="Lab", width=8, depth=7)), f"/classes/{school.school_class.pk}/"
    set_seats(lab, [Seat(label=label, x=1 + at, y=1) for at, label in enumerate("ABCD")])
    ada, ben = (f"seat-{school.student(name).enrolments.get().pk}" for name in ("Ada", "Ben"))
    OpenForm(admin, url, "seat-").send({ada: "2", ben: "1"})
    seatings = [members(school.school_class)]
    admin.post(f"{url}edit/", {"name": "7A", "room": lab.pk})
    admin.post(f"{url}seat-in-order/")
    seatings.append(members(school.school_class))
    assert [each["Ada"][1] for each in seatings] == ["2", "A"]
    for room, seating in zip([school.room, lab] * 2, seatings * 2, strict=True):
        admin.post(f"{url}edit/", {"name": "7A", "room": room.pk})
        assert members(school.school_class) == seating


def test_a_teacher_changes_their_classs_usual_seats_for_lessons_to_come(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    teacher, url, visits = (
        as_user(school.teacher),
        f"/classes/{school.school_class.pk}/seats/",
        school.visits(),
    )
    planned = Lesson.objects.get(
        pk=add_lesson(teacher, school.school_class, day(1), teachers=[school.teacher.person.pk]).json()["id"]
    )
    begun = {"teachers": [school.teacher.person.pk], "start_time": "00:00", "minutes": 45}
    begun = Lesson.objects.get(pk=add_lesson(teacher, school.school_class, TODAY, **begun).json()["id"])
    ada, cleo, dana = (school.student(name).enrolments.get() for name in ("Ada", "Cleo", "Dana"))
    page = teacher.get(url)
    assert ("Dana" in page.text, "The student in seat 4" in page.text) == (False, True)
    stale = OpenForm(teacher, url, "seat-", page)
    assert "no seat Z9" in OpenForm(teacher, url, "seat-").send({f"seat-{ada.pk}": "Z9"}).text
    assert "cannot share a seat" in OpenForm(teacher, url, "seat-").send({f"seat-{ada.pk}": "4"}).text
    swap = [{"enrolment": ada.pk, "seat": dana.seat_id}, {"enrolment": dana.pk, "seat": ada.seat_id}]
    answer = teacher.post(f"/api/classes/{school.school_class.pk}/seating/", swap, JSON).json()
    assert answer[-1] == {"enrolment": dana.pk, "name": "", "seat": ada.seat_id}
    stale.send({f"seat-{cleo.pk}": ""})
    run_jobs()
    assert [each.seat_label for each in planned.placements.all()] == ["4", "2", "", "1"]
    assert [each.seat_label for each in begun.placements.all()] == ["1", "2", "3", "4"]
    assert school.visits() == visits


def test_names_sort_as_people_expect(school, admin):
    added = ["Zoë Young", "Łukasz Nowak", "de Vries", "Çağla Demir", "Øystein Lie", "李明"]
    add_students(school.school_class, [(name, "") for name in added])
    admin.patch(f"/api/people/{school.student('Ada').pk}/", {"name": "Émile Okafor"}, JSON)
    admin.patch(f"/api/users/{school.teacher.pk}/", {"name": "Åsa Smith"}, JSON)
    students = ["Ben", "Çağla", "Cleo", "Dana", "de", "Émile", "Łukasz", "Øystein", "Zoë", "李明"]
    shown = admin.get(f"/classes/{school.school_class.pk}/").context["roster"].enrolments
    assert [each.person.name.split()[0] for each in shown] == students
    assert [each.student.name.split()[0] for each in school.lesson.placements.all()] == students
    assert admin.get("/api/people/").json()["results"][0]["name"] == "Åsa Smith"
    for name in ("10B", "9c"):
        admin.post("/api/classes/", {"name": name})
    assert [each["name"] for each in admin.get("/api/classes/").json()["results"]] == ["7A", "9c", "10B"]
    assert [each.name for each, *_ in admin.get("/people/?name=lukasz").context["rows"]] == ["Łukasz Nowak"]


def test_a_log_names_a_student_without_their_accents(school):
    school.add("observations", "time,students\n10,Ben Munoz\n")
    assert list(school.visits()) == ["Ben"]


@pytest.mark.parametrize("page", ["/classes/{0}/", "/classes/{0}/seats/", "/lessons/{1}/seating/"])
def test_ten_times_the_students_and_seats_cost_at_most_ten_times_as_much(
    school, as_user, page, django_assert_max_num_queries
):
    school.teacher.is_admin = True
    school.teacher.save()
    client, url, costs = as_user(school.teacher), page.format(school.school_class.pk, school.lesson.pk), []
    for count in (15, 150):
        set_seats(school.room, [Seat(label=str(at), x=1, y=1) for at in range(1, count + 1)])
        present = school.school_class.enrolments.students().count()
        add_students(school.school_class, [(f"Pupil {at}", str(at)) for at in range(present + 1, count + 1)])
        school.consent(*Person.objects.filter(consents=None))
        with django_assert_max_num_queries(20) as queries:
            text = client.get(url).text
        assert f"Seat of Pupil {count}" in text
        costs.append((len(text), len(queries)))
    assert costs[1][0] <= 10 * costs[0][0]
    assert costs[1][1] <= costs[0][1]
