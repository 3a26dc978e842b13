"""Every reader accounts for each row that it is given: as used, or as left out with a reason."""

import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analytics.errors import InputError
from analytics.readers import ReadOptions, read_observations, read_positions, read_seats
from analytics.readers.boxes import read_labels
from analytics.readers.camera import read_areas, read_enrolment, read_floor_points
from analytics.readers.consents import read_consents
from analytics.readers.oneroster import read_oneroster
from analytics.readers.platform import read_platform_file
from analytics.readers.rosters import read_roster

OPTIONS = ReadOptions(1)


def counted(dropped):
    return sum(each.rows for each in dropped.values())


def positions(path):
    log = read_positions(path, OPTIONS)
    return sum(track.readings.sum() for track in log.tracks.values()), counted(log.dropped)


def observations(path):
    log = read_observations(path, OPTIONS)
    return sum(map(len, log.observations.values())), counted(log.dropped)


def listed_by(reader):
    return lambda path: (len(rows := reader(path, OPTIONS)), counted(rows.dropped))


def records(path):
    file = read_platform_file(Path(path), OPTIONS, name="file")
    return len({entry.row for entry in file.entries}), file.skipped.total()


def boxes(path):
    return len(labels := read_labels(path)), sum(labels.left_out.values())


# A reader, its header, a row that it uses and rows that it leaves out. Each row is given a number and a note.
TABLES = {
    "positions": (positions, "time,x,y,note", "{n},4,4,{note}", [",4,4,{note}", "{n},,4,", "{n},0,0,"]),
    "observations": (observations, "time,students,note", "{n},Kit,{note}", [",Kit,{note}"]),
    "BORIS": (
        observations,
        "Time,Subject,Behavior,Status,Comment",
        "{n},Kit,v,POINT,{note}",
        ["{n},Lee,v,STOP,"],
    ),
    "Datavyu": (observations, "frame,v.onset,v.offset,v.who,v.note", "{n},{n},0,Kit,{note}", ["{n},,,,"]),
    "ELAN": (observations, "Begin Time - msec,End Time - msec,v", "{n},900,Kit {note}", ["{n},900,"]),
    "seats": (listed_by(read_seats), "object,x,y,note", "seat{n},{n},1,{note}", ["door,1,1,{note}"]),
    "roster": (listed_by(read_roster), "name,note", "Kit {n},{note}", ["Points,{note}", "-,{n}"]),
    "consent": (listed_by(read_consents), "name,research,note", "Kit {n},no,{note}", [",,{n}"]),
    "boxes": (boxes, "frame,person,left,top,width,height,conf", "{n},1,0,0,9,9,1", ["{n},2,0,0,9,9,0"]),
    "Canvas": (
        records,
        "Student,ID,Section,Sums (4)",
        "Kit,{n},8A {note},3",
        [",,,Muted", "Test Student,9,8A,1"],
    ),
    "Moodle grades": (records, "Name,Quiz: A (Real),Quiz: A (Feedback)", "Kit {n},3,{note}", [",3,"]),
    "register": (records, "Name,2026-03-02,note", "Kit {n},P,{note}", ["Lee {n},Q,{note}", ",P,"]),
    "Moodle log": (
        records,
        "Time,User full name,Component,Event name,Description",
        "2026-03-02 09:{n},Kit,Quiz,Quiz attempt started,{note}",
        [",Kit,Quiz,Viewed,{note}", "2026-03-02 09:{n},-,Quiz,Viewed,"],
    ),
    "DataShop": (records, "Anon Student Id,Time,Input", "S,2026-03-02 09:{n}:00,{note}", ["S,.,{note}"]),
    "plain records": (records, "name,date,activity,item", "Kit,2026-03-02,test,{note}", ["Kit,,test,{note}"]),
}
quick = settings(
    max_examples=25, derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.mark.parametrize("kind", TABLES)
@quick
@given(data=st.data(), delimiter=st.sampled_from(",;\t"), has_title=st.booleans(), has_totals=st.booleans())
def test_each_row_of_a_table_is_used_or_counted(write, kind, data, delimiter, has_title, has_totals):
    read, header, used, unused = TABLES[kind]
    forms = [used, *data.draw(st.lists(st.sampled_from([used, used, *unused, header, ""]), max_size=12))]
    notes = st.sampled_from(["", "fine", '"5', '5"', '"Sums" next'])
    rows = [form.format(n=n, note=data.draw(notes)) for n, form in enumerate(forms, 10)]
    lines = [*["Room 4"] * has_title, header, *rows, *["Total"] * has_totals]
    expected = forms.count(used), len(list(filter(None, lines))) - 1 - forms.count(used)
    assert read(write("\n".join(lines).replace(",", delimiter))) == expected


@quick
@given(st.lists(st.booleans(), max_size=10), st.booleans())
def test_each_message_or_statement_is_used_or_counted(write, are_sound, is_pozyx):
    def message(at, is_sound):
        if is_pozyx:
            return {
                "tagId": 1,
                "timestamp": at,
                "success": is_sound,
                "data": {"coordinates": {"x": 5, "y": 7}},
            }
        verb = "answered" if is_sound or at % 2 else "voided"
        return {
            "actor": {"name": "Kit" * is_sound},
            "verb": {"id": verb},
            "timestamp": "2026-03-02T09:00:00Z",
        }

    path = write("\n".join(json.dumps(message(*each)) for each in enumerate([True, *are_sound])))
    assert (positions if is_pozyx else records)(path) == (1 + sum(are_sound), are_sound.count(False))


def eaf(are_sound):
    annotations = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{at}" TIME_SLOT_REF1="{"t" * is_sound}" '
        'TIME_SLOT_REF2="t"><ANNOTATION_VALUE>Kit</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>'
        for at, is_sound in enumerate(are_sound)
    )
    slot = '<TIME_SLOT TIME_SLOT_ID="t" TIME_VALUE="5"/>'
    return f'<ANNOTATION_DOCUMENT>{slot}<TIER TIER_ID="v">{annotations}</TIER></ANNOTATION_DOCUMENT>'


