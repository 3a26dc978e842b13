"""The table layer, seen through the readers."""

import datetime
import os
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analytics.errors import InputError
from analytics.readers import ReadOptions, Seat, read_observations, read_positions, read_seats, sheets

METRES = ReadOptions(metres_per_unit=1)
CLEAN = "student,x,y\nMuñoz,1.5,-2\nÆøå,3,4.25\n"
SEATS = [Seat("", "Muñoz", 1.5, -2), Seat("", "Æøå", 3, 4.25)]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", ", ")),
        *(CLEAN.replace("\n", line_end) for line_end in ("\r\n", "\r", ",\n", "\n\n", "\n , ,\n")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("ñ", "n\u0303"),
        CLEAN.replace("student,x,y", " STUDENT ,X (m),y_m"),
        CLEAN.replace("-2", "−2"),
        '"Room 4" seats, autumn\n\nExported by,admin\n' + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN + "Total,4.5,2.25\n",
        CLEAN + CLEAN,
        'y,note,x,student\n-2,"one, two\nthree",1.5,Muñoz\n4.25,,3,"Æøå"',
    ],
)
def test_a_table_as_users_save_it_reads_like_a_clean_one(write, content):
    assert read_seats(write(content), METRES) == SEATS


def test_valid_utf_8_is_never_taken_for_a_code_page(write):
    rows = (
        "student,x,y,note\n借豪缆蹦借豪缆蹦借豪,1,2,The submission has been graded.\nMuñoz,3,4,Post created\n"
    )
    assert [seat.student for seat in read_seats(write(rows), METRES)] == ["借豪缆蹦借豪缆蹦借豪", "Muñoz"]


def test_another_code_page(write):
    path = write("student;x;y\nŁukasz;1;2".encode("cp1250"))
    assert read_seats(path, ReadOptions(1, code_page="cp1250")) == [Seat("", "Łukasz", 1, 2)]


def test_the_sheet_with_the_table_is_found(write_workbook):
    rows = [[], ["Room 4"], [None, "Student", "X", "Y"], [None, "Muñoz", 1.5, -2], [None, "Æøå", 3, "4,25"]]
    assert read_seats(write_workbook(notes=[["Read me"]], chart=rows), METRES) == SEATS
    with pytest.raises(InputError, match="row 6: X is “left”"):
        read_seats(write_workbook(chart=[*rows, [None, "Ada", "left", 1]]), METRES)
    with pytest.raises(InputError, match="sheets monday, friday"):
        read_seats(write_workbook(monday=rows, friday=rows), METRES)


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row.split(',')))}</table:table-row>"
        for row in CLEAN.split()
    )
    with zipfile.ZipFile(tmp_path / "chart", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="chart">{rows}</table:table>')
    assert read_seats(tmp_path / "chart", METRES) == SEATS


def test_a_merged_cell_holds_for_all_of_its_rows(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (
        [],
        ["lesson", "student", "x", "y"],
        ["Mon", "a", 1, 1],
        [None, "b", 2, 2],
        [None, "c", 3, 3],
    ):
        workbook.active.append([None, *row])
    workbook.active.merge_cells("B3:B4")
    workbook.save(tmp_path / "chart.xlsx")
    assert [seat.lesson for seat in read_seats(tmp_path / "chart.xlsx", METRES)] == ["Mon", "Mon", ""]


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        (12.345, 12.345),
        (datetime.time(0, 2, 5), 125),
        (datetime.timedelta(minutes=61, seconds=1.5), 3661.5),
        (datetime.datetime(1970, 1, 2, 9, 0, 1), 86400 + 9 * 3600 + 1),
        (datetime.datetime(1970, 1, 2), 86400),
    ],
)
def test_a_workbooks_typed_cells(write_workbook, cell, seconds):
    log = read_observations(write_workbook(log=[["time", "students"], [cell, 12]]), METRES)
    assert [(row.start, row.students) for row in log.observations[""]] == [(seconds, ("12",))]


