"""The small tables that go with a video: who is who, where the floor is, and what to ignore."""

from dataclasses import dataclass

import numpy as np

from analytics.errors import InputError
from analytics.readers.coordinates import read_xy
from analytics.readers.labels import read_label_list
from analytics.readers.numbers import read_required_numbers, require_values
from analytics.readers.options import UNITS, ReadOptions
from analytics.readers.tables import FilePath, Layout, Table, read_table
from analytics.readers.times import TIME_HEADINGS, read_times
from analytics.tracks import Floats

_BOX = ("left", "top", "width", "height")
_ENROLMENT = Layout(
    "An enrolment table",
    {"person": ("person", "name", "student"), "time": TIME_HEADINGS, **{side: (side,) for side in _BOX}},
    required=("person", "time", *_BOX),
)
_FLOOR = Layout(
    "A table of floor points",
    {
        "image_x": ("imagex",),
        "image_y": ("imagey",),
        "x": ("x", "floorx"),
        "y": ("y", "floory"),
        "time": TIME_HEADINGS,
    },
    required=("image_x", "image_y", "x", "y"),
)
_AREAS = Layout(
    "A table of areas", {**{side: (side,) for side in _BOX}, "time": TIME_HEADINGS}, required=_BOX
)


@dataclass(frozen=True)
class EnrolmentBox:
    """Where a person is in the picture, in pixels, at `time` seconds from the first frame."""

    person: str
    time: float
    left: float
    top: float
    width: float
    height: float


def read_enrolment(path: FilePath) -> list[EnrolmentBox]:
    table = read_table(path, _ENROLMENT, name=None, code_page=ReadOptions().code_page)
    table.require_rows()
    people = read_label_list(table, "person")
    require_values(table, "person", np.array(people) != "")
    rows = np.column_stack([_seconds(table), _boxes(table)]).tolist()
    return [EnrolmentBox(person, *row) for person, row in zip(people, rows, strict=True)]


def read_floor_points(path: FilePath) -> tuple[Floats, Floats, Floats]:
    """Points in pixels, the same on the floor in metres, and when each was marked, or NaN."""
    table = read_table(path, _FLOOR, name=None, code_page=ReadOptions().code_page)
    if len(table) < 4:
        raise InputError(
            f"{table.name}: tying a camera to the floor takes four points or more, and this table has "
            f"{len(table)}. Add points that are spread over the floor."
        )
    image = np.column_stack([read_required_numbers(table, role) for role in ("image_x", "image_y")])
    floor, _ = read_xy(table, UNITS["m"])
    for axis, values in zip("xy", floor.T, strict=True):
        require_values(table, axis, ~np.isnan(values))
    return image, floor, _seconds(table)


def read_areas(path: FilePath) -> tuple[Floats, Floats]:
    """Rows of left, top, width, height in pixels, and when each was marked, or NaN."""
    table = read_table(path, _AREAS, name=None, code_page=ReadOptions().code_page)
    table.require_rows()
    return _boxes(table), _seconds(table)


def _seconds(table: Table) -> Floats:
    if "time" not in table.columns:
        return np.full(len(table), np.nan)
    (times,), clock = read_times(table, ["time"], ReadOptions(), np.zeros(len(table), np.int32))
    require_values(table, "time", ~np.isnan(times))
    if clock.kind not in ("seconds", "elapsed") or times.min() < 0:
        raise InputError(f"{table.place('time', int(times.argmin()))}. Give seconds from the video's start.")
    return times


def _boxes(table: Table) -> Floats:
    box = {side: read_required_numbers(table, side) for side in _BOX}
    for side in ("width", "height"):
        if box[side].min() <= 0:
            raise InputError(f"{table.place(side, int(box[side].argmin()))}. Give a size above 0, in pixels.")
    return np.column_stack(list(box.values()))
