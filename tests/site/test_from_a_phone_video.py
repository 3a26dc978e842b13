import datetime
import math
from dataclasses import replace

import numpy as np
import pytest

from classroom.access.audience import Audience
from classroom.inputs.surveys.seats import seats_of
from classroom.models.consent import Consent, consenting
from classroom.models.lessons import Lesson
from classroom.models.results import Stop, Visit
from classroom.models.rooms import Room, Seat
from classroom.models.school import Person, SchoolClass
from classroom.models.surveys import RoomSurvey
from classroom.models.videos import Video
from classroom.pipeline import Work
from classroom.privacy.erasure.services import withdraw
from classroom.results.redoing.differences import differences
from classroom.results.reflection import build_reflection
from classroom.school.rooms.services import save_room, set_seats
from classroom.school.services import save_class
from deskround import simulation
from deskround.simulation import Mount
from tests.site.browsing import OpenForm
from tests.site.phone_videos import (
    MONDAY,
    ROWS,
    SECONDS,
    confirm,
    drop,
    film,
    name_of,
    names_form,
    sitters,
    statuses,
    true_names,
    work,
)
from tests.site.school import make_user, run_jobs

LABELS = [seat.label for seat in ROWS.room.seats]
REFUSER, AWAY = LABELS[5], "away"
NEXT_WEEK = MONDAY + datetime.timedelta(7)


@pytest.fixture
def alone(db):
    return make_user("lee", is_admin=True, is_teacher=True)


@pytest.fixture
def client(alone, as_user):
    return as_user(alone)


@pytest.fixture
def lesson(client):
    lesson, names = drop(client), [name_of(label) for label in [*LABELS, AWAY]]
    page = OpenForm(client, client.get(f"/lessons/{lesson.pk}/next/")["Location"], "names")
    agreed = [name for name in names if name != name_of(REFUSER)]
    assert page.send(names="\r\n".join(names), named=agreed, class_name="7A").status_code == 302
    return lesson


def truly_visited(video):
    """Those whom the teacher was well within range of, for well over the shortest stop."""
    stops = [stop for stop in video.truth.stops if stop.end - stop.start >= 15]
    near = {
        seat.label
        for seat in ROWS.room.seats
        for stop in stops
        if np.hypot(seat.x - stop.x, seat.y - stop.y) < 0.8
    }
    assert near - {REFUSER}
    return near - {REFUSER}


def test_nothing_counts_until_the_seats_are_named_and_then_the_visits_are_right(alone, client, lesson):
    video = film(lesson, alone)
    assert client.get(f"/lessons/{lesson.pk}/next/")["Location"] == f"/videos/{video.pk}/names/"
    assert (set(statuses(lesson).values()), Seat.objects.count()) == ({"unknown"}, 0)
    assert name_of(REFUSER) not in client.get(f"/videos/{video.pk}/names/").text

    confirm(client, video, true_names(video, [REFUSER]))

    found = statuses(lesson)
    assert found.pop(AWAY) == "unknown"
    assert set(found) == set(LABELS) - {REFUSER}
    assert truly_visited(video) <= {label for label, status in found.items() if status == "visited"}
    assert "missed" in found.values()
    assert (Room.objects.get().is_drawn, Seat.objects.count()) == (True, len(LABELS))
    lesson = Lesson.objects.get()
    assert differences(lesson) == {}
    assert (
        len(
            [
                each
                for each in lesson.present_besides(consenting().values_list("pk", flat=True))
                if each.position
            ]
        )
        == 1
    )
    page = client.get(f"/lessons/{lesson.pk}/next/", follow=True)
    assert page.redirect_chain == [(f"/lessons/{lesson.pk}/reflection/", 302)]
    marks = page.context["charts"][f"frame-{video.pk}"]["data"][0]
    assert all(0 < x < video.width for x in marks["x"])
    assert "Say who is who" not in client.get("/").text


