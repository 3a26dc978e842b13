import json
import pickle

import pytest

from analytics.errors import InputError, MissingAnswer
from analytics.readers import (
    EnrolmentBox,
    ReadOptions,
    Seat,
    label_key,
    read_enrolment,
    read_floor_points,
    read_observations,
    read_positions,
    read_seats,
)
from analytics.scoring import Observation

NO_ANSWERS, METRES = ReadOptions(), ReadOptions(metres_per_unit=1)
VIDEO_HEADER = "time,tracklet,person,confidence,left,top,width,height,x,y,posture\n"


def points(log):
    return {key: track.xy.round(6).tolist() for key, track in log.tracks.items()}


def message(tag, time, x=1000, y=2000, z=500):
    return {
        "tagId": tag,
        "timestamp": time,
        "success": True,
        "data": {"coordinates": {"x": x, "y": y, "z": z}},
    }


MESSAGES = [
    message(26419, 1600000000.1),
    message("26419", 1600000000.6, x=3000),
    message("0x6733", 1600000001, z=0),
    message(26419, 1600000002, 0, 0, 0),
    {"tagId": "7", "timestamp": 1600000003, "success": False, "data": None},
]


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(json.dumps, MESSAGES)),
        "\r\n".join(json.dumps([each]) for each in MESSAGES),
        json.dumps(MESSAGES, indent=2),
        "\n".join(map(json.dumps, MESSAGES))[:-20],
    ],
    ids=["bare", "a list a line", "one list", "cut off"],
)
def test_pozyx_messages(write, text):
    log = read_positions(write(text), METRES)
    assert points(log) == {("", "26419"): [[2, 2], [1, 2]]}
    assert {reason: each.rows for reason, each in log.dropped.items()} == {"a failed reading": 2}
    assert log.is_absolute


def test_broken_json_names_its_line(write):
    line = json.dumps(MESSAGES[0])
    with pytest.raises(InputError, match="line 2: this is not valid JSON"):
        read_positions(write(f"{line}\n{line[:20]}\n{line}\n"), NO_ANSWERS)
    with pytest.raises(InputError, match="line 1: this is not valid JSON"):
        read_positions(write(f"[{line},{line[:20]},{line}]"), NO_ANSWERS)


@pytest.mark.parametrize(
    ("content", "unit", "expected"),
    [
        ("X,Y,timestamp,period,day\n8000.0,500.0,0.0,2.0,1.0", None, {("day 1 period 2", ""): [[8, 0.5]]}),
        ("X,Y,timestamp,period,day\n8000,500,0,2,1", 1, {("day 1 period 2", ""): [[8, 0.5]]}),
        (
            "X,chosen_X,chosen_Y,time_stamp,periodID,dayID\n1,800,50,0,2,1",
            None,
            {("day 1 period 2", ""): [[0.8, 0.05]]},
        ),
        ("id;x;y;z;time\n0x6733;1995;946;0;0", 0.01, {("", "0x6733"): [[1.995, 0.946]]}),
        ("id,x,y,z,time\n5,200,100,0,0", 0.01, {("", "5"): [[2, 1]]}),
        ("timestamp,session,tracker,x,y\n4/05/2019 8:40:00,1,T,200,100", 0.01, {("1", "T"): [[2, 1]]}),
        ("time,x [ft],y [ft]\n0,10,0", 1, {("", ""): [[3.048, 0]]}),
        ("time,x,y\n0,0,0", 1, {("", ""): [[0, 0]]}),
        ("time,x,y,z\n0,0,0,\n1,0,0,0\n2,0,0,1", 1, {("", ""): [[0, 0], [0, 0]]}),
        (VIDEO_HEADER + "0,1,Ada,1,0,0,9,9,-1.5,2,\n0,2,,0,0,0,9,9,3,3,", None, {("", "Ada"): [[-1.5, 2]]}),
        (VIDEO_HEADER + "0,2,,0,0,0,9,9,3,3,", None, {}),
        (VIDEO_HEADER, None, {}),
    ],
)
def test_position_formats(write, content, unit, expected):
    assert points(read_positions(write(content), ReadOptions(unit))) == expected


def test_moodoo_has_the_day_first(write):
    log = read_positions(write("timestamp,session,tracker,x,y\n4/05/2019 8:40:00,1,T,2,1"), METRES)
    assert log.clock.format(log.tracks["1", "T"].times[0]) == "2019-05-04T08:40:00"


@pytest.mark.parametrize("content", ["time,x,y\n0,1,2", "id,x,y,z,time\n5,2.5,1.5,1,0"])
def test_an_unknown_unit_is_asked_for(write, content):
    with pytest.raises(MissingAnswer, match="what unit") as caught:
        read_positions(write(content), NO_ANSWERS)
    assert pickle.loads(pickle.dumps(caught.value)).question == "unit"
    assert "--" not in str(caught.value)


def test_spellings_of_one_label():
    for spellings in (["O'Neil B", " o’neil  b."], ["7", "07", "7.0", "７", "0x7"]):
        assert len(set(map(label_key, spellings))) == 1
    assert len(set(map(label_key, ["1.1", "1.10", "11", "0", ""]))) == 5


def test_an_id_that_counts_rows_is_no_person(write):
    rows = "".join(f"{row + 1},{row},1,1\n" for row in range(20))
    assert list(read_positions(write(f"id,time,x,y\n{rows}"), METRES).tracks) == [("", "")]


