import datetime
import json
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ReadOptions
from analytics.readers.platform import grid, read_platform_file, values
from analytics.readers.platform.moments import read_moments

OSLO = ReadOptions(time_zone="Europe/Oslo")
NINE = datetime.datetime(2026, 9, 17, 7, tzinfo=datetime.UTC).timestamp()
LOG = "Time,User full name,Affected user,Event context,Component,Event name,Description,Origin,IP address\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, options=OSLO, **more):
        (path := tmp_path / "upload").write_text(text)
        return read_platform_file(path, options, name="file", **more)

    return read_text


def cells(file):
    return [(each.account.name, each.item, each.took_part, each.mark) for each in file.entries]


def statement(verb, **more):
    return {
        "actor": {"mbox": "mailto:Ada@school.example"},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}"},
        "object": {"id": "http://example.org/1", "definition": {"name": {"en": "Halves"}}},
        "timestamp": "2026-09-17T07:00:00Z",
        **more,
    }


def test_a_moodle_log_tells_work_from_looking_and_finds_ids(read):
    rows = [
        ("Ada", "Ada", "Quiz: Halves", "Quiz", "Quiz attempt submitted", "The user with id '7' did"),
        ("Ada", "-", "Course: Maths", "System", "Course viewed", "The user with id '7' viewed"),
        ("Ada", "-", "Assignment: A", "File submissions", "A file has been uploaded.", "No id"),
        ("Ada", "-", "Forum: Help", "Forum", "Post created", "The user with id '7' has created"),
        ("Tess", "Ada", "Assignment: A", "Assignment", "The submission has been graded.",
         "The user with id '2' has graded the submission '5' for the user with id '7'"),
    ]  # fmt: skip
    file = read(LOG + "".join(f'"17/09/26, 09:00:00",{",".join(row)},web,10.1.2.3\n' for row in rows))
    assert [each.activity for each in file.entries] == ["test", None, "seatwork", "with_students", None]
    assert [(each.name, each.handle) for each in file.accounts] == [
        ("Ada", "account:7"),
        ("Tess", "account:2"),
    ]
    assert file.entries[-1].towards.name == "Ada"
    assert {each.time for each in file.entries} == {NINE}
    assert "10.1.2.3" not in repr(file)


def test_a_moodle_register_keeps_missing_apart_from_absent(read):
    sessions = "\t".join(f"{day} Sep 2026 9.00AM All students" for day in range(17, 23))
    file = read(
        "Course\tMaths\nGroup\tAll participants\n\n"
        f"Last name\tFirst name\tStudent ID\tID number\t{sessions}\tP\tTaken sessions\tPoints\n"
        "Okafor\tAda\t7\t1042\tP (2/2)\tL (1/2)\tA (0/2)\tE (1/2)\t?\tV (1/2)\t1\t5\t5 / 10\n"
    )
    assert [each.took_part for each in file.entries] == [1, 0.5, 0, None, None]
    assert file.skipped == {"unknown_status": 1, "no_record": 2}
    assert file.accounts[0].ids == (("account", "7"), ("number", "1042"))
    assert file.entries[0].occasion.time == NINE


def test_a_canvas_gradebook_gives_shares_of_the_points_possible(read):
    file = read(
        "Student;ID;SIS User ID;Section;Activity (11);Activity (12);Roll Call Attendance (1);Final\n"
        "    Points Possible;;;;10,00;4;100;(read only)\n"
        '"Okafor, Ada";6;1042;7A;7,50;EX;90;75\n"Park, Cleo";8;;7A;0;N/A;90;0\n'
        '"Student, Test";9;;7A;1;1;1;1\n'
    )
    assert cells(file) == [
        ("Ada Okafor", "Activity", 1, 0.75),
        ("Cleo Park", "Activity", 0, 0),
        ("Ada Okafor", "Activity", None, None),
        ("Cleo Park", "Activity", None, None),
    ]
    assert len({each.identity for each in file.entries}) == 2


def test_moodle_grades_read_each_item_once_and_no_feedback_text(read):
    file = read(
        "First name,Last name,Quiz: A (Real),Quiz: A (Percentage),Quiz: A (Feedback),Course total (Real)\n"
        "Ada,Okafor,4.00,80.00 %,Sit with Ben,4.00\n"
    )
    assert cells(file) == [("Ada Okafor", "Quiz: A", 1, 0.8), ("Ada Okafor", "Feedback: Quiz: A", 1, None)]
    assert [each.activity for each in file.entries] == ["test", "with_teacher"]