def test_next_week_the_names_are_proposed_by_seat_and_last_week_stays(alone, client, lesson):
    first = film(lesson, alone)
    confirm(client, first, true_names(first, [REFUSER]))
    before, later = statuses(lesson), ROWS.a_week_later()

    second = film(drop(client, NEXT_WEEK, school_class=lesson.school_class_id), alone, later)

    shown, right = names_form(client, second).fields, true_names(second, [REFUSER])
    wrong = {right[seat] for seat in right if shown[seat] != [right[seat]]}
    assert wrong <= {"", *map(name_of, later.swapped)}
    assert not Visit.objects.filter(stop__analysis=second.source.lesson_id).exists()
    confirm(client, second, right)
    assert "visited" in statuses(second.source.lesson).values()
    assert (statuses(lesson), Room.objects.count()) == (before, 1)


def test_other_furniture_is_another_room(alone, client, lesson):
    first = film(lesson, alone)
    confirm(client, first, true_names(first, [REFUSER]))
    seats = list(Seat.objects.values())
    horseshoe = replace(ROWS, room=simulation.horseshoe_room(5, 4))

    second = film(drop(client, NEXT_WEEK, school_class=lesson.school_class_id), alone, horseshoe)
    confirm(client, second, {"seat-0": name_of(LABELS[0])})

    rooms = [Lesson.objects.get(pk=each.source.lesson_id).room for each in (first, second)]
    assert (rooms[0] != rooms[1], SchoolClass.objects.get().room) == (True, rooms[1])
    assert list(rooms[0].seats.values()) == seats


@pytest.mark.parametrize("y_points_up", [False, True])
def test_a_measured_room_proposes_its_chart_and_is_never_changed(alone, client, lesson, y_points_up):
    plan = ROWS.room
    room = save_room(
        Room(name="12", width=plan.width, depth=plan.depth, front="top", y_points_up=y_points_up)
    )
    places = {each.label: (each.x, plan.depth - each.y if y_points_up else each.y) for each in plan.seats}
    set_seats(room, [Seat(label=label, x=x, y=y) for label, (x, y) in places.items()])
    school_class = SchoolClass.objects.get()
    school_class.room = room
    save_class(school_class)
    for seat in room.seats.all():
        school_class.enrolments.filter(person__name=name_of(seat.label)).update(seat=seat)
    before = list(room.seats.values())

    video = film(drop(client, NEXT_WEEK, school_class=school_class.pk), alone)
    confirm(client, video)

    placed = Lesson.objects.get(pk=video.source.lesson_id).placements.exclude(x=None)
    assert {each.student.name for each in placed} == {name_of(each) for each in LABELS if each != REFUSER}
    assert all(np.hypot(*np.subtract(each.position, places[each.seat_label])) < 0.4 for each in placed)
    found = statuses(video.source.lesson)
    assert {found[label] for label in truly_visited(video)} == {"visited"}
    assert list(room.seats.values()) == before


def test_two_phones_give_one_plan_and_one_path(alone, client, lesson):
    narrow = replace(ROWS, mount=Mount("back", along=0.3, height=2.8, field_of_view=70))
    first = film(lesson, alone, narrow)
    front = replace(ROWS, mount=Mount("front", along=0.8, height=2.7, field_of_view=100))
    second = film(lesson, alone, front, truth=first.truth, findings={"is_offset_given": True})
    assert second.source.offset == 0
    confirm(client, first, true_names(first, [REFUSER]))

    assert client.get(f"/lessons/{lesson.pk}/next/")["Location"] == f"/videos/{second.pk}/names/"
    shown, right = names_form(client, second).fields, true_names(second, [REFUSER])
    in_both = [seat for seat, label in zip(right, sitters(second), strict=True) if label in sitters(first)]
    assert sum(shown[seat] == [right[seat]] for seat in in_both) >= 0.8 * len(in_both) > 0
    confirm(client, second, right)

    surveys = [seats_of(RoomSurvey.objects.get(video=each)) for each in (first, second)]
    places = [{seat.label: (seat.x, seat.y) for seat in seats} for seats in surveys]
    assert max(math.dist(places[0][label], places[1][label]) for label in places[0].keys() & places[1]) < 0.3
    path = build_reflection(Audience(Lesson.objects.get())).tracks[alone.person.pk]
    assert SECONDS - 5 <= len(path) <= SECONDS
    assert "missed" not in {statuses(lesson)[label] for label in truly_visited(first)}
    assert Room.objects.count() == 1


