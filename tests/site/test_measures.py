import io

import pandas as pd
import pytest

import analytics
from classroom.models.lessons import Phase
from classroom.models.rooms import Seat, Zone
from classroom.school.rooms.services import rescale, save_room, set_seats, set_zones
from tests.site.school import HEADER, NAMES, picture, run_jobs, stays

# Near Ada, Ben and Cleo in turn, then at the board.
ROUND = [(0, 20, 2.4, 2), (25, 45, 5.6, 2), (50, 70, 2.4, 5), (75, 100, 4, 0.5)]


@pytest.fixture
def measures(school, as_user):
    def get(**query):
        user = as_user(school.teacher)
        assert user.get(f"/lessons/{school.lesson.pk}/measures/", query).status_code == 200
        return user.get(f"/api/lessons/{school.lesson.pk}/measures/", query).json()

    return get


def cells(rows, *columns):
    return [tuple(row[column] for column in columns) for row in rows]


def test_a_lesson_and_its_phases(school, measures):
    groups = zip(school.room.seats.all(), "ABAB", strict=True)
    set_seats(
        school.room, [Seat(label=seat.label, x=seat.x, y=seat.y, group=group) for seat, group in groups]
    )
    set_zones(school.room, [Zone(name="Board", x1=8, y1=1, x2=0, y2=0)])
    school.add("positions", HEADER + stays(*ROUND))
    whole, received = measures(), ("visits", "seconds", "seconds_to_first", "longest_wait")
    assert cells(whole["student_visits"], *received) == [(1, 20, 0, 80), (1, 20, 25, 55), (1, 20, 50, 50)]
    assert cells(whole["group_visits"], "group", "students", *received) == [
        ("A", 2, 2, 40, 0, 30),
        ("B", 1, 1, 20, 25, 55),
    ]
    assert cells(whole["zone_times"], "zone", "seconds") == [("Board", 25), ("", 75)]
    assert cells(whole["group_moves"], "from_group", "to_group") == [("A", "B"), ("B", "A")]
    assert cells(whole["visit_spread"], "gini_of_time", "evenness") == [(0, 1)]

    middle, late = (
        Phase.objects.create(lesson=school.lesson, kind="other", start=start, end=start + 30)
        for start in (30, 500)
    )
    assert cells(measures(phase=middle.pk)["student_visits"], *received) == [
        (0, 0, None, 30),
        (1, 15, 0, 15),
        (1, 10, 20, 20),
    ]
    unseen = measures(phase=late.pk)
    assert (cells(unseen["student_visits"], "visits"), unseen["teacher_movement"]) == ([(None,)] * 3, [])


@pytest.mark.parametrize("span", [(0, 101), (30, 60)])
def test_python_gives_the_sites_measures(school, measures, span):
    log = HEADER + stays(*ROUND) + stays((0, 100, 2, 2), person="1") + stays((0, 80, 2.5, 2.5), person="2")
    school.add("positions", log)
    phase = Phase.objects.create(lesson=school.lesson, kind="other", start=span[0], end=span[1])
    seats = pd.DataFrame(list(school.room.seats.values("x", "y"))[:3]).assign(student=[1, 2, 3])
    data = analytics.Dataset(pd.read_csv(io.StringIO(log)), seats, unit="m")
    on_site = measures(phase=phase.pk) if span[0] else measures()
    for name, ours in data.measures(start=span[0], end=span[1]).items():
        numbers = ours.select_dtypes("number")
        theirs = pd.DataFrame(on_site[name], columns=numbers.columns)
        assert numbers.to_numpy(float) == pytest.approx(theirs.to_numpy(float), abs=6e-4, nan_ok=True), name


def test_co_teachers_each_have_their_own_and_a_shared_visit_is_timed_once(school, measures):
    school.change_lesson(teachers=[school.teacher.person, school.colleague.person])
    school.add("positions", HEADER + stays(*ROUND, person="Tess") + stays((0, 100, 2.5, 2.2), person="Colin"))
    found = measures()
    assert cells(found["student_visits"][:1], "visits", "seconds") == [(2, 100)]
    assert sorted(cells(found["teacher_movement"], "stops")) == [(1,), (4,)]
    assert sorted(row["gini_of_visits"] for row in found["visit_spread"]) == [0, 0.167, 0.667]
    assert cells(found["co_teachers"], "seconds", "seconds_together") == [(89, 21)]


def test_an_observers_moments_give_no_lengths(school, measures):
    school.add("observations", "time,students\n10,1\n50,2\n")
    assert cells(measures()["student_visits"], "visits", "seconds", "seconds_to_first") == [
        (1, None, 0),
        (1, None, 40),
        (0, None, None),
    ]


def test_an_empty_lesson_has_no_zeros(measures):
    assert {row["visits"] for row in measures()["student_visits"]} == {None}


@pytest.mark.privacy
def test_a_student_without_consent_is_no_node_and_a_withdrawal_hides_at_once(school, measures):
    together = "".join(stays((0, 59, 5, 5), person=NAMES[code]) for code in "124")
    school.add("positions", HEADER + together)
    ada, ben = school.student("Ada").pk, school.student("Ben").pk
    assert cells(measures()["student_pairs"], "first", "second", "by_choice") == [(ada, ben, 60)]
    school.withdraw(school.student("Ben"), "identification")
    found = measures()
    assert (found["student_pairs"], cells(found["student_company"], "student", "alone")) == ([], [(ada, 0)])


def test_a_new_scale_keeps_seats_zones_and_traced_paths_together(school, measures):
    save_room(school.room, plan=picture(800, 700))
    set_zones(school.room, [Zone(name="Board", x1=0, y1=0, x2=8, y2=1)])
    school.add("positions", HEADER + stays(*ROUND, scale=100), unit="px")
    before = measures()
    rescale(school.room, 2, moves_seats=True)
    run_jobs()
    assert measures() == before
    school.redo("room", "seats")
    after = measures()
    assert (school.room.width, school.room.depth, school.room.seats.first().x) == (16, 14, 4)
    assert [after[table] for table in ("student_visits", "zone_times")] == [
        before["student_visits"],
        before["zone_times"],
    ]
    assert after["teacher_movement"][0]["metres"] == pytest.approx(
        2 * before["teacher_movement"][0]["metres"], abs=0.01
    )
