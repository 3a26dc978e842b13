"""Logs as other programs and people really write them: quotes, clocks, units, lost readings and names."""

import csv
import datetime
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ReadOptions, pozyx, read_observations, read_positions, tables
from analytics.readers.delimited import split_rows
from analytics.readers.platform.moments import read_moments
from analytics.scoring import Observation
from analytics.writers import observations_csv

METRES = ReadOptions(1)
HERE, THERE = (1, 4), (7, 2)


def log_of(rows, header="time,x,y"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def standing(place, times):
    return [(time, *place) for time in times]


def split(text, delimiter=","):
    return [row for _number, row in split_rows(io.StringIO(text, newline=""), delimiter)]


def visits(path, **answers):
    lessons = read_observations(path, ReadOptions(**answers)).observations
    return {
        key: [(row.start, *row.students) for row in rows if row.students] for key, rows in lessons.items()
    }


NOTES = ['"5', '5"', '"', '"Sums" next', 'a "b" c', '"said "no" twice"', "", "fine"]


@given(st.sampled_from(",;\t"), st.lists(st.tuples(*[st.sampled_from(NOTES)] * 2), min_size=1, max_size=6))
def test_stray_quotation_marks_lose_no_row_and_move_no_cell(delimiter, notes):
    if delimiter != "\t":  # within one row, a pair of marks round a comma is sound CSV
        notes = [(one, "") if at % 2 else ("", other) for at, (one, other) in enumerate(notes)]
    rows = [["n", "a", "who", "b"], *([str(at), a, f"S{at}", b] for at, (a, b) in enumerate(notes))]
    read = split("\n".join(map(delimiter.join, rows)), delimiter)
    assert [row[::2] for row in read] == [row[::2] for row in rows]


@given(
    st.sampled_from(",;\t|"),
    st.lists(
        st.lists(st.sampled_from([*NOTES, "1 High St\nFlat 2, Ely, UK", "a, b"]), min_size=3, max_size=3)
    ),
)
def test_sound_csv_is_read_as_it_was_written(delimiter, rows):
    rows, text = [["a", "b", "c"], *rows], io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    assert split(text.getvalue(), delimiter) == rows


def test_rows_that_lack_their_last_tabs_are_not_joined():
    rows = [list("abcdef"), ["1", "", "", '"5'], ["2", "", "", '5"', "e", "f"]]
    assert split("\n".join(map("\t".join, rows)), "\t") == rows


@pytest.mark.parametrize("note", ['"read "one", "two" aloud"', '"the dog, then'])
def test_a_comma_in_a_badly_quoted_note_is_text(write, note):
    export = f"v.onset,v.offset,v.note,v.student\n1000,2000,{note},Ina\n3000,4000,,Jo\n"
    assert visits(write(export)) == {"": [(1, "Ina"), (3, "Jo")]}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (range(40), range(40)),
        (range(900), range(5)),
        (range(0, 40, 2), range(1, 40, 2)),
        (range(100, 140), range(130, 170)),
        (range(40, 0, -1), range(40, 0, -1)),
    ],
)
def test_a_clock_that_steps_back_is_named(write, before, after):
    with pytest.raises(
        MissingAnswer, match=f"row {len(before) + 2}: time is “{after[0]}”, where time steps back"
    ):
        read_positions(write(log_of(standing(HERE, before) + standing(THERE, after))), METRES)


@pytest.mark.parametrize(
    "disorder",
    [
        lambda rows: rows[::-1],
        lambda rows: rows + rows,
        lambda rows: rows[300:] + rows[:300],
        lambda rows: rows[:100] + rows[200:400] + rows[100:200] + rows[400:],
        lambda rows: random.Random(1).sample(rows, len(rows)),
        lambda rows: sorted(rows, key=lambda row: row[1]),
    ],
)
def test_rows_out_of_order_are_no_step_of_the_clock(write, disorder):
    noise = random.Random(0)
    rows = [(at / 10, noise.gauss(at / 100, 0.5), noise.gauss(3, 0.5)) for at in range(600)]
    tidy, untidy = (
        read_positions(write(log_of(each)), METRES).tracks["", ""] for each in (rows, disorder(rows))
    )
    assert untidy.xy == pytest.approx(tidy.xy)


