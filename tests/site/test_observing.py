import datetime
import uuid

import pytest

from classroom.inputs.answers import change_source
from classroom.models.sources import Observation
from classroom.school.lessons.seating import set_seating
from tests.site.filming import add_video
from tests.site.school import HEADER, ROUND, run_jobs, stays


@pytest.fixture
def send(school, as_user):
    def post(*entries, user=school.researcher, video=None):
        address = f"/api/lessons/{school.lesson.pk}/taps/"
        response = as_user(user).post(address, {"entries": entries, "video": video}, "application/json")
        run_jobs()
        return response

    return post


@pytest.fixture
def tap(school):
    ten_o_clock = school.lesson.unix_time() + 36000

    def entry(second, *names, origin=ten_o_clock, **changes):
        students = [school.student(name).pk for name in names]
        times = {"start": origin + second, "end": origin + second}
        return {"key": str(uuid.uuid4()), "revision": 1, **times, "students": students, **changes}

    return entry


def test_taps_sent_twice_or_out_of_order_count_once(school, send, tap):
    first, second = tap(0, "Ada"), tap(30, "Ben")
    send(first, tap(30, "Ben", "Cleo", key=second["key"], revision=2))
    assert len(send(first, second).json()) == 2
    assert school.visits() == {"Ada": [(0, 0)], "Ben": [(30, 30)], "Cleo": [(30, 30)]}
    send({**second, "revision": 3, "students": []})
    assert school.visits() == {"Ada": [(0, 0)]}


@pytest.mark.privacy
def test_a_student_without_consent_is_dropped_and_holds_up_no_other_tap(school, send, tap):
    assert send(tap(0, "Dana", "Ada"), tap(9, "Dana"), tap(20, "Ben")).status_code == 200
    assert list(Observation.objects.values_list("students__person__name", flat=True)) == [
        "Ada Okafor",
        "Ben Muñoz",
    ]
    school.withdraw(school.student("Ben"), "identification")
    assert len(send().json()) == 1
    assert list(Observation.objects.values_list("students__person__name", flat=True)) == ["Ada Okafor"]
    school.withdraw(school.teacher.person, "identification")
    run_jobs()
    assert (send(tap(40, "Ada")).status_code, school.lesson.sources.count()) == (400, 0)


@pytest.mark.parametrize("time", ["NaN", -1, 1e30, "soon"])
def test_a_bad_time_is_refused(send, tap, time):
    assert send(tap(0, "Ada", start=time)).status_code == 400


def test_two_observers_agree_and_their_visits_count_once(school, send, tap, as_user):
    send(tap(0, "Ada"), tap(60, "Ben"))
    send(tap(4, "Ada"), tap(90, "Cleo"), user=school.teacher)
    assert school.visits() == {"Ada": [(0, 0)], "Ben": [(60, 60)], "Cleo": [(90, 90)]}
    teacher, researcher = as_user(school.teacher), as_user(school.researcher)
    (pair,) = teacher.get(f"/api/lessons/{school.lesson.pk}/observers/").json()["agreements"]
    assert (pair["both"], pair["only_first"], pair["positive_agreement"], pair["median_lag"]) == (
        1,
        1,
        0.5,
        4,
    )
    assert "Cleo Park" in teacher.get(f"/lessons/{school.lesson.pk}/observers/").text
    assert "Where they differ" not in researcher.get(f"/lessons/{school.lesson.pk}/observers/").text


def test_a_trial_hours_early_does_not_move_the_lesson(school, send, tap):
    school.add(
        "positions", HEADER + stays(*ROUND, stamp=lambda second: school.lesson.unix_time() + 36000 + second)
    )
    send(tap(-5 * 3600, "Ben"), tap(3, "Ada"))
    school.change_lesson()
    assert (school.visits(), school.reflection().agreement.hits) == ({"Ada": [(0, 20)]}, 1)


def test_taps_against_a_video_follow_its_offset(school, send, tap):
    video = add_video(school).source
    send(tap(7, "Ada", origin=0), video=video.pk)
    video.offset = 100
    change_source(video)
    assert [row.start for row in school.reflection().observations] == [107]


def test_a_wrong_clock_is_put_right_with_one_press(school, as_user):
    seats = [(2.5, 2), (5.5, 2), (2.5, 5)]
    starts = [0, 31, 88, 120, 197, 240, 333, 371]
    school.add(
        "positions", HEADER + stays(*((start, start + 15, *seats[at % 3]) for at, start in enumerate(starts)))
    )
    log = school.add(
        "observations",
        "time,students\n" + "".join(f"{start + 500},{at % 3 + 1}\n" for at, start in enumerate(starts)),
    )
    user = as_user(school.researcher)
    assert user.get(f"/api/lessons/{school.lesson.pk}/observers/").json()["seconds_to_add"] == {
        str(log.pk): -500
    }
    assert 'name="offset" value="-500.0' in user.get(f"/lessons/{school.lesson.pk}/").text
    user.post(f"/files/{log.pk}/offset/", {"offset": "-500"})
    run_jobs()
    assert school.reflection().agreement.f1 == 1
    assert "Move its clock" not in user.get(f"/lessons/{school.lesson.pk}/").text


def warnings(response):
    return [each["warning"].partition(".")[0] for each in response.json() if each["warning"]]


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_trial_tap_before_the_lesson_pushes_no_real_one_out(school, send, tap, as_user, is_undone):
    school.change_lesson(minutes=45)
    trial, watch = tap(-3000, "Cleo"), tap(-3000, is_observing=True)
    send(trial, watch)
    if is_undone:
        send(trial | {"revision": 2, "students": []})
    real = [tap(0, "Ada"), tap(900, "Ben"), tap(2600, "Ada")]
    for each in real:
        answer = send(each, watch | {"revision": int(each["end"]), "end": each["end"]})
    assert warnings(answer) == ["It is before the lesson began"] * (not is_undone)
    assert school.visits() == {"Ada": [(0, 0), (2600, 2600)], "Ben": [(900, 900)]}
    term = as_user(school.teacher).get(f"/classes/{school.school_class.pk}/term/").context["term"]
    assert term.statuses.ravel().tolist() == ["visited", "visited", "missed"]


def test_a_tap_that_will_not_count_says_so_and_counts_once_the_lesson_is_put_right(
    school, send, tap, as_user
):
    school.change_lesson(start_time=datetime.time(10), minutes=45)
    set_seating(school.lesson, seats={}, absent={school.student("Cleo").placements.get().pk: True})
    assert warnings(
        send(tap(-60, "Ada"), tap(5, "Cleo"), tap(9, "Ada"), tap(2800, "Ben"), tap(20, "Dana"))
    ) == [
        "It is before the lesson's start time",
        "A student in it is marked absent",
        "It is after the lesson's planned end",
        "A student in it has not consented, or is not in this lesson",
    ]
    school.change_lesson(minutes=50)
    assert (len(warnings(send())), school.visits()) == (2, {"Ada": [(9, 9)], "Ben": [(2800, 2800)]})


@pytest.mark.privacy
def test_the_observer_was_still_there_for_the_taps_that_a_withdrawal_erases(school, send, tap):
    school.change_lesson(minutes=10)
    send(tap(0, "Ben"), tap(300, "Ada"), tap(590, "Ben"))
    before = school.reflection().coverage
    school.withdraw(school.student("Ben"), "identification")
    run_jobs()
    send(tap(310, "Ada"))
    assert (school.reflection().coverage, school.statuses()["Cleo"]) == (before, "missed")
