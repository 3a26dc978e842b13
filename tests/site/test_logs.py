"""Position and observation logs, through the real readers and jobs, to a reflection."""

import csv
import datetime
import io

import pytest

from classroom.inputs.answers import change_source
from classroom.inputs.logs.naming import name_labels
from classroom.inputs.sources.services import delete_source
from classroom.models.jobs import State
from classroom.models.school import Person
from classroom.school.lessons.seating import set_seating
from classroom.school.rooms.charts import import_seats
from classroom.school.rooms.services import save_room
from classroom.school.services import add_students
from tests.site.school import HEADER, ROUND, error_of, run_jobs, stays

ADA_ONLY = {"Ada": [(0, 20)]}


def clock_time(second, start="2026-03-10T09:00:00"):
    return (datetime.datetime.fromisoformat(start) + datetime.timedelta(seconds=second)).isoformat()


def test_a_position_log_becomes_stops_and_visits(school):
    school.add("positions", HEADER + stays(*ROUND))
    reflection = school.reflection()
    assert [(stop.start, stop.end, stop.x, stop.y) for stop in reflection.stops] == ROUND
    assert school.visits() == ADA_ONLY
    assert school.statuses() == {"Ada": "visited", "Ben": "missed", "Cleo": "missed"}
    assert reflection.made_with["parameters"] == {"duration": 10, "radius": 1, "range": 1, "max_gap": 10}


