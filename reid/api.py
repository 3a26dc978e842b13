"""The public API: DataFrames in, a DataFrame out."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from reid.errors import TableError, VideoError
from reid.identity.marks import Mark
from reid.inputs import Inputs
from reid.pipeline import run_pipeline
from reid.video.reading import probe

BOX = ["left", "top", "width", "height"]


def track_video(
    video: str | PathLike[str],
    *,
    enrolment: pd.DataFrame | None = None,
    floor: pd.DataFrame | None = None,
    seats: pd.DataFrame | None = None,
    ignore: pd.DataFrame | None = None,
    teacher_height: float | None = None,
    posture: bool = False,
) -> pd.DataFrame:
    """Finds who is where when in a video, as `deskround track` does.

    Times are seconds from the first frame, boxes are pixels of the upright frame, and x and y are metres.

    Args:
        video: The file.
        enrolment: Who is who, by one box or more each: `person, time, left, top, width, height`.
        floor: Four or more floor points: `image_x, image_y, x, y`. Without them the camera is
            estimated from the people in the picture.
        seats: The seating chart, which names whoever sits there: `student, x, y`. It needs `floor`.
        ignore: Areas to leave out, such as a mirror: `left, top, width, height`.
        teacher_height: Metres. It fixes the scale of an estimated camera.
        posture: Whether to read named people's posture too.

    Where the camera moved, a `time` column in `floor` and `ignore` says which frame a row was marked in.

    Returns:
        Two rows a second for each visible person: `time, tracklet, person, confidence, left, top, width,
        height, x, y, posture`. With `enrolment` or `seats`, `person` is missing for anyone else. With
        neither, people are `person-1`, `person-2` and so on. `attrs["seats"]` has the rows of `seats.csv`
        as dicts, and `attrs["error"]` the metres by which an estimated camera's short distances may be off.

    Raises:
        ReidError: The video, a table or a model cannot be used. The message says why.
    """
    path = Path(video)
    if not path.is_file():
        raise VideoError(f"{path}: there is no such file.")
    inputs = Inputs(path, probe(path))
    if enrolment is not None:
        rows = _numbers(enrolment, "enrolment", ["time", *BOX]).tolist()
        names = _names(enrolment, "enrolment", "person")
        marks = [Mark(row[0], tuple(row[1:]), name) for name, row in zip(names, rows, strict=True)]
        inputs.add_marks("enrolment", marks)
    if floor is not None:
        points = _numbers(floor, "floor", ["image_x", "image_y", "x", "y"])
        inputs.add_floor_points("floor", points[:, :2], points[:, 2:], _times(floor, "floor"))
    if teacher_height is not None:
        inputs.set_teacher_stature("teacher_height", teacher_height)
    if ignore is not None:
        inputs.add_ignored_areas("ignore", _numbers(ignore, "ignore", BOX), _times(ignore, "ignore"))
    if seats is not None:
        if floor is None:
            raise TableError("seats: seats are places on the floor, so give floor too.")
        names, places = _names(seats, "seats", "student"), _numbers(seats, "seats", ["x", "y"]).tolist()
        if len(set(names)) < len(names):
            raise TableError("seats: a student has more than one row. Keep only the seats of this lesson.")
        inputs.seats = {name: (x, y) for name, (x, y) in zip(names, places, strict=True)}

    result = run_pipeline(inputs, posture=posture)
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    tracks = result.to_dataframe()
    tracks.attrs = {"seats": result.seats.to_dict("records"), "error": result.estimate_error}
    return tracks


def _columns(table: pd.DataFrame, name: str, columns: Sequence[str]) -> pd.DataFrame:
    if absent := [column for column in columns if column not in table.columns]:
        raise TableError(f"{name}: there is no column {', '.join(absent)}.")
    if table[list(columns)].isna().any(axis=None):
        raise TableError(f"{name}: every row needs a value for {', '.join(columns)}.")
    return table[list(columns)]


def _numbers(table: pd.DataFrame, name: str, columns: Sequence[str]) -> np.ndarray:
    numbers = _columns(table, name, columns).apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all():
        raise TableError(f"{name}: {', '.join(columns)} must be finite numbers.")
    return numbers


def _names(table: pd.DataFrame, name: str, column: str) -> list[str]:
    names = [str(each).strip() for each in _columns(table, name, [column])[column]]
    if not all(names):
        raise TableError(f"{name}: every row needs a value for {column}.")
    return names


def _times(table: pd.DataFrame, name: str) -> np.ndarray:
    """A row without a time was marked in the first frame."""
    if "time" not in table.columns:
        return np.zeros(len(table))
    return _numbers(table.fillna({"time": 0}), name, ["time"])[:, 0]
