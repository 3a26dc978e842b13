"""Seating charts: plain tables, and the object lists of Shou et al."""

import math
import re
from dataclasses import dataclass

import numpy as np

from analytics.errors import InputError
from analytics.readers.coordinates import COORDINATE_HEADINGS, missing_unit, read_xy
from analytics.readers.labels import LESSON_HEADINGS, read_label_list, read_lessons
from analytics.readers.numbers import require_values
from analytics.readers.options import UNITS, ReadOptions
from analytics.readers.rows import Accounted
from analytics.readers.sheets import RowLimit
from analytics.readers.tables import Layout, TableSource, read_table
from analytics.thresholds import READING

_STUDENT_HEADINGS = ("student", "studentid", "studentname", "pupil", "person", "name", "object", "seat", "id")
_LAYOUT = Layout(
    "A seating chart",
    {
        **LESSON_HEADINGS,
        **COORDINATE_HEADINGS,
        "student": _STUDENT_HEADINGS,
        "group": ("group", "groupid", "table", "team"),
    },
    required=("student", "x", "y"),
    limit=RowLimit(100_000),
)
_SEAT_OBJECT = re.compile(r"seat[\s_-]*(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Seat:
    """A place in metres. `lesson` and `group` are "" where the file gives none."""

    lesson: str
    student: str
    x: float
    y: float
    group: str = ""


def read_seats(
    source: TableSource, options: ReadOptions, *, name: str | None = None, likely_unit: float | None = None
) -> Accounted[Seat]:
    """`likely_unit`, that of the positions, is tried if neither the file nor the options give one."""
    table = read_table(source, _LAYOUT, name=name, code_page=options.code_page, columns=options.columns)
    table.require_rows()
    students = read_label_list(table, "student")
    is_seat = np.ones(len(table), bool)
    is_shou = table.key("student") == "object"
    if is_shou:
        matches = [_SEAT_OBJECT.fullmatch(label) for label in students]
        students = [match[1] if match else "" for match in matches]
        is_seat = np.array([bool(match) for match in matches])
        if not is_seat.any():
            raise InputError(f"{table.name} has no seat. Name each seat's object like seat12.")
    is_guess = not (is_shou or options.metres_per_unit or table.columns["x"].unit)
    xy, _ = read_xy(table, options.metres_per_unit, usual=UNITS["mm"] if is_shou else likely_unit)
    require_values(table, "student", ~is_seat | (np.array(students) != ""))
    for axis, values in zip("xy", xy.T, strict=True):
        require_values(table, axis, ~is_seat | ~np.isnan(values))

    lesson_of, lessons = read_lessons(table)
    groups = read_label_list(table, "group")
    seats: dict[tuple[str, str], Seat] = {}
    is_repeat = np.zeros(len(table), bool)
    for index in np.flatnonzero(is_seat).tolist():
        x, y = xy[index].tolist()
        seat = Seat(lessons[lesson_of[index]], students[index], x, y, groups[index])
        is_repeat[index] = (seat.lesson, seat.student) in seats
        if seats.setdefault((seat.lesson, seat.student), seat) != seat:
            raise InputError(
                f"{table.place('student', index)}, who already has another seat. "
                "Delete one of the rows, or add a lesson column if the seating changed."
            )
    if is_guess and not _is_spaced_like_a_room(list(seats.values())):
        raise missing_unit(table)
    _kept, dropped = table.drop({"an object that is no seat": ~is_seat, "a repeat of a seat": is_repeat})
    return Accounted(seats.values(), dropped)


def _is_spaced_like_a_room(seats: list[Seat]) -> bool:
    places = {(seat.x, seat.y) for seat in seats[:100] if seat.lesson == seats[0].lesson}
    if len(places) == 1:
        places.add((0, 0))
    gaps = [min((math.dist(place, other) for other in places - {place}), default=1) for place in places]
    return bool(READING.seat_gap_metres[0] <= np.median(gaps) <= READING.seat_gap_metres[1])