def test_the_zone_answers_a_half_hour_that_happened_twice(write):
    times = [f"2024-04-07 01:45:{second:02}" for second in range(15)]
    path = write(log_of(standing(HERE, times) + standing(THERE, times)))
    with pytest.raises(MissingAnswer, match="row 17") as asked:
        read_positions(path, METRES)
    assert asked.value.question == "time_zone"
    track = read_positions(path, ReadOptions(1, "Australia/Lord_Howe")).tracks["", ""]
    assert track.times[15] - track.times[0] == 1800


def test_a_twelve_hour_clock_passes_noon(write):
    assert visits(write("time,students\n12:59:00,1\n1:01:00,2")) == {"": [(46740, "1"), (46860, "2")]}


@pytest.mark.parametrize(
    ("heading", "per_second"),
    [
        ("timestamp_ns", 10**9),
        ("Time [µs]", 10**6),
        ("time in ms", 1000),
        ("timestampMs", 1000),
        ("uptime (ms since boot)", 1000),
        ("millis", 1000),
        ("elapsed (hours)", 1 / 3600),
        ("Time (min)", 1 / 60),
    ],
)
def test_a_heading_gives_the_unit_of_time(write, heading, per_second):
    rows = standing(HERE, [second * per_second for second in range(400_000, 400_020)])
    track = read_positions(write(log_of(rows, f"{heading},x,y")), METRES).tracks["", ""]
    assert track.times.tolist() == list(range(400_000, 400_020))


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (range(0, 30_000, 20), "ms"),
        (range(0, 30_000, 100), "ms"),
        (range(4 * 10**12, 403 * 10**10, 10**9), "ns"),
    ],
)
def test_numbers_too_far_apart_for_seconds_are_asked_about(write, times, unit):
    path = write(log_of(standing(HERE, times)))
    with pytest.raises(MissingAnswer, match="what unit of time"):
        read_positions(path, METRES)
    assert len(read_positions(path, ReadOptions(1, columns={"time": f"time ({unit})"})).tracks["", ""]) == 30


def test_a_day_of_sparse_unix_timestamps_is_not_asked_about(write):
    rows = standing(HERE, range(1_700_000_000, 1_700_030_000, 10))
    assert len(read_positions(write(log_of(rows)), METRES).tracks["", ""]) == 3000


def test_an_observers_milliseconds_are_asked_about_and_hold_for_the_end(write):
    path = write("start,end,students\n5000,9000,1\n65000,70000,2")
    with pytest.raises(MissingAnswer, match="what unit of time"):
        visits(path)
    log = read_observations(path, ReadOptions(columns={"time": "start (ms)"}))
    assert [(row.start, row.end) for row in log.observations[""]] == [(5, 9), (65, 70)]


@pytest.mark.parametrize(
    ("text", "zone"),
    [
        ("Tue Jun 02 2026 10:00:00 GMT-0500 (Central Daylight Time)", "UTC"),
        ("2026-06-02 17:00:00 +0200 CEST", "UTC"),
        ("2026-06-02T17:00:00+02:00[Europe/Oslo]", "UTC"),
        ("2026-06-02 17:00:00 Europe/Oslo", "Asia/Tokyo"),
        ("2026/06/02 10:00:00 AM CDT", "America/Chicago"),
        ("2026-06-02 16:00:00 IST", "Europe/Dublin"),
        ("2026-06-02 8:30:00 pm IST", "Asia/Kolkata"),
        ("Tue Jun 02 10:00:00 CDT 2026", "America/Chicago"),
    ],
)
def test_zone_names_in_logs_and_platform_records(write, text, zone):
    moment = datetime.datetime(2026, 6, 2, 15, tzinfo=datetime.UTC).timestamp()
    assert visits(write(f"time,students\n{text},1"), time_zone=zone) == {"": [(moment, "1")]}
    assert read_moments([text], ReadOptions(time_zone=zone), str)[0].time == moment


