import csv
import io
import re
from itertools import groupby

import pytest
from click.testing import CliRunner

from deskround.cli import main

SEATS = "student,x,y\nAda,0.5,0\nBo,3,0\n"


def standing(start, end, x, prefix=""):
    return "".join(f"{prefix}{second},{x},0\n" for second in range(start, end + 1))


@pytest.fixture
def run(write, tmp_path, monkeypatch):
    """Runs a command line among the given files."""
    monkeypatch.chdir(tmp_path)

    def invoke(arguments, **files):
        for name, content in files.items():
            write(content, name)
        return CliRunner().invoke(main, arguments.split(), catch_exceptions=False)

    return invoke


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("setting", [("10", "1.0", "1.0"), ("21", "0.6", "0.7"), ("6", "1.8", "1.9")])
def test_the_public_lesson_gives_the_expected_stops_and_visits(run, shared_data, setting):
    expected = [
        row
        for row in rows_of((shared_data / "stops" / "lesson-17-expected.csv").read_text())
        if (row["duration"], row["radius"], row["range"]) == setting
    ]
    files = {
        name: (shared_data / "lessons" / "17" / f"{name}.csv").read_bytes() for name in ("teacher", "seats")
    }
    flags = "--scale 0.006 --duration {} --radius {} --range {}".format(*setting)

    stops = rows_of(run(f"stops teacher {flags}", **files).stdout)
    assert len(stops) == len(expected) > 0
    for column in ("start", "end", "x", "y"):
        assert [float(row[column]) for row in stops] == pytest.approx(
            [float(row[column]) for row in expected], abs=1.1e-4
        )
    visits = rows_of(run(f"visits teacher --seats seats {flags}").stdout)
    assert {
        start: ";".join(row["student"] for row in rows)
        for start, rows in groupby(visits, lambda row: row["start"])
    } == {row["start"]: row["students"] for row in expected if row["students"]}


def test_a_log_with_no_stop_gives_a_header(run):
    result = run("stops log --unit m", log="time,x,y\n" + standing(0, 9, 1))
    assert (result.exit_code, result.stdout) == (0, "lesson,person,start,end,x,y\n")


def test_text_stays_text_and_numbers_stay_numbers(run):
    result = run("stops log --unit cm", log="lesson,person,time,x,y\n" + standing(-12, -1, -150, "@1,=1+1,"))
    assert result.stdout.splitlines()[1] == "'@1,'=1+1,-12,-1,-1.5000,0.0000"


def test_clock_times_come_out_in_iso_8601(run):
    log = "time,x,y\n" + "".join(f"4/05/2019 8:40:{second},1,1\n" for second in range(10, 21))
    (stop,) = rows_of(run("stops log --unit m --day-first --time-zone Australia/Sydney", log=log).stdout)
    assert (stop["start"], stop["end"]) == ("2019-05-04T08:40:10+10:00", "2019-05-04T08:40:20+10:00")


def test_two_tags_make_one_person(run):
    log = (
        "tag,time,x,y\n" + standing(0, 5, 1, "0x10,") + standing(6, 11, 1, "17,") + standing(0, 30, 5, "18,")
    )
    result = run("stops log --unit m --person 16 --person 17", log=log)
    assert result.stdout.splitlines()[1:] == [",0x10+17,0,11,1.0000,0.0000"]


@pytest.mark.parametrize(("teacher", "flag"), [("Teacher", ""), ("Ms Li", ""), ("T", "--person t")])
def test_other_peoples_tracks_place_the_students(run, teacher, flag):
    log = "person,time,x,y\n" + standing(0, 20, 0, f"{teacher},") + standing(0, 9, 0.2, "BO,")
    result = run(
        f"visits log --seats seats --unit m {flag}", log=log + standing(0, 9, 5, "Ada,"), seats=SEATS
    )
    assert result.stdout == "lesson,start,end,x,y,student\n,0,20,0.0000,0.0000,Bo\n"


