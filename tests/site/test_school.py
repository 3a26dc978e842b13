"""Classes, enrolment, rooms and seating."""

import datetime
import io

import pytest
from django.core.exceptions import ValidationError
from PIL import Image

from classroom.models.lessons import Lesson
from classroom.models.rooms import Room, Seat
from classroom.models.school import Person
from classroom.privacy.deleting import delete_enrolment
from classroom.school.lessons.services import save_lesson
from classroom.school.rooms.charts import import_seats
from classroom.school.rooms.services import save_room, set_seats
from classroom.school.services import add_students, save_enrolments
from classroom.school.usual_seats import seat_in_order
from tests.site.school import DATE, HEADER, NAMES, ROUND, picture, run_jobs, stays


def seats_of(lesson):
    return {each.student.name.split()[0]: each.position for each in lesson.placements.all()}


def next_lesson(school):
    lesson = Lesson(school_class=school.school_class, title="Next", date=DATE + datetime.timedelta(days=7))
    return save_lesson(lesson, teachers=[school.teacher.person], by=school.teacher)


def test_a_lesson_holds_whoever_was_enrolled_on_its_day(school):
    ada, ben = (school.student(name).enrolments.get() for name in ("Ada", "Ben"))
    ada.ends_on, ben.starts_on = DATE, DATE + datetime.timedelta(days=1)
    save_enrolments(school.school_class, [ada, ben])
    assert set(seats_of(school.lesson)) == {"Ada", "Cleo", "Dana"}
    assert set(seats_of(next_lesson(school))) == {"Ben", "Cleo", "Dana"}


def test_moving_a_seat_changes_later_lessons_and_earlier_ones_only_when_asked(school, as_user):
    school.add("positions", HEADER + stays(*ROUND))
    set_seats(school.room, [Seat(label="1", x=4, y=1), *school.room.seats.exclude(label="1")])
    run_jobs()
    assert (seats_of(school.lesson)["Ada"], seats_of(next_lesson(school))["Ada"]) == ((2, 2), (4, 1))
    unchanged = {f"seat-{each.pk}": each.seat_label for each in school.lesson.placements.all()}
    as_user(school.teacher).post(f"/lessons/{school.lesson.pk}/seating/", {**unchanged, "refresh": "on"})
    run_jobs()
    assert school.visits() == {"Ada": [(45, 60)]}


def test_a_student_seated_after_the_lesson_was_made_gets_their_visits(school):
    school.add("positions", HEADER + stays(*ROUND))
    add_students(school.school_class, [("Eli Late", "")])
    school.consent(school.student("Eli"))
    set_seats(school.room, [*school.room.seats.all(), Seat(label="front", x=4, y=1)])
    seat_in_order(school.school_class)
    run_jobs()
    assert "Eli" not in school.statuses()
    school.redo("roster")
    assert school.visits()["Eli"] == [(45, 60)]


def test_two_seats_can_swap_labels_and_keep_their_students(school):
    first, second, *rest = school.room.seats.all()
    first.label, second.label = second.label, first.label
    set_seats(school.room, [first, second, *rest])
    assert school.student("Ada").enrolments.get().seat.label == "2"


@pytest.mark.parametrize(
    ("seats", "cause"),
    [
        ("student,x,y\nA,1,1\na,2,2\n", "already has another seat"),
        ("student,x,y\nA,1500,1000\n", "outside the room"),
        ("student,y\nA,1\n", "x column"),
    ],
)
def test_bad_seats_are_refused_and_the_old_ones_stay(school, seats, cause):
    with pytest.raises(ValidationError, match=cause):
        import_seats(school.room, file=io.BytesIO(seats.encode()), name="seats.csv", unit="m")
    assert school.room.seats.count() == 4


def test_students_are_pasted_from_a_list_or_a_spreadsheet(school, as_user):
    pasted = "Okafor, Zoe\r\n\r\n Æøå Lund ; 9 \r\nAda Okafor\tA2\t\r\n"
    as_user(school.admin).post(
        f"/classes/{school.school_class.pk}/", {"form": "students", "students": pasted}
    )
    added = school.school_class.enrolments.students().order_by("pk")[len(NAMES) :]
    assert [(each.person.name, each.code) for each in added] == [
        ("Okafor, Zoe", ""),
        ("Æøå Lund", "9"),
        ("Ada Okafor", "A2"),
    ]


def test_a_repeated_code_refuses_the_whole_list(school):
    with pytest.raises(ValidationError, match="has the code 1"):
        add_students(school.school_class, [("Eli", "5"), ("Fay", "1")])
    assert not Person.objects.filter(name="Eli").exists()


def test_a_student_is_deleted_only_while_no_file_names_them(school):
    school.add("observations", "time,students\n10,1\n")
    with pytest.raises(ValidationError, match="last day"):
        delete_enrolment(school.student("Ada").enrolments.get())
    delete_enrolment(school.student("Ben").enrolments.get())
    assert ("Ben" in seats_of(school.lesson), "Ben" in seats_of(next_lesson(school))) == (True, False)


def test_phases_neither_overlap_nor_outlast_the_lesson(school, as_user):
    school.change_lesson(minutes=45)
    teacher, url = as_user(school.teacher), f"/lessons/{school.lesson.pk}/"
    for start, end, answer in (
        (0, 10, ""),
        (10, 45, ""),
        (5, 12, "from minute 0 to 10"),
        (45, 50, "ends at minute 45"),
    ):
        response = teacher.post(f"{url}phases/", {"kind": "other", "start": start, "end": end})
        assert (answer in response.text, response.status_code) == (True, 200 if answer else 302)
    first = school.lesson.phases.first()
    assert "overlap" in teacher.patch(f"/api/phases/{first.pk}/", {"end": 601}, "application/json").text
    assert "until minute 45" in teacher.patch(f"/api{url}", {"minutes": 30}, "application/json").text
    assert list(school.lesson.phases.values_list("start", "end")) == [(0, 600), (600, 2700)]


def test_a_photographed_plan_is_stored_upright_without_its_tags(db):
    tags = Image.Exif()
    tags[0x0112], tags[0x010F] = 6, "a camera's maker"
    room = save_room(Room(name="Lab", width=5), plan=picture(400, 200, "JPEG", exif=tags))
    with room.plan.open() as stored, Image.open(stored) as plan:
        assert (plan.size, dict(plan.getexif()), room.depth) == ((200, 400), {}, 10)


@pytest.mark.parametrize(
    "content", [b"<svg onload='x'/>", picture(400, 400).read()[:200]], ids=["svg", "cut off"]
)
def test_a_plan_that_is_no_picture_is_refused(db, content):
    with pytest.raises(ValidationError, match="not a whole picture"):
        save_room(Room(name="Lab", width=5), plan=io.BytesIO(content))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_plan_past_the_limit_is_refused(db):
    huge = io.BytesIO()
    Image.new("1", (10_001, 10_000)).save(huge, "PNG")
    with pytest.raises(ValidationError, match="100 megapixels"):
        save_room(Room(name="Lab", width=5), plan=huge)