@pytest.mark.parametrize(
    "log", ["time (UTC),students\n{},1", "time_utc,students\n{},1", "time,students,time zone\n{},1,Etc/UTC"]
)
def test_a_zone_in_the_heading_or_a_column_outranks_the_given_one(write, log):
    assert visits(write(log.format("1970-01-02 00:00:05")), time_zone="Asia/Tokyo") == {"": [(86405, "1")]}


def test_a_zone_name_that_the_given_zone_does_not_use_is_asked_about():
    with pytest.raises(MissingAnswer, match="Europe/Oslo is not called CDT"):
        read_moments(["2026-06-02 10:00 CDT"], ReadOptions(time_zone="Europe/Oslo"), str)


@pytest.mark.parametrize(
    ("places", "failed"),
    [
        ([HERE, (0, 0), (0, 0), THERE], 2),
        ([(0, 0), (0, 0), HERE], 2),
        ([HERE, (9999, 9999), (-999, -999)], 2),
        ([(0, 0), (0, 0)], 0),
        ([HERE, (1.5, 0), (0, 0), (0, 0), THERE], 0),
        ([(0, 0), (0, 1), HERE, (0, 0), HERE], 1),
        ([HERE, (0, 5), (5, 5)], 0),
    ],
)
def test_the_origin_is_a_lost_reading_unless_they_walk_there(write, places, failed):
    rows = [row for at, place in enumerate(places) for row in (("a", at, *place), ("b", at, 0.5, 0.5))]
    log = read_positions(write(log_of(rows, "person,time,x,y")), METRES)
    assert len(log.tracks["", "a"]) == len(places) - failed
    assert log.dropped.get("a failed reading", [0])[0] == failed


@pytest.mark.parametrize(
    ("export", "answers"),
    [
        ("File,v.onset,v.offset,v.who\nC:\\a\\wed.opf,1000,2000,Ina\nC:\\a\\thu.opf,1000,2000,Ina", {}),
        ("v.onset,v.offset,v.who,session\n1000,2000,Ina,wed\n1000,2000,Ina,wed\n1000,2000,Ina,thu", {}),
        ("v.onset,v.offset,v.who,when\n1000,2000,Ina,wed\n1000,2000,Ina,thu", {"lesson": "when"}),
        ("Begin Time - msec,End Time - msec,v,Lesson\n1000,2000,Ina,wed\n1000,2000,Ina,thu", {}),
        ("v\t\t1.0\t2.0\tIna\twed.eaf\t/a/wed.eaf\nv\t\t1.0\t2.0\tIna\tthu.eaf\t/a/thu.eaf", {}),
        (
            "Lesson,Students,Start,Subject,Behavior,Start (s),Stop (s)\nwed,9,x,Ina,v,1,2\nthu,9,x,Ina,v,1,2",
            {},
        ),
    ],
)
def test_a_coding_programs_export_keeps_its_lessons(write, export, answers):
    assert visits(write(export), columns=answers) == {"wed": [(1, "Ina")], "thu": [(1, "Ina")]}


def test_files_of_one_name_in_two_folders_are_two_lessons(write):
    rows = "".join(f"1000\t2000\tIna\tv.eaf\t/{day}/v.eaf\n" for day in ("wed", "thu"))
    export = f"Begin Time - msec\tEnd Time - msec\tv\tFile\tFile Path\n{rows}"
    assert list(visits(write(export))) == ["/wed/v.eaf", "/thu/v.eaf"]


