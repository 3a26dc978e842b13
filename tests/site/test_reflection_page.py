import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classroom.models.rooms import Seat
from classroom.models.school import Person
from classroom.school.rooms.services import save_room, set_seats
from classroom.school.services import add_students
from tests.site.school import HEADER, ROUND, run_jobs, stays


@pytest.fixture
def page(school, as_user):
    client = as_user(school.teacher)
    return lambda: client.get(f"/lessons/{school.lesson.pk}/reflection/")


def add_seated(school, places):
    labels = [f"N{index}" for index in range(len(places))]
    set_seats(
        school.room,
        [
            *school.room.seats.all(),
            *(Seat(label=label, x=x, y=y) for label, (x, y) in zip(labels, places, strict=True)),
        ],
    )
    add_students(school.school_class, [(f"Pupil {label}", label) for label in labels])
    school.consent(*Person.objects.filter(name__startswith="Pupil"))
    run_jobs()
    return labels


def test_an_empty_reflection_says_what_to_do(page):
    assert "no visits to show yet" in page().text
    assert page().context["charts"] == {}


def test_the_page_opens_with_who_was_reached_and_who_was_not(school, page):
    school.add("positions", HEADER + stays(*ROUND))
    context = page().context
    assert [finding.text for finding in context["findings"]] == [
        "You stopped near 1 of 3 students, and did not stop near 2.",
        "You made 3 stops, 1 of them near students, where you spent 20 s.",
        "The longest time with no visit to any of these students was 40 s.",
    ]
    assert context["missed"] == ["Ben Muñoz", "Cleo Park"]
    assert "1 student has not consented, and is left out of everything here." in context["caveats"]
    assert context["charts"]["distribution"]["data"][0]["x"] == [1, 0, 0]


def test_missed_is_not_claimed_for_a_lesson_that_was_half_seen(school, page):
    school.add("positions", HEADER + stays((0, 20, 2.5, 2), (100, 120, 4, 0.5)))
    context = page().context
    assert "may have reached the other 2" in context["findings"][0].text
    assert context["withheld"] == [
        "You were out of view for 67% of the lesson. So this does not say whom you missed, or how your "
        "time was shared."
    ]
    assert context["missed"] == context["charts"]["seating"]["data"][1]["x"] == []
    assert context["caveats"][0] == "Tess Smith was tracked for 33% of the lesson's 2 min."
    assert None in context["charts"]["plan"]["data"][0]["x"]
    assert context["charts"]["timeline"]["data"][0]["text"] == ["not seen"]


@pytest.mark.parametrize(
    ("y_points_up", "front", "corner"),
    [
        (False, "", "in the bottom left of the plan"),
        (True, "", "in the top left of the plan"),
        (False, "top", "at the back right as you face the class (in the bottom left of the plan)"),
        (False, "bottom", "at the front left as you face the class (in the bottom left of the plan)"),
        (False, "left", "at the front right as you face the class (in the bottom left of the plan)"),
        (True, "right", "at the back right as you face the class (in the top left of the plan)"),
    ],
)
def test_a_neglected_corner_is_named(school, page, y_points_up, front, corner):
    school.room.y_points_up, school.room.front = y_points_up, front
    save_room(school.room)
    add_seated(school, [(1, 6), (3, 6)])
    school.add("positions", HEADER + stays(*ROUND))
    assert page().context["findings"][1].text == f"Of those 4, 3 sit {corner}."


def test_two_students_of_one_name_are_told_apart(school, page):
    Person.objects.filter(name="Cleo Park").update(name="Ben Muñoz")
    school.add("positions", HEADER + stays(*ROUND))
    assert page().context["missed"] == ["Ben Muñoz (2)", "Ben Muñoz (3)"]


def test_the_number_of_queries_does_not_grow_with_the_class(school, page):
    def queries(labels):
        log = stays(*ROUND) + "".join(stays((0, 60, 4, 1), person=label) for label in labels)
        school.add("positions", HEADER + log)
        school.add("observations", "time,students\n" + "".join(f"50,{label}\n" for label in labels))
        with CaptureQueriesContext(connection) as captured:
            page()
        school.lesson.sources.all().delete()
        return len(captured)

    page()  # Only the first view is written to the audit.
    assert queries(["1"]) >= queries(add_seated(school, [(1 + index / 5, 6) for index in range(25)]))


@pytest.mark.parametrize(("row", "where"), [(0, "front"), (1, "front"), (2, "back")])
def test_front_and_back_are_halves_of_the_seating_and_not_of_the_room(school, page, row, where):
    school.room.front = "top"
    save_room(school.room)
    set_seats(school.room, [])
    places = [(x, 3.55 + 1.1 * turn) for turn in range(4) for x in (1, 2.5, 6)]
    school.school_class.enrolments.students().delete()
    add_seated(school, places)
    visited = [place for at, place in enumerate(places) if at not in (3 * row, 3 * row + 1)]
    stops = [(20 * turn, 20 * turn + 19, *place) for turn, place in enumerate(visited)]
    school.add("positions", HEADER + stays(*stops))
    assert page().context["findings"][1].text.startswith(f"They all sit at the {where} right")
