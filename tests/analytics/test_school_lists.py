"""Rosters' names, ids, sections and statuses, and what platforms' exports leave unsaid."""

import json
import zipfile

import pytest

from analytics.errors import InputError
from analytics.readers import ReadOptions
from analytics.readers.oneroster import read_oneroster
from analytics.readers.platform import read_platform_file, values
from analytics.readers.pupils import name_key
from analytics.readers.rosters import read_roster

NO_ANSWERS = ReadOptions()


@pytest.fixture
def roster(write):
    return lambda text: read_roster(write(text), NO_ANSWERS)


@pytest.fixture
def records(write):
    return lambda text: read_platform_file(write(text), NO_ANSWERS, name="file")


@pytest.mark.parametrize(
    "text",
    [
        "Surname,Name\nMoss,Kit",
        "Name,First name\nMoss,Kit",
        "Name,Surname\nKit Moss,Moss",
        "Name,First name\nKit Moss,Kit",
        "Legal Forename,Legal Surname\nKit,Moss",
        "Preferred name,Last name\nKit,Moss",
        "Student's first name,Student's last name\nKit,Moss",
        "Name,Preferred first name\nKit Moss,Chris",
        "Preferred first name,First name,Last name\nChris,Kit,Moss",
    ],
)
def test_both_halves_of_a_name_are_found(roster, text):
    assert roster(text)[0][0].name == "Kit Moss"


def test_a_last_row_is_a_pupil_called_sum_and_may_be_in_two_classes(roster):
    rows = roster("Surname,Name,id,class\nMoss,Kit,1,8A\nSum,Wai,2,8A; Choir")
    assert [(each.name, each.class_name) for each, _ in rows[1:]] == [("Wai Sum", "8A"), ("Wai Sum", "Choir")]
    with pytest.raises(InputError, match="several classes needs a student number"):
        roster("name,class\nKit,8A; Choir")


def test_half_a_name_is_not_taken_for_all_of_it(roster):
    with pytest.raises(InputError, match=r"no first name column.*Calling name"):
        roster("Calling name,Surname\nKit,Moss")
    assert roster("First name,Parent name\nKit,Pat Moss")[0][0].name == "Kit"
    with pytest.raises(InputError, match=r"row 3.*cut off"):
        roster('name,id\n"Moss, Kit",1\n"Reed, L')


@pytest.mark.parametrize("written", ["Vale, Max, III", "Vale, III, Max", "Max Vale, III"])
def test_a_suffix_stays_last(roster, written):
    assert roster(f'Student,ID,Section\n"{written}",1,8A')[0][0].name == "Max Vale, III"
    assert name_key(written) == name_key("Max Vale III")


@pytest.mark.parametrize(
    ("cell", "number"), [("'0071", "71"), ('="0071"', "71"), ("'S71", "s71"), ('=""', None)]
)
def test_an_id_loses_what_kept_it_as_text(roster, cell, number):
    [(pupil, _membership)] = roster(f"name,student number\n'Ana,{cell}")
    assert (pupil.name, pupil.identifiers.get("number")) == ("'Ana", number)


@pytest.mark.parametrize(
    ("cell", "sections"),
    [
        ("8A and Reading", ["8A", "Reading"]),
        ("8B and 8C", ["8B", "8C"]),
        ("Red, Green, and Blue", ["Red", "Green", "Blue"]),
        ("Art and Design and Reading", ["Art and Design", "Reading"]),
        ("Food and Health", ["Food and Health"]),
    ],
)
def test_canvas_joins_a_students_sections(roster, cell, sections):
    rows = roster(f'Student,ID,Section\nA,1,8A\nB,2,Art and Design\nC,3,"{cell}"')
    assert [pupil.class_name for pupil, _membership in rows] == ["8A", "Art and Design", *sections]


@pytest.mark.parametrize(
    ("heading", "stays", "leaves"),
    [
        ("Status", "Active", "Transferred Out"),
        ("Enrollment Status", "Transferred in", "Withdrew"),
        ("Status", "", "Not enrolled"),
        ("Enroll_Status", "0", "3"),
        ("Active", "1", "0"),
    ],
)
def test_a_status_says_who_has_left(roster, heading, stays, leaves):
    rows = roster(f"name,{heading}\nA,{stays}\nB,{leaves}")
    assert [(each.role, each.has_left) for _pupil, each in rows] == [("student", False), ("student", True)]


def test_a_status_that_is_neither_enrols_nobody(roster):
    assert roster("name,status\nA,Waitlisted")[0][1].role == "not yet enrolled"
    with pytest.raises(InputError, match="row 3: status is “Suspended”"):
        roster("name,status\nA,Active\nB,Suspended")


@pytest.mark.parametrize("mode", ["bulk", "delta"])
def test_oneroster_counts_users_in_no_class_and_refuses_a_delta(tmp_path, mode):
    with zipfile.ZipFile(path := tmp_path / "export", "w") as archive:
        archive.writestr("manifest.csv", f'propertyName,value\n"file.enrollments","{mode}"')
        archive.writestr("users.csv", "sourcedId,name\nu,Kit\nv,Lee")
        archive.writestr("classes.csv", "sourcedId,title\nc,8A")
        archive.writestr("enrollments.csv", "classSourcedId,userSourcedId,role\nc,u,student")
    if mode == "delta":
        with pytest.raises(InputError, match="delta export"):
            read_oneroster(path, NO_ANSWERS, name="export")
    else:
        assert read_oneroster(path, NO_ANSWERS, name="export").dropped == {
            "no enrolment in users.csv": (1, [3])
        }


def test_canvas_sums_are_no_work_and_nothing_out_of_nothing_is_no_record(records):
    header = "Student,ID,Section,Survey (5),Final Score (6),Homework Current Points (2),Extra (3)\n"
    file = records(header + "Points Possible,,,0,20,(read only),(read only)\nKit,1,8A,0,10,10,4")
    assert [(each.item, each.took_part) for each in file.entries] == [("Survey", None), ("Final Score", 1)]
    with pytest.raises(InputError, match="no column for a piece of work"):
        records("Student,ID,Section,Current Score (2)\nKit,1,8A,50")


@pytest.mark.parametrize(
    ("cell", "took_part"),
    [("P (0/0)", 1), ("P (1/3)", 1), ("A (0/0)", 0), ("A (2/2)", 1), ("User enrolment ends 1.10.2026", None)],
)
def test_a_schools_own_points_for_attendance(cell, took_part):
    assert values.read_status(cell) == took_part


def test_an_unknown_status_worth_nothing_is_no_absence():
    with pytest.raises(ValueError, match="T"):
        values.read_status("T (0/0)")


@pytest.mark.parametrize(("mores", "is_partial"), [(["/2"], True), (["/2", "/3"], True), (["/2", ""], False)])
def test_xapi_is_partial_without_its_last_page(records, mores, is_partial):
    statement = {"actor": {"name": "Kit"}, "verb": {"id": "answered"}, "timestamp": "2026-03-02T09:00:00Z"}
    pages = [{"statements": [statement], "more": more} for more in mores]
    for text in (json.dumps(pages), "\n".join(map(json.dumps, pages))):
        assert (len(records(text).entries), records(text).is_partial) == (len(mores), is_partial)


def test_a_log_whose_download_broke_off_is_partial(records):
    log = "Anon Student Id\tTime\tOutcome\tClass\n" + "S1\t2026-03-02 09:00:00\tHINT\t8A\n" * 2
    assert (records(log).is_partial, records(log[:-6]).is_partial) == (False, True)