def test_a_lessons_own_chart_replaces_the_general_one(run):
    log = "lesson,time,x,y\n" + standing(0, 20, 0, "1,") + standing(0, 20, 0, "2,")
    result = run(
        "visits log --seats seats --unit m", log=log, seats="lesson,student,x,y\n,Ada,0,0\n02,Bo,0,0"
    )
    assert [(row["lesson"], row["student"]) for row in rows_of(result.stdout)] == [("1", "Ada"), ("2", "Bo")]


ONE = "time,x,y\n" + standing(0, 20, 0)
TWO_LESSONS = "lesson,time,x,y\n" + standing(0, 20, 0, "1,") + standing(0, 20, 0, "2,")
TWO_PEOPLE = "person,time,x,y\na,0,0,0\nb,0,1,1"
TUNE = "tune log --seats seats --observations seen --out out --unit m"


@pytest.mark.parametrize(
    ("arguments", "files", "cause"),
    [
        ("stops absent --unit m", {}, "absent cannot be opened"),
        ("stops log --unit m", {"log": ""}, "log is empty"),
        ("stops log --unit m", {"log": "time,y\n1,2"}, "log, row 1: there is no x column"),
        ("stops log", {}, "log does not say what unit.*Use --unit"),
        ("stops log --unit m --scale 2", {}, "not both"),
        ("stops log --scale 0", {}, "scale must be"),
        ("stops log --unit m --radius nan", {}, "radius must be"),
        ("stops log --unit m --time-zone Mars", {}, "not a time zone"),
        ("stops log --unit m --code-page hex", {}, "not a code page"),
        ("stops log --unit m", {"log": "time,x,y\n4/5/2019 8:40:00,1,1"}, "Use --day-first"),
        ("stops log --unit m --person c", {"log": TWO_PEOPLE}, "no positions of “c”. Its people are a, b"),
        ("visits log --seats seats --unit m", {"log": TWO_PEOPLE}, "Choose from a, b. Use --person"),
        (TUNE, {"log": TWO_LESSONS, "seats": "lesson,student,x,y\n1,Ada,0,0"}, "no seats for the lesson “2”"),
        (TUNE, {"log": TWO_LESSONS}, "seen has no lesson column"),
        (TUNE, {"log": TWO_LESSONS, "seen": "lesson,time,students\n3,5,Ada"}, "no lesson in common"),
        (TUNE, {"seen": "time,students\n3600,Ada"}, "one clock"),
        (TUNE, {"seen": "time,students\n5,12"}, "none of the seated students"),
        (TUNE, {"seen": "start,end\n5,12"}, "records no visit"),
        (f"{TUNE} --cut-off 20", {}, "from 0 to 1"),
    ],
)
def test_bad_input_gives_status_2_and_one_message(run, tmp_path, arguments, files, cause):
    result = run(arguments, **{"log": ONE, "seats": SEATS, "seen": "time,students\n5,Ada", **files})
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.fullmatch(f"Error: .*{cause}.*\n", result.stderr)
    assert not (tmp_path / "out").exists()


def default_like(tmp_path):
    """The grid's row for 9 s, 1 m and 0.9 m."""
    grid = rows_of((tmp_path / "out" / "grid.csv").read_text())
    assert len(grid) == 810
    return next(row for row in grid if (row["duration"], row["radius"], row["range"]) == ("9", "1.0", "0.9"))


