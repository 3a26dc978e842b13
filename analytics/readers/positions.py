"""Position logs: plain tables, Pozyx, Shou et al., Interaction Geography Slicer, Moodoo, tracks.csv."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from analytics.errors import InputError
from analytics.facing import calibrated
from analytics.readers.coordinates import COORDINATE_HEADINGS, read_xy
from analytics.readers.labels import (
    LESSON_HEADINGS,
    MAX_LABELS,
    combine,
    read_labels,
    read_lessons,
    read_periods,
)
from analytics.readers.numbers import read_numbers
from analytics.readers.options import UNITS, ReadOptions
from analytics.readers.tables import Dropped, FilePath, Layout, Table, read_table, shortened
from analytics.readers.times import TIME_HEADINGS, Clock, read_times
from analytics.tracks import Floats, Track

_PERSON_HEADINGS = ("person", "personid", "tagid", "tag", "tracker", "trackerid", "name", "student")
LAYOUT = Layout(
    "A position log",
    {
        **LESSON_HEADINGS,
        **COORDINATE_HEADINGS,
        "person": (*_PERSON_HEADINGS, "studentid", "participant", "teacher", "deviceid", "device", "id"),
        "time": TIME_HEADINGS,
        "date": ("date",),
        "success": ("success",),
        "yaw": ("yaw", "orientationyaw", "dataorientationyaw", "heading", "rotation"),
        "facing": ("facing",),
    },
    required=("time", "x", "y"),
)
_VIDEO_HEADINGS = {"tracklet", "confidence", "left", "top", "width", "height"}


@dataclass(frozen=True)
class PositionLog:
    """Tracks by (lesson, person), with "" where the file has no such column.

    `dropped` counts the rows that were left out, by a reason that reads on from "3 rows with".
    """

    tracks: dict[tuple[str, str], Track]
    is_absolute: bool
    dropped: dict[str, Dropped] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)
    metres_per_unit: float = 1.0
    periods: dict[str, str] = field(default_factory=dict)


def read_positions(path: FilePath, options: ReadOptions, *, name: str | None = None) -> PositionLog:
    table = read_table(path, LAYOUT, name=name, code_page=options.code_page, columns=options.columns)
    is_from_video = {heading.casefold() for heading in table.other_headings} >= _VIDEO_HEADINGS
    if is_from_video and not len(table):
        return PositionLog({}, is_absolute=False)
    table.require_rows()
    if _id_numbers_rows(table):
        del table.columns["person"]

    lessons = read_lessons(table)
    series, keys = combine(lessons, read_labels(table, "person"))
    if len(keys) > MAX_LABELS:
        raise InputError(f"{table.name} is over the limit of {MAX_LABELS:,} tracks. Split it by lesson.")
    is_moodoo = (table.key("lesson"), table.key("person")) == ("session", "tracker")
    (times,), clock = read_times(table, ["time"], options, series, usually_day_first=is_moodoo or None)
    if "date" in table and clock.kind != "date":
        table.other_headings.append(table.columns["date"].heading)
    xy, scale = _read_points(table, options, is_from_video, [person for _, person in keys])

    is_nobody = np.array([not person for _, person in keys])
    faults = {
        "a failed reading": _failed(table, xy),
        "no person": is_nobody[series] & (is_from_video or not is_nobody.all()),
        "no time": np.isnan(times),
        "no x or y": np.isnan(xy).any(axis=1),
    }
    kept, dropped = table.drop(faults)
    if not kept.any() and not (is_from_video and is_nobody.all()):
        causes = ", ".join(f"{each.rows:,} with {reason}" for reason, each in dropped.items())
        remedy = "Track the video again with floor points." if is_from_video else "Export it again."
        raise InputError(f"{table.name} has no usable position. Of its rows, there are {causes}. {remedy}")

    periods, is_raw_yaw = read_periods(table, *lessons), "yaw" in table and "facing" not in table
    angles = _read_angles(table, "yaw" if is_raw_yaw else "facing")
    table.columns.clear()  # frees the text before the tracks are built
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(series[rows], kind="stable")]
    tracks = {
        keys[series[own[0]]]: _track(table, times[own], xy[own], None if angles is None else angles[own])
        for own in np.split(rows, np.flatnonzero(np.diff(series[rows])) + 1)
        if len(own)
    }
    if is_raw_yaw:
        tracks = {key: calibrated(track) for key, track in tracks.items()}
    return PositionLog(tracks, clock.is_absolute, dropped, clock, scale, periods)


def _read_angles(table: Table, role: str) -> Floats | None:
    """In radians. Positions do not need them, so a column of words does no harm."""
    if role not in table:
        return None
    try:
        angles = read_numbers(table, role, metres_per_unit=1)
    except InputError:
        return None
    in_degrees = table.columns[role].unit.startswith(("deg", "°")) or (np.abs(angles) > 7).any()
    return np.radians(angles) if in_degrees else angles


def _id_numbers_rows(table: Table) -> bool:
    """A column named id holds Pozyx's tag, but in a database's export it counts the rows."""
    if table.key("person") != "id":
        return False
    ids = list(islice(table.columns["person"], 1000))
    return len(set(ids)) == len(ids) > 10 and all(cell.isdecimal() for cell in ids)


def _read_points(
    table: Table, options: ReadOptions, is_from_video: bool, people: list[str]
) -> tuple[Floats, float]:
    is_pozyx = table.key("person") == "tagid" or (table.key("person") == "id" and "z" in table)
    is_shou = table.key("x") == "chosenx" or ("period" in table and "day" in table)
    fixed = None
    if is_from_video:
        fixed = UNITS["m"]
    elif is_pozyx and "z" in table and all(tag.casefold().startswith("0x") for tag in people if tag):
        fixed = UNITS["mm"] if any(people) else None
    return read_xy(
        table, options.metres_per_unit, fixed=fixed, usual=UNITS["mm"] if is_pozyx or is_shou else None
    )


def _failed(table: Table, xy: Floats) -> np.ndarray:
    failed = np.zeros(len(table), bool)
    if "success" in table:
        codes, labels = read_labels(table, "success")
        failed |= np.array([label.casefold() in ("false", "0", "no") for label in labels])[codes]
    at_origin = (xy == 0).all(axis=1)
    if "z" in table and at_origin.any():
        failed |= at_origin & (read_numbers(table, "z", metres_per_unit=1) == 0)
    return failed


def _track(table: Table, times: Floats, xy: Floats, facing: Floats | None) -> Track:
    """Refuses readings whose average would be a plausible but wrong path."""
    track = Track.from_readings(times, xy, facing)
    if len(track) <= 2 and len(times) > 200:
        raise InputError(
            f"{table.name}: {len(times):,} readings fall within two seconds, so the times are not in "
            "seconds or have lost their digits, as in a spreadsheet. Export the log again."
        )
    if table.other_headings and len(track) < len(times):
        order = np.argsort(times, kind="stable")
        leaps = (np.diff(np.floor(times[order])) == 0) & (np.hypot(*np.diff(xy[order], axis=0).T) > 2)
        if leaps.sum() > max(20, len(times) / 3):
            raise InputError(
                f"{table.name}: readings from the same second are often metres apart, so either the unit "
                "is wrong or they are of several people or lessons. If one of the columns "
                f"{', '.join(map(shortened, table.other_headings[:12]))} says which, rename it to person "
                "or lesson."
            )
    return track
