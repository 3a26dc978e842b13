"""From a scanned video to names, and the user's corrections, through the API."""

from dataclasses import replace

import numpy as np
import pytest

from classroom.inputs.sources.services import delete_source
from classroom.models.lessons import Lesson
from classroom.models.sources import Positions
from classroom.models.videos import Figure
from classroom.pipeline import Work
from classroom.school.lessons.services import save_lesson
from tests.reid.scenes import FLOOR_POINTS, SEATS, scene, sits, walks
from tests.site.filming import CLASS, SECONDS, TEACHER, rescan
from tests.site.reviewing import EXCHANGED
from tests.site.school import run_jobs
from tests.site.storage import stored_files


def test_the_seating_chart_names_a_class_in_uniform_and_the_teacher_is_only_suggested(school, review):
    user = review(in_uniform=True)
    assert user.names() == {}
    user.tie()
    assert user.names() == {"1": "Ada", "2": "Ben", "3": "Cleo"}
    assert user.card("teacher").suggested == school.teacher.person
    assert school.reflection().basis == "nothing"
    user.name("teacher", "Tess")
    assert school.visits() == {"Ada": [(0, 21)]}
    assert (
        "3 names in the video rest on the seating chart"
        in user.client.get(f"/lessons/{school.lesson.pk}/reflection/").text
    )


@pytest.mark.privacy
def test_someone_without_consent_gets_no_name_no_path_and_no_stored_look(school, review):
    user = review()
    user.tie()
    dana = user.card("4")
    assert (dana.basis, dana.found_person.person, bytes(dana.embedding)) == ("no_consent", None, b"")
    assert not Positions.objects.filter(found_person=dana.pk).exists()
    user.name("4", "Dana", status=400)
    user.name("1", "Ada")
    assert bytes(user.card("1").embedding)
    school.withdraw(school.student("Ada"), "recording")
    run_jobs(work=Work.CLOSE_REVIEW)
    assert user.card("1") is None
    assert school.student("Ada").pk not in school.reflection().tracks


def test_one_correction_improves_the_other_names_and_can_be_undone(review):
    user = review({**CLASS, "1": sits(0, SECONDS, (2.2, 2))})
    user.tie()
    cards = {who: user.card(who).pk for who in CLASS}
    user.name("2", "Ada")
    assert user.names() == {"2": "Ada", "3": "Cleo"}
    user.name("1", "Ada")
    assert user.names() == {"1": "Ada", "2": "Ben", "3": "Cleo"}
    user.undo()
    assert user.names() == {"2": "Ada", "3": "Cleo"}
    user.undo()
    user.undo(status=400)
    assert {who: user.card(who).pk for who in CLASS} == cards


def test_undo_is_offered_only_for_ones_own_correction(school, review, as_user):
    user = review(by=school.researcher)
    user.name("1", "Ada")
    page, researcher = f"/videos/{user.video.pk}/people/", as_user(school.researcher)
    assert user.client.get(page).context["last_correction"]
    assert researcher.get(page).context["last_correction"] is None
    assert researcher.post(f"{user.url}undo/").status_code == 400


def test_not_this_person_takes_a_seats_name_away_for_good(review):
    user = review()
    user.tie()
    user.say("not_this_person", "1")
    assert user.names() == {"2": "Ben", "3": "Cleo"}
    user.say("not_this_person", "1", status=400)
    user.name("1", "Ada")
    assert user.names()["1"] == "Ada"


@pytest.mark.parametrize(("action", "basis"), [("not_a_person", "thing"), ("unknown", "unknown")])
def test_a_card_that_is_left_out_has_no_name_and_no_path(review, action, basis):
    user = review()
    user.tie()
    user.say(action, "2")
    assert (user.card("2").basis, user.names()) == (basis, {"1": "Ada", "3": "Cleo"})
    assert not Positions.objects.filter(found_person=user.card("2").pk).exists()


def test_one_swap_mends_two_look_alikes_from_that_moment_and_survives_a_new_scan(school, review):
    user = review(EXCHANGED, in_uniform=True)
    user.tie()
    assert (user.names(at=50)["1"], user.names(at=50)["2"]) == ("Ben", "Ada")
    user.say("swap", "1", other=user.card("2").pk, time=30)
    assert user.names(at=0) == user.names(at=50) == {"1": "Ada", "2": "Ben", "3": "Cleo"}

    again = scene(EXCHANGED, in_uniform=True)[0]
    rescan(user.video, replace(again, times=again.times + 0.2, boxes=np.add(again.boxes, [3, -2, 1, 4])))
    path = school.reflection().tracks[school.student("Ada").pk]
    assert (path.xy[0].tolist(), path.xy[-1].tolist()) == ([2, 2], [6, 2])


def test_a_swap_cuts_in_the_middle_of_an_unbroken_record(review):
    user = review()
    user.tie()
    user.say("swap", "1", other=user.card("2").pk, time=30)
    assert (user.names(at=29.5)["1"], user.names(at=30)["1"], user.names(at=30)["2"]) == ("Ada", "Ben", "Ada")


def test_split_and_merge_undo_each_other(review):
    user = review(EXCHANGED, in_uniform=True)
    late = [picture["time"] for picture in user.card("1").pictures if picture["time"] > 30]
    user.say("split", "1", times=late)
    assert user.card("1", 0).pk != user.card("2", 50).pk
    assert (user.card("1", 0).boxes.times.max(), user.card("2", 50).boxes.times.min()) == (24.5, 35)
    user.say("merge", "2", at=50, other=user.card("1").pk)
    assert user.card("1", 0).pk == user.card("2", 50).pk
    assert "together" in user.say("merge", "1", other=user.card("3").pk, status=400).text