def test_tune_writes_the_grid_the_folds_and_a_report(run, tmp_path):
    marked_up = "<b>1</b>"
    log = "lesson,time,x,y\n" + "".join(
        standing(0, 20, 0.1, f"{lesson},") + standing(50, 70, 3, f"{lesson},")
        for lesson in (marked_up, "=2", "3")
    )
    seen = f"lesson,time,students\n{marked_up},5,ada\n=2,5,Ada;Cy\n=2,60,Bo\n"
    result = run(TUNE, log=log, seats=SEATS, seen=seen)
    assert (result.exit_code, result.stdout) == (0, "")
    assert "lack of a log: 3." in result.stderr
    assert "so missed: Cy." in result.stderr
    assert default_like(tmp_path) == {
        **{"duration": "9", "radius": "1.0", "range": "0.9", "stops": "4", "hits": "3", "misses": "1"},
        **{"false_alarms_inside": "0", "false_alarms_outside": "1"},
        **{"precision": "0.75", "recall": "0.75", "f1": "0.75"},
    }
    folds = rows_of((tmp_path / "out" / "folds.csv").read_text())
    assert [(row["held_out"], row["hits"]) for row in folds if row["choice"] == "conditional"] == [
        (marked_up, "1"),
        ("'=2", "2"),
    ]
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "found by duration 3" in page
    assert marked_up not in page
    assert '"showSendToCloud": false' in page
    assert not re.search(r"<(script|link)[^>]* (src|href)=", page)


def test_a_tuned_detector_is_used_by_visits(run, tmp_path):
    log = "when,x,y\n" + "".join(
        standing(start, start + 12, 0.1) + standing(start + 30, start + 50, 9) for start in range(0, 900, 60)
    )
    seen = "".join(
        f"helps,,{start + 1000}.5,{start + 1001}.5,Ada\nhand,,1.5,2.5,Bo\n" for start in range(0, 900, 60)
    )
    options, seats = "--column time=when", f"{SEATS}Cy,-0.35,0\n"
    assert "--column" in run(TUNE, log=log, seats=seats, seen=seen).stderr
    assert "--visit-event" in run(f"{TUNE} {options}").stderr
    assert (
        "Recommended: the nearest student only (held-out F1 1.00)"
        in run(f"{TUNE} {options} --visit-event helps --offset -1000").stderr
    )
    visits = f"visits log --seats seats --unit m {options}"
    assert {row["student"] for row in rows_of(run(visits).stdout)} == {"Ada", "Cy"}
    assert [row["student"] for row in rows_of(run(f"{visits} --detector out/detector.json").stdout)] == [
        "Ada"
    ] * 15
    assert "not a detector.json" in run(f"{visits} --detector seats").stderr


def test_tune_says_when_nothing_reaches_the_cut_off(run, tmp_path):
    result = run(
        f"{TUNE} --cut-off 0.5", log=ONE + standing(50, 70, 0), seats=SEATS, seen="time,students\n5,Ada"
    )
    assert "No setting reaches a precision above 0.5" in result.stderr
    assert "No setting reaches a precision above 0.5" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_times_of_day_without_lessons_find_their_lesson(run, tmp_path):
    log = (
        "lesson,time,x,y\n"
        + standing(1700000000, 1700000020, 0, "a,")
        + standing(1700003600, 1700003620, 3, "b,")
    )
    seen = "time,students\n07:13:25,Ada\n08:13:25,Bo"
    assert run(f"{TUNE} --time-zone Asia/Tokyo", log=log, seats=SEATS, seen=seen).exit_code == 0
    assert default_like(tmp_path)["f1"] == "1.0"


@pytest.mark.parametrize(
    ("arguments", "rows", "cause"),
    [
        ("stops log", "0,1,1\n30,1,1\n60,1,1", "30 s apart, and --max-gap is 10 s"),
        ("stops log", standing(0, 4, 1), "No track covers more than 4 s"),
        ("stops log", "".join(f"{second},{second},1\n" for second in range(30)), "Nobody stayed within 1 m"),
        ("visits log --seats seats", standing(0, 20, 9), "nearest student to any stop is 6.00 m away"),
    ],
)
def test_an_empty_result_says_why(run, arguments, rows, cause):
    result = run(f"{arguments} --unit m", log=f"time,x,y\n{rows}", seats=SEATS)
    assert (result.exit_code, rows_of(result.stdout)) == (0, [])
    assert cause in result.stderr


def test_tune_parts_names_at_a_comma_where_both_have_seats(run):
    result = run(TUNE, log="time,x,y\n" + standing(0, 20, 1), seats=SEATS, seen='time,students\n5,"Ada, Bo"')
    assert result.exit_code == 0
    assert "so missed" not in result.stderr