@pytest.mark.parametrize(
    ("rows", "unit", "x"),
    [
        ('a,"1,234.5",2', 1, 1234.5),
        ('a,"1,234",2.5', 1, 1234),
        ("a,1.234,2", 0.01, 1.234),
        ("a;1.234,5;2", 1, 1234.5),
        ("a;1\u00a0234,5;2", 1, 1234.5),
        ("a;1'234.5;2", 1, 1234.5),
        ("a;1.234;2,5", 1, 1234),
        ("a;1,234;0,500", 0.01, 1.234),
        ("a;1.234;946", 0.001, 1234),
        ("a;1,234;2,000", 1, 1.234),
        ("a;1,2e3;2", 1, 1200),
    ],
)
def test_decimal_and_thousands_marks(write, rows, unit, x):
    header = rows[1].join(["student", "x", "y"])
    (seat,) = read_seats(write(f"{header}\n{rows}"), ReadOptions(unit))
    assert seat.x == pytest.approx(x * unit)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty: it has no header"),
        ("\n \n", "is empty: it has no header"),
        ("time,x,y\n", "a header but no rows"),
        ("time,east,y\n1,2,3", "row 1: there is no x column.*has: time, east, y"),
        ("time,x,X,y\n1,2,3,4", "two columns are named x"),
        ("time,x,y\n1,2,3\n\n2,two,3", "row 4: x is “two”, which is not a number"),
        ("time,x,y\n1,2,5,3,5", "row 2: it has 5 cells"),
        ('time,x,y\n1,"2,3\n2,2,3', 'row 2: x is “"2”'),
        ("time;x;y\n1;1.234;946", "row 2: x is “1.234”, where the mark could be"),
        ("time,x (mm),y (m)\n1,2,3", "different units"),
        ("time,x,y\n1,,\n,2,2", "1 row with no time, first row 3; 1 row with no x or y"),
        (bytes(range(256)) * 4, "not a table"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "not a table"),
        (b"PK\x03\x04 cut off", "not a workbook"),
    ],
)
def test_a_bad_table_gets_a_message_with_its_name_and_the_cause(write, content, cause):
    with pytest.raises(InputError, match=rf"^monday\.csv.*{cause}"):
        read_positions(write(content), ReadOptions(0.01), name="monday.csv")


def test_limits_are_named(write, monkeypatch, tmp_path):
    os.truncate(write(""), sheets.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 5 GB"):
        read_positions(tmp_path / "upload", METRES)
    with pytest.raises(InputError, match="limit of 15 million rows"):
        read_positions(write("time,x,y\n" + "1\n" * (sheets.MAX_ROWS + 100)), METRES)
    monkeypatch.setattr(sheets, "MAX_UNPACKED_BYTES", 100)
    with zipfile.ZipFile(tmp_path / "packed", "w") as archive:
        archive.writestr("sheet", " " * 101)
    with pytest.raises(InputError, match="limit of 1 GB unpacked"):
        read_positions(tmp_path / "packed", METRES)


def test_a_row_far_down_is_named(write):
    rows = "".join(f"{second},1,2\n" for second in range(5000))
    with pytest.raises(InputError, match="row 5002: y is “oops”"):
        read_positions(write(f"time,x,y\n{rows}5000,1,oops"), METRES)


CELLS = ["", "1", "-2.5", "1,234", "1e308", "nan", "0x1F", "é", '"', "9:00:01", "23:59:59", "0:00:00Z", "1:2"]
CELLS += ["4/05/2019 8:40:00", "2024-10-27 02:30:00", "31 Jan 9:00:00", "1700000000", "seat1", "\0", "12;13"]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["id,time,x,y,z", "start,end,students,date,lesson", "object,x,y,day,period"]),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5), min_size=1, max_size=3),
)
def test_any_cells_give_a_result_or_a_message(write, header, rows):
    path = write("\n".join([header, *map(",".join, rows)]))
    reader = {"i": read_positions, "s": read_observations, "o": read_seats}[header[0]]
    try:
        assert reader(path, ReadOptions(1, "Europe/Oslo"), name="log.csv")
    except InputError as error:
        assert str(error).startswith("log.csv")
