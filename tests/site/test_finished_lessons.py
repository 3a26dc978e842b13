"""A finished lesson keeps its facts, whatever changes at the school, until its teacher redoes it."""

import datetime
from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError

from classroom.inputs.logs.naming import name_labels
from classroom.models.rooms import Zone
from classroom.models.sources import Positions
from classroom.pipeline import Work
from classroom.privacy.erasure.services import finish_erasures
from classroom.school.lessons.seating import set_seating
from classroom.school.rooms.services import save_room, set_zones
from classroom.school.services import save_enrolments, save_person
from tests.site.school import DATE, HEADER, ROUND, run_jobs, stays
from tests.site.taking_part import NEAR, add_test, next_lesson, walk

OBSERVED = "time,students\n0,1\n20,4\n30,4\n50,2\n"


def enrol(school, **changes):
    """Changes to each named student's enrolment, in one go."""
    enrolments = [school.student(name).enrolments.get() for name in changes]
    for enrolment, fields in zip(enrolments, changes.values(), strict=True):
        vars(enrolment).update(fields)
    save_enrolments(school.school_class, enrolments)
    run_jobs()


def read_again(school):
    """As someone else's new consent does."""
    school.consent(school.student("Cleo"), scopes=["research"])
    run_jobs()


def change_room(school, **changes):
    vars(school.room).update(changes)
    save_room(school.room)
    run_jobs()


def test_new_codes_reach_later_lessons_only(school):
    school.add("observations", OBSERVED)
    enrol(school, Dana={"code": "3"}, Cleo={"code": "4"})
    read_again(school)
    assert school.visits() == {"Ada": [(0, 0)], "Ben": [(50, 50)]}
    next_lesson(school)
    school.add("observations", OBSERVED)
    assert school.visits()["Cleo"] == [(20, 20), (30, 30)]


def test_a_lesson_without_data_follows_the_school(school):
    enrol(school, Ada={"code": "2"}, Ben={"code": "1"})
    change_room(school, visit_range=2)
    school.add("observations", OBSERVED)
    assert school.visits() == {"Ben": [(0, 0)], "Ada": [(50, 50)]}
    assert school.reflection().made_with["parameters"]["range"] == 2


def test_a_new_name_loses_no_visit(school):
    school.add("observations", "time,students\n5,Ada Okafor\n")
    school.add("positions", "time,x,y\n0,2,2\n1,2,2\n", name="Ben Muñoz.csv")
    for old, new in (("Ada", "Zoe Lind"), ("Ben", "Yusuf Lind")):
        student = school.student(old)
        student.name = new
        save_person(student)
    read_again(school)
    assert school.visits() == {"Zoe": [(5, 5)]}
    assert set(school.reflection().tracks) == {school.student("Yusuf").pk}


@pytest.mark.parametrize("offset", ["", "+01:00"])
def test_another_time_zone_leaves_the_past_alone(school, settings, offset):
    school.change_lesson(start_time=datetime.time(9), minutes=2)
    stamp = lambda second: f"{DATE}T09:{second // 60:02}:{second % 60:02}{offset}"  # noqa: E731
    school.add("positions", HEADER + stays(*ROUND, stamp=stamp))
    settings.TIME_ZONE = "UTC"
    read_again(school)
    assert school.visits() == {"Ada": [(0, 20)]}
    school.withdraw(school.student("Ben"), "identification")
    run_jobs()
    assert school.visits() == {"Ada": [(0, 20)]}


@pytest.mark.parametrize("has_data", [True, False])
def test_a_mistyped_last_day_loses_no_absence(school, has_data):
    set_seating(school.lesson, seats={}, absent={school.student("Ben").placements.get().pk: True})
    if has_data:
        walk(school, "Ada")
    enrol(school, Ben={"ends_on": datetime.date(2016, 3, 10)})
    enrol(school, Ben={"ends_on": None})
    assert school.statuses()["Ben"] == "absent"


def test_a_rooms_new_shape_zones_and_setting_leave_the_past_alone(school, as_user):
    walk(school, "Ada", "Ben")
    client = as_user(school.teacher)

    def answers():
        return [
            client.get(f"/api/lessons/{school.lesson.pk}/{each}/").json()
            for each in ("reflection", "measures")
        ]

    before = answers()
    change_room(school, visit_range=0.1, stop_duration=100, max_gap=1, min_x=0.25, front="left")
    set_zones(school.room, [Zone(name="Board", x1=0, y1=0, x2=8, y2=1)])
    read_again(school)
    assert answers() == before


def test_a_room_cannot_shrink_past_its_seats(school):
    with pytest.raises(ValidationError, match=r"would lie outside the room: .*2.*4"):
        change_room(school, width=4)


@pytest.mark.parametrize("removes_person", [False, True])
def test_a_withdrawal_hands_no_visit_to_the_next_nearest(school, removes_person):
    change_room(school, visit_method="nearest", visit_range=4)
    # Ada sits at Ben's desk, and is nearer to the teacher than he is.
    school.add("positions", HEADER + stays((0, 30, 5.5, 2)) + stays((0, 30, 5.6, 2), person="1"))
    assert school.statuses() == {"Ada": "visited", "Ben": "missed", "Cleo": "missed"}
    school.withdraw(school.student("Ada"), "identification", removes_person=removes_person)
    run_jobs()
    read_again(school)
    assert school.statuses() == {"Ben": "missed", "Cleo": "missed"}


def test_a_withdrawal_keeps_the_paths_that_an_earlier_release_found_in_a_video(school, review):
    user = review()
    user.tie()
    user.confirm_all()
    teachers = Positions.objects.filter(found_person__person=school.teacher.person)
    track = teachers.get().track
    teachers.update(packed=(earlier := replace(track, xy=track.xy + 0.05)).to_bytes())
    school.withdraw(school.student("Ben"), "identification")
    run_jobs(work__in=[Work.CLOSE_REVIEW, Work.FIND_VISITS])
    assert teachers.get().track == earlier