def test_a_change_of_seat_is_doubted_until_it_is_answered(review):
    moved = [*sits(0, 25, SEATS["3"]), *walks(25, 30, SEATS["3"], (4, 3.5)), *sits(30, SECONDS, (4, 3.5))]
    user = review({**CLASS, "3": moved})
    user.tie()
    [doubt] = user.card("3").doubts
    assert (doubt["start"], doubt["end"], user.names(at=50)["3"]) == (30, 59.5, "Cleo")
    assert "Is this Cleo Park?" in user.client.get(f"/videos/{user.video.pk}/people/").text
    user.say("same_person", "3", times=[doubt["time"]])
    assert (user.card("3").doubts, user.card("3").basis, user.names(at=50)["3"]) == ([], "seat", "Cleo")


def test_confirming_all_is_one_step_and_later_lessons_get_suggestions(school, review):
    user = review()
    user.tie()
    user.confirm_all()
    assert Figure.objects.filter(basis="confirmed").count() == 4

    school.lesson = Lesson(school_class=school.school_class, title="Next")
    save_lesson(school.lesson, teachers=[school.teacher.person], by=school.teacher)
    later = review({"2": CLASS["1"], "3": CLASS["2"], "stranger": CLASS["3"]}, shifts=[(0, 150)])
    figures = Figure.objects.filter(found_person__source=later.video.pk)
    by_place = sorted(figures, key=lambda figure: figure.boxes.boxes[0, 0])
    assert [each.suggested and each.suggested.name for each in by_place] == [None, "Ben Muñoz", "Cleo Park"]
    assert not any(each.found_person.person for each in figures)


def test_the_room_keeps_a_set_up_for_the_same_view_only(review):
    review().tie(ignored_areas=[[0, 0, 50, 50]])
    for shift, is_kept in ((0, True), (40, False)):
        user = review(shifts=[(0, shift)])
        [view] = user.client.get(user.url).json()["views"]
        assert (view["is_from_room"], len(view["floor_points"]), len(view["ignored_areas"])) == (
            is_kept,
            5 * is_kept,
            is_kept,
        )


def test_a_moved_camera_gives_no_positions_until_that_view_is_set(school, review):
    user = review(shifts=[(0, 0), (40, 60)])
    assert [view["spans"] for view in user.tie()["views"]] == [[[0, 40]], [[40, 60]]]
    ada = school.student("Ada").pk
    assert school.reflection().tracks[ada].times.max() == 39
    assert "The camera moved, so 20 s" in user.client.get(f"/lessons/{school.lesson.pk}/reflection/").text
    user.tie(time=50, floor_points=(np.array(FLOOR_POINTS) - [60, 0, 0, 0]).tolist())
    track = school.reflection().tracks[ada]
    assert (len(track), np.abs(track.xy - SEATS["1"]).max()) == (60, 0)


def test_people_in_an_ignored_area_get_no_card(review):
    user = review({**CLASS, "mirrored": [(time, (1100, 50, 40, 90)) for time, _box in TEACHER]})
    assert user.card("mirrored")
    user.tie(ignored_areas=[[1080, 30, 150, 150]])
    assert (user.card("mirrored"), Figure.objects.count()) == (None, 5)


def test_without_floor_points_paths_lie_over_the_picture_and_claim_no_metres(school, review):
    user = review()
    user.name("teacher", "Tess")
    page = user.client.get(f"/lessons/{school.lesson.pk}/reflection/")
    [chart] = page.context["charts"].values()
    assert chart["data"][0]["hovertext"] == "Tess Smith"
    assert user.client.get(chart["layout"]["images"][0]["source"])["Content-Type"] == "image/jpeg"
    assert (school.reflection().tracks, school.reflection().stops) == ({}, [])


def test_names_carry_into_the_next_file_where_the_seats_would_mislead(school, review):
    first = review(EXCHANGED)
    first.tie()
    second = review({**CLASS, "1": CLASS["2"], "2": CLASS["1"]}, in_uniform=True)
    assert second.video.source.offset == SECONDS
    assert second.names() == {"1": "Ada", "2": "Ben", "3": "Cleo"}
    at_the_join = school.reflection().tracks[school.student("Ada").pk].between(59, 61)
    assert at_the_join.times.tolist() == [59, 60]


def test_bad_corrections_and_points_are_refused_with_the_cause(review):
    user, other = review(), review()
    assert "needs this" in user.say("swap", "1", status=400).text
    assert "this video" in user.say("merge", "1", other=other.card("2").pk, status=400).text
    assert "not in the picture" in user.say("unknown", "1", times=[500], status=400).text
    in_a_line = [[100 * n, 100 * n, n, n] for n in range(4)]
    assert "in a line" in user.send("patch", "", {"floor_points": in_a_line}, 400).text
    assert user.client.get(f"{user.url}frame/?time=nan").status_code == 400
    assert not user.video.corrections.exists()


def test_deleting_a_video_leaves_none_of_its_files(review, django_capture_on_commit_callbacks):
    source = review().video.source
    run_jobs()
    assert len(stored_files()) == 5
    with django_capture_on_commit_callbacks(execute=True):
        delete_source(source)
    assert not stored_files()
