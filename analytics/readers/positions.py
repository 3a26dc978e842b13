"""Position logs: plain tables, Pozyx, Shou et al., Interaction Geography Slicer, Moodoo, tracks.csv."""

from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.facing import calibrated
from analytics.readers.coordinates import COORDINATE_HEADINGS, read_xy
from analytics.readers.labels import (
    LESSON_HEADINGS,
    MAX_LABELS,
    combine,
    read_label_codes,
    read_lessons,
    read_periods,
    rows_by_code,
)
from analytics.readers.numbers import read_numbers
from analytics.readers.options import UNITS, ReadOptions
from analytics.readers.path_faults import lost_readings, step_back
from analytics.readers.tables import Dropped, Layout, Table, TableSource, read_table, shortened
from analytics.readers.times import TIME_HEADINGS, Clock, check_unit, read_times
from analytics.thresholds import READING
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
        "zone": ("timezone", "tz"),
        "success": ("success", "valid", "isvalid"),
        "yaw": ("yaw", "orientationyaw", "dataorientationyaw", "heading", "rotation"),
        "facing": ("facing",),
    },
    required=("time", "x", "y"),
)
_VIDEO_HEADINGS = {"tracklet", "confidence", "left", "top", "width", "height"}
# What loggers write for both x and y when they have no position.
_PLACEHOLDERS = (0, 999, 9999, 99999, 32767, 32768, 65535)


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


def read_positions(source: TableSource, options: ReadOptions, *, name: str | None = None) -> PositionLog:
    table = read_table(source, LAYOUT, name=name, code_page=options.code_page, columns=options.columns)
    is_from_video = {heading.casefold() for heading in table.other_headings} >= _VIDEO_HEADINGS
    if is_from_video and not len(table):
        return PositionLog({}, is_absolute=False, dropped=table.dropped)
    table.require_rows()
    if _id_numbers_rows(table):
        del table.columns["person"]

    lessons = read_lessons(table)
    series, keys = combine(lessons, read_label_codes(table, "person"))
    periods = read_periods(table, *lessons)
    del lessons
    if len(keys) > MAX_LABELS:
        raise InputError(f"{table.name} is over the limit of {MAX_LABELS:,} tracks. Split it by lesson.")
    is_moodoo = (table.key("lesson"), table.key("person")) == ("session", "tracker")
    (times,), clock = read_times(table, ["time"], options, series, usually_day_first=is_moodoo or None)
    if clock.kind in ("seconds", "unix"):
        check_unit(table, times, series, longest_step=READING.longest_step_seconds)
    if "date" in table and clock.kind != "date":
        table.other_headings.append(table.columns["date"].heading)
    xy, scale = _read_points(table, options, is_from_video, [person for _, person in keys])

    is_nobody = np.array([not person for _, person in keys])
    is_failed, is_suspect = _failed(table, xy, scale)
    faults = {
        "a failed reading": is_failed,
        "no person": is_nobody[series] & (is_from_video or not is_nobody.all()),
        "no time": np.isnan(times),
        "no x or y": np.isnan(xy).any(axis=1),
    }
    (kept, _dropped), rows_of = table.drop(faults), rows_by_code(series)
    for rows in (own[kept[own]] for own in rows_of):
        if is_suspect[rows].any():
            is_failed[rows] = lost_readings(times[rows], xy[rows], is_suspect[rows])
    kept, dropped = table.drop(faults)
    if not kept.any() and not (is_from_video and is_nobody.all()):
        remedy = "Track the video again with floor points." if is_from_video else "Export it again."
        raise table.nothing_left("usable position", dropped, remedy)

    is_raw_yaw = "yaw" in table and "facing" not in table
    angles = _read_angles(table, "yaw" if is_raw_yaw else "facing")
    tracks = {}
    for rows in filter(len, (own[kept[own]] for own in rows_of)):
        own_times, own_xy = times[rows], xy[rows]
        if (index := step_back(own_times, own_xy)) is not None:
            raise _two_places_at_once(table, int(rows[index]), clock)
        tracks[keys[series[rows[0]]]] = _track(
            table, own_times, own_xy, None if angles is None else angles[rows]
        )
    if is_raw_yaw:
        tracks = {key: calibrated(track) for key, track in tracks.items()}
    return PositionLog(tracks, clock.is_absolute, dropped, clock, scale, periods)


def _read_angles(table: Table, role: str) -> Floats | None:
    """In radians. None if the column is absent or is not numbers, since positions can do without it."""
    if role not in table:
        return None
    try:
        angles = read_numbers(table, role, metres_per_unit=1)
    except InputError:
        return None
    in_degrees = table.columns[role].unit.startswith(("deg", "°")) or ((angles > 7) | (angles < -7)).any()
    return np.radians(angles, out=angles) if in_degrees else angles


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


def _failed(table: Table, xy: Floats, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """The readings that surely failed, and those at a placeholder such as (0, 0), which may have."""
    failed, suspect = np.zeros(len(table), bool), np.zeros(len(table), bool)
    if "success" in table:
        codes, labels = read_label_codes(table, "success")
        failed |= np.array([label.casefold() in ("false", "0", "no", "failed") for label in labels])[codes]
    is_diagonal = xy[:, 0] == xy[:, 1]
    suspect[is_diagonal] = np.isin(np.abs(xy[is_diagonal, 0]), np.multiply(_PLACEHOLDERS, scale))
    if "z" in table and (at_origin := suspect & (xy[:, 0] == 0)).any():
        z = read_numbers(table, "z", metres_per_unit=1)
        failed |= at_origin & (z == 0)
        suspect &= ~at_origin | np.isnan(z)
    return failed, suspect


def _two_places_at_once(table: Table, index: int, clock: Clock) -> MissingAnswer:
    cause = (
        f"{table.place('time', index)}, where time steps back. The rows before and after it put one "
        "person in two places at once."
    )
    remedy = "Correct the times, split the file at that row, or give a lesson or person column."
    if clock.kind == "date":
        return MissingAnswer(
            f"{cause} {remedy} If daylight saving ended then, give the time zone.", "time_zone"
        )
    return MissingAnswer(f"{cause} A logger that restarts does this. {remedy}", "columns")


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