def test_datashop_counts_a_wrong_answer_and_takes_each_rows_zone(read):
    file = read(
        "Anon Student Id\tTime\tTime Zone\tProblem Name\tOutcome\tKC (A)\tKC (A)\n"
        "Stu_1\t2026-09-17 03:00:00\tUS/Eastern\tHalves\tINCORRECT\t.\t.\n"
        "Stu_1\t2026-09-17 07:00:00\tUTC\tHalves\tHINT\t.\t.\n"
    )
    assert [(each.time, each.took_part, each.mark) for each in file.entries] == [
        (NINE, 1, 0),
        (NINE, 1, None),
    ]


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda all_: json.dumps({"statements": all_}),
        lambda all_: "\n".join(map(json.dumps, all_)),
    ],
)
def test_xapi_in_every_form_drops_what_is_voided(read, write):
    voiding = statement("voided", object={"objectType": "StatementRef", "id": "B"})
    scored = statement("answered", id="a", result={"score": {"raw": 1, "max": 4, "scaled": 0}})
    file = read(write([voiding, scored, statement("answered", id="b"), statement("viewed")]))
    assert [(each.activity, each.mark) for each in file.entries] == [("seatwork", 0.25), (None, None)]
    assert file.voided == ["b"]
    assert file.accounts[0].ids == (("email", "ada@school.example"),)


def test_an_absent_zone_or_an_unclear_day_order_is_asked(read):
    local = json.dumps(statement("answered", timestamp="2026-09-17T09:00:00"))
    with pytest.raises(MissingAnswer, match="time zone"):
        read(local)
    assert read(local, is_zone_given=True).entries[0].time == NINE
    with pytest.raises(MissingAnswer, match="day or the month"):
        read(LOG + '"7/09/26, 21:40",Ada,-,Quiz: A,Quiz,Quiz attempt started,,web,\n')


def test_a_timed_score_of_zero_is_an_attempt(read):
    file = read("name,time,activity,score\nAda,2026-09-17 09:00,quiz,0\nBen,2026-09-17,quiz,0\n")
    assert [each.took_part for each in file.entries] == [1, 0]


def test_a_plain_table_has_events_and_days(read):
    file = read(
        "Student ID,Date,Time,Activity,Item,Value,Mark\n1042,2026-09-17,9:00,Seatwork,A,yes,0/4\n"
        "1042,2026-09-17,,In-class test,B,,70%\n1042,2026-09-17,,attendance,,L,\n"
        "1042,2026-09-17,,student-to-student,,0,\n1042,2026-09-17,,test,C,excused,0\n"
    )
    assert [each[2:] for each in cells(file)] == [(1, 0), (1, 0.7), (0.5, None), (0, None), (None, None)]
    assert [each.time for each in file.entries] == [NINE, None, None, None, None]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,date,activity\nAda,2026-09-17,dancing\n", "row 2: activity is “dancing”"),
        ("name,date,activity\nAda,2026-09-37,test\n", "row 2: date is “2026-09-37”"),
        ("name,date,activity,mark\nAda,2026-09-17,test,lots\n", "row 2: mark is “lots”"),
        ("name,shoe size\nAda,36\n", "no activity column"),
        ('[{"actor": {}', "not whole JSON"),
        ('[{"a": 1}]', "not xAPI"),
        ("[]", "no records"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(grid, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="limit of 2 rows"):
        read("name,date,activity\n" + "Ada,2026-09-17,test\n" * 3)


def test_the_platforms_own_samples(shared_data):
    def read_sample(name):
        return read_platform_file(shared_data / "formats" / name, OSLO, name=name)

    assert [each[2] for each in cells(read_sample("moodle_grades/grades.csv"))] == [1, 1, 1, None, None, 1]
    for name in ("basic_course_with_sis_login_id", "last_and_first_names"):
        file = read_sample(f"canvas_gradebook/{name}.csv")
        assert (file.accounts[0].name, file.accounts[0].handle) == ("Bill Blend", "canvas:6")
        assert (len(file.accounts), {each.took_part for each in file.entries}) == (7, {None})
    assert read_sample("xapi/moodle_quiz_submitted.json").skipped == {"no_time": 2}


@given(
    st.datetimes(datetime.datetime(2001, 1, 1), datetime.datetime(2060, 1, 1)),
    st.sampled_from(["%d/%m/%y, %H:%M", "%Y-%m-%dT%H:%M:00", "%d %B %Y, %I:%M %p", "%d.%m.%Y %H.%M"]),
)
def test_every_spelling_of_a_time_is_the_same_moment(when, spelling):
    when = when.replace(second=0, microsecond=0, fold=0)
    [moment] = read_moments(
        [when.strftime(spelling)], ReadOptions(time_zone="Asia/Tokyo", day_first=True), str
    )
    assert (moment.time, moment.identity) == (
        when.replace(tzinfo=ZoneInfo("Asia/Tokyo")).timestamp(),
        str(when),
    )


@given(st.integers(0, 200), st.integers(1, 100))
def test_only_a_zero_is_not_taking_part_and_a_mark_is_a_share(points, full):
    took_part, mark = values.read_value(f"{points},0 / {full}")
    assert took_part == (points > 0)
    assert mark == pytest.approx(min(points / full, 1), abs=1e-6)