def test_an_eaf_counts_from_its_videos_origin(write):
    eaf = """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MIME_TYPE="audio/x-wav" TIME_ORIGIN="9"/>
    <MEDIA_DESCRIPTOR MIME_TYPE="video/mp4" TIME_ORIGIN="12500"/></HEADER>
    <TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="1000"/><TIER TIER_ID="v"><ANNOTATION>
    <ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a" TIME_SLOT_REF2="a">
    <ANNOTATION_VALUE>Ina</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>
    </TIER></ANNOTATION_DOCUMENT>"""
    assert visits(write(eaf)) == {"": [(13.5, "Ina")]}


def test_boris_asks_which_set_of_modifiers_names_the_students(write):
    rows = 'Time,Subject,Behavior,Modifiers,Status\n1,T,v,"warm|Ina,Jo",START\n4,T,v,"warm|Ina,Jo",STOP\n'
    with pytest.raises(MissingAnswer, match="Modifier #1 or Modifier #2"):
        visits(write(rows))
    assert visits(write(rows), columns={"students": "Modifier #2"}) == {"": [(1, "Ina", "Jo")]}
    assert visits(write(rows.replace("warm", "None"))) == {"": [(1, "Ina", "Jo")]}


@pytest.mark.parametrize(
    ("cell", "students"),
    [
        *(
            (cell, ["Ina", "Jo"])
            for cell in ("Ina, Jo", "Ina,Jo", "Ina and Jo", "Ina/Jo", "Ina Jo", "['Ina', 'Jo']")
        ),
        ("Ina, Jo, and Zed", ["Ina", "Jo", "Zed"]),
        ("Ina, Zed", ["Ina", "Zed"]),
        ("Ina, Jo; Kit Moss", ["Ina", "Jo", "Kit Moss"]),
        ("Moss, Kit", ["Moss, Kit"]),
        ("Unknown, Ina", ["Unknown, Ina"]),
        ("Moss, Kit, Reed, Lee", ["Moss, Kit", "Reed, Lee"]),
        ("Max Vale, Jr., Ina", ["Max Vale, Jr.", "Ina"]),
        ("[3, 4]", ["3", "4"]),
    ],
)
def test_names_in_one_cell_go_by_who_is_in_the_lesson(write, cell, students):
    known = {"Ina", "Jo", "Kit Moss", "Reed, Lee", "Max Vale, Jr."}.__contains__
    assert visits(write(f'time,students\n5,"{cell}"'), is_student=known) == {"": [(5, *students)]}
    stored = observations_csv([Observation(5, 5, tuple(students))])
    assert visits(write(stored), is_student=known) == {"": [(5, *students)]}


def test_a_name_that_stands_alone_in_another_row_is_a_students(write):
    assert visits(write('time,students\n1,"Ina, Jo"\n2,Ina'))[""][0] == (1, "Ina", "Jo")


def test_a_log_too_long_for_memory_is_read_in_pieces(write, monkeypatch):
    monkeypatch.setattr(tables, "_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(pozyx, "_LONGEST_MESSAGE", 200)
    lines = [
        json.dumps({"tagId": 1, "timestamp": at, "data": {"coordinates": {"x": at, "y": 9}}})
        for at in range(900)
    ]
    track = read_positions(write("\n".join(lines)), METRES).tracks["", "1"]
    assert (track.xy[:, 0] * 1000).round().tolist() == list(range(900))
    with pytest.raises(InputError, match="line 801"):
        read_positions(write("\n".join([*lines[:800], "{oops", *lines[800:]])), METRES)


def test_the_encoding_is_found_far_down_a_long_file(write):
    rows = f"0,1,1,a,{'n' * 100_000}\n" * 25
    for encoding in ("utf-8", "cp1252", "utf-16"):
        path = write(f"time,x,y,person,note\n{rows}1,1,1,Zoë".encode(encoding))
        assert list(read_positions(path, METRES).tracks) == [("", "a"), ("", "Zoë")]