def test_bad_names_say_why_and_save_nothing(alone, client, lesson):
    video = film(lesson, alone)
    teacher = f"teacher-{alone.person.pk}"
    for answers, cause in [
        ({"seat-0": name_of(REFUSER)}, "Without consent, leave it empty"),
        ({"seat-0": "pupil"}, "fits several students"),
        ({"seat-0": name_of(AWAY), "seat-1": name_of(AWAY).upper()}, "is in two seats"),
        ({teacher: []}, "Tick the pictures that show the teacher"),
        ({"version": "older"}, "found anew"),
    ]:
        assert cause in names_form(client, video).send(answers).text
    assert not RoomSurvey.objects.get().is_confirmed


def test_the_api_confirms_names_and_a_withdrawal_leaves_no_box_in_the_survey(alone, client, lesson):
    video = film(lesson, alone)
    address = f"/api/surveys/{video.pk}/names/"
    proposed, people = client.get(address).json(), dict(Person.objects.values_list("name", "pk"))
    names = {
        "seats": [
            {"seat": int(seat[5:]), "student": people[name]}
            for seat, name in true_names(video, [REFUSER]).items()
            if name
        ],
        "teachers": [{"teacher": alone.person.pk, "found_people": proposed["walkers"][:1]}],
        "absent": [people[name_of(AWAY)]],
    }
    assert client.post(address, names, "application/json").status_code == 202
    work()
    before = statuses(lesson)
    assert before[AWAY] == "absent"

    withdraw(Person.objects.get(name=name_of(LABELS[0])), ["identification"], by=alone)
    for each in (Work.CLOSE_REVIEW, Work.FIND_VISITS):
        run_jobs(work=each)

    assert statuses(lesson) == {label: status for label, status in before.items() if label != LABELS[0]}
    assert {tuple(seat["box"]) for seat in RoomSurvey.objects.get().seats} == {()}


def test_a_picture_that_cannot_tell_distances_says_why_and_claims_none(alone, client, lesson):
    video = film(lesson, alone, replace(ROWS, mount=Mount("back", along=0.5, height=1.05, field_of_view=75)))
    page = client.get(f"/lessons/{lesson.pk}/next/", follow=True)
    assert "at about head height" in page.text
    assert (RoomSurvey.objects.get().cameras, set(statuses(lesson).values())) == ([], {"unknown"})

    form = OpenForm(client, f"/videos/{video.pk}/names/", "metres")
    assert "must be in the picture" in form.send(x1=-5, y1=1, x2=500, y2=600, metres=3).text
    assert form.send(x1=600, y1=500, x2=600, y2=700, metres=3).status_code == 302
    assert video.source.jobs.get(work=Work.SURVEY).is_active


def test_a_drop_needs_the_teachers_yes_and_a_second_try_makes_no_second_lesson(alone, client):
    refused = client.post("/lessons/start/", {})
    assert (refused.status_code, Lesson.objects.count(), Consent.objects.count()) == (400, 0, 0)
    assert drop(client, height_cm=181) == drop(client, height_cm=181)
    alone.refresh_from_db()
    assert (SchoolClass.objects.count(), Room.objects.count(), alone.height_cm) == (1, 1, 181)