@pytest.mark.parametrize("setting", [(10, 1.0, 1.0), (21, 0.6, 0.7), (6, 1.8, 1.9)])
def test_lesson_17_gives_the_expected_stops_and_visits(school, shared_data, setting):
    folder, room = shared_data / "lessons" / "17", school.room
    room.stop_duration, room.stop_radius, room.visit_range = setting
    room.width = 1442 * 0.006
    save_room(room, plan=io.BytesIO((folder / "floorplan.png").read_bytes()))
    school.lesson.placements.all().delete()
    import_seats(room, file=io.BytesIO((folder / "seats.csv").read_bytes()), name="seats.csv", unit="px")
    add_students(school.school_class, [(seat.label, seat.label) for seat in room.seats.all()])
    school.consent(*Person.objects.filter(name__regex=r"^S\d"))
    school.add("positions", (folder / "teacher.csv").read_bytes(), name="teacher.csv", unit="px")

    reflection = school.reflection()
    names = {student.id: student.name for student in reflection.students}
    with (shared_data / "stops" / "lesson-17-expected.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if float(row["duration"]) == setting[0]]
    assert [
        (stop.start, stop.end, ";".join(sorted(names[pk] for pk in stop.students)))
        for stop in reflection.stops
    ] == [(float(row["start"]), float(row["end"]), row["students"]) for row in rows]
    assert [stop.x for stop in reflection.stops] == pytest.approx([float(row["x"]) for row in rows], abs=1e-4)


def test_a_tracked_student_is_where_they_were_and_not_at_their_seat(school):
    school.add(
        "positions",
        HEADER + stays(*ROUND) + stays((0, 60, 7, 6), person="1") + stays((0, 60, 4, 1), person="ben"),
    )
    assert school.visits() == {"Ben": [(45, 60)]}


def test_an_absent_student_is_neither_visited_nor_missed(school):
    school.add("positions", HEADER + stays(*ROUND))
    set_seating(
        school.lesson,
        seats={},
        absent={each.pk: each.seat_label in "12" for each in school.lesson.placements.all()},
    )
    run_jobs()
    assert school.statuses() == {"Ada": "absent", "Ben": "absent", "Cleo": "missed"}


def test_a_student_with_no_seat_and_no_track_is_not_counted_as_missed(school):
    school.add("positions", HEADER + stays(*ROUND))
    set_seating(school.lesson, seats={school.lesson.placements.get(seat_label="2").pk: None}, absent={})
    run_jobs()
    assert school.statuses()["Ben"] == "unknown"


def test_nobody_is_missed_before_the_stops_have_been_found(school):
    school.add("positions", HEADER + stays(*ROUND), run=False)
    run_jobs(work="read")
    assert set(school.statuses().values()) == {"unknown"}
    assert school.reflection().is_updating


@pytest.mark.parametrize(
    ("name", "whose"), [("log.csv", "Tess"), ("cleo.csv", "Cleo"), ("Ben_Muñoz.csv", "Ben")]
)
def test_a_log_that_names_nobody_goes_by_its_file_name_or_to_the_teacher(school, name, whose):
    source = school.add("positions", "time,x,y\n0,1,1\n1,1,1\n", name=name)
    assert source.found_people.get().person == school.student(whose)


def test_a_name_that_two_students_share_is_left_to_the_user(school):
    add_students(school.school_class, [("Ada Okafor", "")])
    source = school.add("positions", HEADER + stays((0, 20, 1, 1), person="Ada Okafor"))
    assert source.found_people.get().person is None


def test_two_tags_that_the_user_gives_to_one_teacher_are_averaged_and_stay_named(school):
    source = school.add(
        "positions", HEADER + stays((0, 20, 2, 2), person="left") + stays((0, 20, 3, 2), person="right")
    )
    assert not school.reflection().stops
    name_labels(source, dict.fromkeys(source.found_people.all(), (school.teacher.person, False)))
    school.change_lesson(title="Read again")
    assert [(stop.x, stop.y) for stop in school.reflection().stops] == [(2.5, 2)]


def test_each_of_two_teachers_has_their_own_stops(school):
    school.change_lesson(teachers=[school.teacher.person, school.colleague.person])
    school.add(
        "positions", HEADER + stays((0, 20, 2.5, 2), person="Tess") + stays((10, 30, 1.5, 2), person="Colin")
    )
    ada = school.reflection().students[0]
    assert (len(ada.visits), ada.seconds) == (2, 30)


def test_a_new_offset_moves_the_visits(school):
    source = school.add("positions", HEADER + stays(*ROUND))
    source.offset = 100.5
    change_source(source)
    run_jobs()
    assert school.visits() == {"Ada": [(100.5, 120.5)]}


def test_logs_with_clock_times_share_one_start_whichever_comes_first(school):
    school.add("observations", f"time,students\n{clock_time(8)},1\n")
    school.add("positions", HEADER + stays(*ROUND, stamp=clock_time, scale=1000), unit="mm")
    reflection = school.reflection()
    assert school.visits() == ADA_ONLY
    assert ([each.start for each in reflection.observations], reflection.agreement.hits) == ([8], 1)


def test_times_of_day_without_a_date_fall_on_the_lessons_day(school):
    school.add("observations", "time,students\n09:00:08,1\n")
    school.add("positions", HEADER + stays(*ROUND, stamp=clock_time))
    assert [each.start for each in school.reflection().observations] == [8]


def test_a_start_time_and_length_pick_the_lesson_out_of_a_whole_day(school):
    day = stays((-7200, -7100, 6, 2), (0, 20, 2.5, 2), (18000, 18100, 2, 5), stamp=clock_time)
    source = school.add("positions", HEADER + day)
    assert "limit of 4 hours" in error_of(source)
    school.change_lesson(start_time=datetime.time(9), minutes=45)
    assert school.visits() == ADA_ONLY


def test_a_log_of_another_day_is_refused_until_the_date_is_mended(school):
    source = school.add(
        "positions", HEADER + stays(*ROUND, stamp=lambda second: clock_time(second, "2026-03-17T09:00"))
    )
    assert "recorded from 17 March 2026, 09:00" in error_of(source)
    school.change_lesson(date=datetime.date(2026, 3, 17))
    assert school.visits() == ADA_ONLY
    school.change_lesson(date=datetime.date(2026, 3, 18))
    assert school.visits() == {}


def test_a_log_of_several_lessons_asks_which(school):
    rows = [
        f"{lesson},{row}"
        for lesson, places in [("A", [(0, 30, 6, 2)]), ("B", ROUND)]
        for row in stays(*places).split()
    ]
    source = school.add("positions", "lesson," + HEADER + "\n".join(rows))
    assert "holds these lessons: A, B" in error_of(source)
    source.lesson_key = "B"
    change_source(source)
    run_jobs()
    assert school.visits() == ADA_ONLY


@pytest.mark.parametrize(
    ("content", "answers", "cause"),
    [
        (HEADER, {}, "no rows"),
        ("\n\n", {}, "empty"),
        ("time,y\n0,1\n", {}, "x column"),
        ("tag,time,x,y\n" + stays(*ROUND), {"unit": ""}, "unit"),
        (HEADER + stays(*ROUND), {"unit": "px"}, "no plan"),
        (HEADER + stays(*ROUND, scale=1000), {"unit": "m"}, "do not fit the room"),
        (HEADER + stays(*ROUND), {"unit": "cm"}, "do not fit the room"),
        (HEADER + stays(*ROUND), {"offset": -500}, "outside the lesson"),
        (HEADER + "teacher,0,,\n", {}, "no usable"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_log_fails_with_its_cause_and_harms_no_other(school, content, answers, cause):
    school.add("positions", HEADER + stays(*ROUND))
    assert cause in error_of(school.add("positions", content, name="bad.csv", **answers))
    assert school.visits() == ADA_ONLY


def test_an_observation_log_alone_gives_visits(school):
    log = "time,students\n10,1;2\n50,Ada Okafor\n"
    school.add("observations", log)
    school.add("observations", log)
    assert school.reflection().basis == "observations"
    assert school.visits() == {"Ada": [(10, 10), (50, 50)], "Ben": [(10, 10)]}
    assert school.statuses()["Cleo"] == "missed"


def test_nobody_is_missed_while_an_observers_code_could_be_them(school):
    school.add("observations", "time,students\n10,1\n20,CP\n")
    assert school.statuses()["Cleo"] == "unknown"


def test_deleting_a_log_removes_its_file_and_its_results(school, django_capture_on_commit_callbacks):
    source = school.add("positions", HEADER + stays(*ROUND))
    with django_capture_on_commit_callbacks(execute=True):
        delete_source(source)
    assert not source.file.storage.exists(source.file.name)
    assert not school.reflection().stops


@pytest.mark.parametrize("name", ["130.json", "210.json", "raw_uwbtags.csv"])
def test_real_pozyx_logs_are_read_with_their_tags_to_name(school, shared_data, name):
    vars(school.room).update(width=30, depth=30, min_x=-10, min_y=-10)
    save_room(school.room)
    dates = {"130.json": "2021-06-16", "210.json": "2021-08-31", "raw_uwbtags.csv": "2019-05-16"}
    school.change_lesson(date=datetime.date.fromisoformat(dates[name]))
    source = school.add("positions", (shared_data / "pozyx" / name).read_bytes(), name=name, unit="")
    assert list(source.jobs.values_list("state", "error")) == [(State.DONE, "")]
    assert source.found_people.unnamed().filter(positions__isnull=False).exists()