def cvat(are_sound):
    shapes = "".join(
        f'<box frame="{at}" xtl="0" ytl="0" xbr="9" ybr="9"/>' if is_sound else f'<polygon frame="{at}"/>'
        for at, is_sound in enumerate(are_sound)
    )
    return f'<annotations><track id="1" label="person">{shapes}</track></annotations>'


def lines_of(used, unused):
    return lambda are_sound: "\n".join(
        (used if each else unused).format(n=n) for n, each in enumerate(are_sound, 1)
    )


# A reader, and how to write a file with no header from a list of whether each item is sound.
WITHOUT_HEADERS = {
    "eaf": (observations, eaf),
    "CVAT": (boxes, cvat),
    "ELAN": (observations, lines_of("v\t\t{n}.5\t90.5\tKit", "v")),
    "MOT": (boxes, lines_of("{n},1,0,0,9,9,1,1,1", "{n},2,0,0,9,9,0,1,1")),
}


@pytest.mark.parametrize("kind", WITHOUT_HEADERS)
@quick
@given(st.lists(st.booleans(), max_size=10))
def test_each_item_of_a_file_without_a_header_is_used_or_counted(write, kind, are_sound):
    read, content = WITHOUT_HEADERS[kind]
    assert read(write(content([True, *are_sound]))) == (1 + sum(are_sound), are_sound.count(False))


@quick
@given(st.lists(st.booleans(), max_size=10))
def test_each_oneroster_user_is_used_or_counted(tmp_path, are_enrolled):
    enrolled = lines_of("c,u{n},student", "")([True, *are_enrolled])
    users = lines_of("u{n},Kit,Ray", "u{n},Lee,Ray")([True, *are_enrolled])
    with zipfile.ZipFile(tmp_path / "export", "w") as archive:
        archive.writestr("users.csv", f"sourcedId,givenName,familyName\n{users}")
        archive.writestr("classes.csv", "sourcedId,title\nc,8A")
        archive.writestr("enrollments.csv", f"classSourcedId,userSourcedId,role\n{enrolled}")
    roster = read_oneroster(tmp_path / "export", OPTIONS, name="export")
    assert (len(roster), counted(roster.dropped)) == (1 + sum(are_enrolled), are_enrolled.count(False))


@pytest.mark.parametrize(
    ("rows_of", "header", "used", "unused"),
    [
        (read_enrolment, "person,time,left,top,width,height", "Kit,{n},0,0,9,9", ",{n},0,0,9,9"),
        (lambda path: read_floor_points(path)[0], "image_x,image_y,x,y", "{n},1,{n},1", "{n},1,,1"),
        (lambda path: read_areas(path)[0], "left,top,width,height", "{n},0,9,9", "{n},0,0,9"),
        (
            lambda path: read_observations(path, OPTIONS).observations[""],
            "#4\nv (MATRIX,true,)-who|NOMINAL",
            "00:00:01:000,00:00:02:000,(Kit {n})",
            "00:00:01:000,00:00:02:000,Kit",
        ),
    ],
)
@quick
@given(st.lists(st.booleans(), max_size=6))
def test_a_strict_reader_uses_every_row_or_names_one(write, rows_of, header, used, unused, are_sound):
    path = write(f"{header}\n{lines_of(used, unused)([True] * 4 + are_sound)}")
    if all(are_sound):
        assert len(rows_of(path)) == 4 + len(are_sound)
    else:
        first = len(header.splitlines()) + 5 + are_sound.index(False)
        with pytest.raises(InputError, match=f"(row|line) {first}:"):
            rows_of(path)


@pytest.mark.parametrize("kind", TABLES)
def test_a_file_that_gives_nothing_says_why(write, kind):
    read, header, _used, unused = TABLES[kind]
    path = write(f"{header}\n{unused[0].format(n=10, note='x')}")
    if read is records:  # the preview gives the reasons
        assert read(path) == (0, 1)
    else:
        with pytest.raises(InputError, match=r"1 row with \w|has no seat"):
            read(path)