@pytest.mark.django_db(transaction=True)
def test_a_seat_stays_taken_once_its_student_is_off_the_roll(school):
    change_room(school, visit_method="nearest", visit_range=4)
    walk(school, "Ada")
    school.withdraw(school.student("Ada"), removes_person=True)
    run_jobs()
    finish_erasures()
    school.change_lesson(title="Made again")
    assert school.statuses() == {"Ben": "missed", "Cleo": "missed"}


def test_a_withdrawal_moves_no_classmates_level(school, as_user):
    everyone = [school.student(name) for name in ("Ada", "Ben", "Cleo")]
    school.consent(*everyone, scopes=["platform"])
    school.change_lesson(start_time=datetime.time(9), minutes=10)
    add_test(school)
    for student, minutes in zip(everyone, (1, 4, 4), strict=True):
        for minute in range(minutes):
            time = school.lesson.unix_time(datetime.time(9, minute))
            student.platform_records.create(
                lesson=school.lesson, key=str(minute), activity="test", item="Quiz", took_part=1, time=time
            )
    add_test(school)

    def adas():
        answer = as_user(school.teacher).get(f"/api/lessons/{school.lesson.pk}/participation/").json()
        return answer["participation"][0]

    before = adas()
    assert before["test"] == 0.25
    for classmate in everyone[1:]:
        school.withdraw(classmate, "platform")
    assert adas() == before
    run_jobs()
    assert adas() == before


def test_a_redo_is_previewed_done_and_undone_by_its_teacher(school, as_user):
    walk(school, "Ada", "Ben")
    enrol(school, Ben={"starts_on": DATE + datetime.timedelta(1)})
    change_room(school, visit_range=4)
    client, page = as_user(school.teacher), f"/lessons/{school.lesson.pk}/redo/"
    assert "who is in the class; what counts as a visit." in client.get(f"/lessons/{school.lesson.pk}/").text
    assert as_user(school.researcher).get(page).status_code == 404
    before, asked = school.visits(), {"part": ["roster", "detector"]}

    shown = client.get(page, asked)
    assert "Range of a visit, in metres: 1 → 4" in shown.text
    outcomes = {each.name: each.after and each.after.visits for each in shown.context["changes"]}
    assert outcomes == {"Ada Okafor": 2, "Ben Muñoz": None, "Cleo Park": 1}
    assert school.visits() == before

    assert "changed since that preview" in client.post(page, asked | {"previewed": "old"}, follow=True).text
    client.post(page, asked | {"previewed": shown.context["digest"]})
    run_jobs()
    assert {name: len(visits) for name, visits in school.visits().items()} == {"Ada": 2, "Cleo": 1}
    client.post(f"{page}undo/")
    run_jobs()
    assert school.visits() == before
    assert "no redo to undo" in client.post(f"{page}undo/", follow=True).text


def test_a_redo_of_codes_moves_visits_and_names_nobody_without_consent(school, as_user):
    school.add("observations", OBSERVED)
    enrol(school, Ada={"code": "2"}, Ben={"code": "1"}, Dana={"code": "9"})
    client, address = as_user(school.teacher), f"/api/lessons/{school.lesson.pk}/redo/"
    assert client.get(address).json()["differences"] == {
        "codes": ["Ada Okafor: 1 → 2", "Ben Muñoz: 2 → 1", "A student without consent has another code."]
    }
    assert client.post(address, {"parts": ["codes"]}, "application/json").json()["can_undo"]
    run_jobs()
    assert school.visits() == {"Ben": [(0, 0)], "Ada": [(50, 50)]}
    assert client.delete(address).status_code == 204
    run_jobs()
    assert school.visits() == {"Ada": [(0, 0)], "Ben": [(50, 50)]}


def test_a_remembered_tag_at_the_wrong_seat_counts_for_nobody_until_asked(school, as_user):
    def add_tags(**wearers):
        paths = [stays((0, 400, *NEAR[name]), person=tag) for tag, name in wearers.items()]
        return school.add("positions", HEADER + "".join(paths))

    first = add_tags(t0="nobody", t1="Ada", t2="Ben", t3="Cleo")
    people = [school.teacher.person, *map(school.student, ("Ada", "Ben", "Cleo"))]
    name_labels(
        first, {found: (each, False) for found, each in zip(first.found_people.all(), people, strict=True)}
    )
    next_lesson(school)
    second = add_tags(t0="Ada", t1="nobody", t2="Ben", t3="Cleo")
    assert [each.person for each in second.found_people.all()] == [None, None, *people[2:]]
    next_lesson(school)
    third = add_tags(t0="nobody", t1="Ben", t2="Ada", t3="Cleo")
    read_again(school)
    assert set(school.reflection().tracks) == {people[0].pk, people[3].pk}
    page = as_user(school.teacher).get(f"/files/{third.pk}/import/").text
    assert "Last time Ada Okafor wore it, but this path does not fit their place." in page


def test_a_log_that_lost_its_first_row_still_covers_the_lesson_after_a_mistyped_date(school):
    school.change_lesson(start_time=datetime.time(9), minutes=2)
    school.add("observations", f"time,students\n{DATE} 09:00:00,2\n{DATE} 09:01:59,1\n")
    school.withdraw(school.student("Ben"), "identification")
    run_jobs()
    for date in (DATE + datetime.timedelta(1), DATE):
        school.change_lesson(date=date)
    assert school.statuses() == {"Ada": "visited", "Cleo": "missed"}