def test_several_people_under_an_unknown_heading_are_not_averaged(write):
    rows = "".join(f"a,{second},1,1\nb,{second},6,6\n" for second in range(30))
    with pytest.raises(InputError, match=r"several people.*wearer"):
        read_positions(write(f"wearer,time,x,y\n{rows}"), METRES)


def test_shous_seats_and_observations(write):
    seats = read_seats(write("object,X,Y\ndoor,,\nseat12,2000,4000\nteacher_seat,1,1"), NO_ANSWERS)
    assert seats == [Seat("", "12", 2, 4)]
    log = write(
        "periodID,dayID,timestamp,event,actor,subject\n"
        "2,1,60,Talking to class: ON-task,teacher,class\n"
        "2,1,23,Talking to small group: OFF-task,teacher,12;13\n"
        "2,1,70,Raising hand,12,12\n"
        "2,1,,Talking to student: ON-task,teacher,4\n"
    )
    read = read_observations(log, NO_ANSWERS)
    assert read.observations == {
        "day 1 period 2": [
            Observation(23, 23, ("12", "13"), "Talking to small group: OFF-task"),
            Observation(60, 60, (), "Talking to class: ON-task"),
            Observation(70, 70, (), "Raising hand"),
        ]
    }
    assert read.dropped == {"no time": (1, [5])}


@pytest.mark.parametrize(
    ("cell", "students"),
    [
        ("12; 13;", ("12", "13")),
        ("12, 13", ("12", "13")),
        ("12.0;12", ("12",)),
        ("Okafor, Ada;Nan", ("Okafor, Ada", "Nan")),
        ("n/a", ()),
    ],
)
def test_lists_of_students(write, cell, students):
    log = read_observations(write(f'time,students\n5,"{cell}"'), NO_ANSWERS)
    assert log.observations == {"": [Observation(5, 5, students)]}


def test_codes_without_a_column_take_the_files_name(write):
    log = read_observations(write("start,end\n1.5,7"), NO_ANSWERS, name="whiteboard.csv")
    assert log.observations == {"": [Observation(1.5, 7, (), "whiteboard")]}


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (
            read_seats,
            "student,x,y\nAda,1,1\nada,2,2",
            "row 3: student is “ada”, who already has another seat",
        ),
        (read_seats, "student,x,y\nAda,,1", "row 2: x is empty"),
        (read_seats, "student,x,y\n,1,1", "row 2: student is empty"),
        (read_seats, "object,x,y\ndoor,1,1", "has no seat"),
        (read_observations, "time,who\n1,Ada", "no students column"),
        (read_observations, "start,end\n9,3", "row 2: end is “3”, before the start"),
    ],
)
def test_faults_in_seats_and_observations(write, reader, content, cause):
    with pytest.raises(InputError, match=cause):
        reader(write(content), METRES)


def test_seats_take_the_unit_of_the_positions_only_if_it_fits(write):
    assert read_seats(write("student,x,y\na,1000,0\nb,2000,0"), NO_ANSWERS, likely_unit=0.001)[1].x == 2
    for rows, unit in (("a,100,0\nb,200,0", 0.001), ("a,1,0\nb,2,0", 0.001), ("a,1000,0\nb,2000,0", 1)):
        with pytest.raises(MissingAnswer, match="what unit"):
            read_seats(write(f"student,x,y\n{rows}"), NO_ANSWERS, likely_unit=unit)


def test_enrolment_boxes(write):
    header = "Person;Time;Left;Top;Width;Height\n"
    assert read_enrolment(write(header + "Zoë;0:01:05;-2;3;38,5;84")) == [
        EnrolmentBox("Zoë", 65, -2, 3, 38.5, 84)
    ]
    for row, cause in (
        ("A;1;2;3;0;4", "Width is “0”"),
        ("A;-1;2;3;4;4", "video's start"),
        (";1;2;3;4;4", "empty"),
    ):
        with pytest.raises(InputError, match=f"row 2.*{cause}"):
            read_enrolment(write(header + row))


def test_floor_points(write):
    table = "image_x,image_y,x,y\n0,0,-1,0\n90,0,4,0\n90,60,4,3.5\n"
    image, floor, _times = read_floor_points(write(table + "0,60,0,3"))
    assert (image[2].tolist(), floor[2].tolist(), floor.shape) == ([90, 60], [4, 3.5], (4, 2))
    with pytest.raises(InputError, match="four points or more"):
        read_floor_points(write(table))


def test_every_public_lesson_is_read(shared_data):
    paths = [path for path in (shared_data / "lessons").glob("*/*.csv") if path.stem != "conversation"]
    assert paths
    for path in paths:
        header, *rows = path.read_text(encoding="utf-8-sig").lower().strip().splitlines()
        if header.startswith("time"):
            assert read_positions(path, METRES).tracks["", ""].readings.sum() == len(rows), path
        elif header.startswith("student"):
            assert len(read_seats(path, METRES)) == len(rows), path
        else:
            assert len(read_observations(path, METRES).observations[""]) == len(rows), path


@pytest.mark.parametrize(
    ("name", "tags", "readings", "failed"),
    [("130.json", 6, 1736, 664), ("210.json", 6, 4240, 1112), ("raw_uwbtags.csv", 1, 827, 0)],
)
def test_every_public_pozyx_log_is_read(shared_data, name, tags, readings, failed):
    log = read_positions(shared_data / "pozyx" / name, NO_ANSWERS)
    assert len(log.tracks) == tags
    assert sum(track.readings.sum() for track in log.tracks.values()) == readings
    assert sum(each.rows for each in log.dropped.values()) == failed
    assert log.is_absolute
    assert log.metres_per_unit == 0.001