def test_only_those_who_are_ticked_consent_and_posture_needs_filming(alone, client):
    page = OpenForm(client, f"/lessons/{drop(client).pk}/class-list/", "names")
    assert "is here twice" in page.send(names="Ada\nBen\nada").text
    page.send(names=" Ada   Oke\n\nBen\nCleo", named=["Ada Oke", "Ben"], posture=["Ben", "Cleo"])
    given = Consent.objects.filter(person__user=None).values_list("person__name", "scope")
    both = [(name, scope) for name in ("Ada Oke", "Ben") for scope in ("recording", "identification")]
    assert sorted(given) == sorted([*both, ("Ben", "posture")])


def test_a_teacher_moves_the_seats_of_a_drawn_room_only(school, as_user):
    client, address = as_user(school.teacher), f"/api/rooms/{school.room.pk}/seats/"
    seats = [{"label": "1", "x": 1, "y": 1}]
    assert client.post(address, seats, "application/json").status_code == 404
    Room.objects.update(is_drawn=True)
    assert as_user(school.researcher).post(address, seats, "application/json").status_code == 404
    assert client.post(address, seats, "application/json").status_code == 200


def test_a_sensors_log_has_no_place_on_a_drawn_room(school):
    Room.objects.update(is_drawn=True)
    log = school.add("positions", "time,x,y\n0,1,1\n1,2,2\n")
    assert "drawn from a video" in log.jobs.get().error


def test_with_floor_points_too_a_seat_outside_the_picture_is_unknown(school, review):
    school.lesson.placements.filter(student=school.student("Cleo")).update(x=0.2, y=6.9)
    user = review()
    user.tie()
    user.confirm_all()
    assert school.statuses() == {"Ada": "visited", "Ben": "missed", "Cleo": "unknown"}


def test_nobody_is_missed_whom_the_teacher_stopped_just_out_of_range_of(alone, client, lesson):
    video = film(lesson, alone)
    confirm(client, video, true_names(video, [REFUSER]))
    reflection = build_reflection(Audience(Lesson.objects.get()))
    missed = reflection.having("missed")[0]
    stop = Stop.objects.exclude(visits__student=missed.id).first()
    for metres, status in [(1.15, "unknown"), (1.3, "missed")]:
        Stop.objects.filter(pk=stop.pk).update(x=missed.seat[0] + metres, y=missed.seat[1])
        assert statuses(lesson)[missed.name.removeprefix("Pupil ")] == status


def test_names_given_during_the_scan_are_proposed_and_go_with_the_review(alone, client, lesson):
    video = film(lesson, alone)
    seats, right = seats_of(RoomSurvey.objects.get()), true_names(video, [REFUSER])
    then = video.found.detections.times == seats[0].time
    boxes, labels = video.found.detections.boxes[then].tolist(), video.found.people[then].tolist()
    Video.objects.update(first_look={"time": seats[0].time, "boxes": boxes})
    address, label = f"/videos/{video.pk}/early-names/", sitters(video)[0]
    field, other = f"seat-{labels.index(label)}", f"seat-{(labels.index(label) + 1) % len(labels)}"
    for answers, cause in [
        ({field: name_of(REFUSER)}, "Without consent, leave it empty"),
        ({field: name_of(label), other: name_of(label)}, "is in two seats"),
    ]:
        assert cause in OpenForm(client, address, "seat-").send(answers).text
    assert OpenForm(client, address, "seat-").send({field: name_of(label)}).status_code == 302
    work()
    assert OpenForm(client, address, "seat-").fields[field] == [name_of(label)]
    assert names_form(client, video).fields["seat-0"] == [name_of(label)]
    assert set(statuses(lesson).values()) == {"unknown"}

    late = OpenForm(client, address, "seat-")
    confirm(client, video, right)
    late.send({other: name_of(AWAY)})
    assert len(video.corrections.get().marks) > len(LABELS) - 2
    assert client.post(f"/api/videos/{video.pk}/close/").status_code == 202
    run_jobs(work=Work.CLOSE_REVIEW)
    assert Video.objects.get().first_look == {}
