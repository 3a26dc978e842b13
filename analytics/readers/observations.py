"""Observers' logs: plain tables, Shou et al., and the codes of Interaction Geography Slicer."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

import numpy as np

from analytics.errors import InputError
from analytics.readers.labels import LESSON_HEADINGS, clean_label, label_key, read_lessons
from analytics.readers.numbers import MISSING
from analytics.readers.options import ReadOptions
from analytics.readers.tables import FilePath, Layout, Table, read_table, shortened
from analytics.readers.times import TIME_HEADINGS, Clock, read_times
from analytics.scoring import Observation

_LAYOUT = Layout(
    "An observation log",
    {
        **LESSON_HEADINGS,
        "time": ("start", "starttime", "begin", "onset", *TIME_HEADINGS),
        "end": ("end", "endtime", "stop", "stoptime"),
        "date": ("date",),
        "students": ("students", "student", "studentids", "studentid", "pupils", "subject", "subjects"),
        "event": ("event", "code"),
        "behaviour": ("behavior", "behaviour"),
    },
    required=("time",),
)
_VISIT_EVENT = re.compile(r"talking to (an? )?(student|small group)", re.IGNORECASE)
_NOBODY = MISSING - {"na", "nan", "nat"}  # which are also names


@dataclass(frozen=True)
class ObservationLog:
    """Observations by lesson ("" without such a column), in order of time."""

    observations: dict[str, list[Observation[str]]]
    is_absolute: bool
    dropped: dict[str, int] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)


def read_observations(path: FilePath, options: ReadOptions, *, name: str | None = None) -> ObservationLog:
    table = read_table(path, _LAYOUT, name=name, code_page=options.code_page)
    _check_columns(table)
    table.require_rows()
    lesson_of, lessons = read_lessons(table)
    times, clock = read_times(table, [role for role in ("time", "end") if role in table], options, lesson_of)
    starts, ends = times[0], np.where(np.isnan(times[-1]), times[0], times[-1])
    if (ends < starts).any():
        raise InputError(
            f"{table.place('end', int((ends < starts).argmax()))}, before the start. Correct it."
        )

    # Interaction Geography Slicer names a file of one code after that code.
    events = _cells(table, "event", "" if "students" in table else PurePath(table.name).stem)
    is_shou = "event" in table and table.key("students").startswith("subject")
    students_in = cache(_split_students)
    observations: dict[str, list[Observation[str]]] = defaultdict(list)
    for lesson, start, end, event, students in zip(
        lesson_of.tolist(), starts.tolist(), ends.tolist(), events, _cells(table, "students", ""), strict=True
    ):
        if not math.isnan(start):
            is_visit = not is_shou or _VISIT_EVENT.match(event)
            observations[lessons[lesson]].append(
                Observation(start, end, students_in(students) if is_visit else (), event)
            )
    if not observations:
        raise InputError(f"{table.name}: the {table.columns['time'].heading} column is empty. Fill it in.")
    for rows in observations.values():
        rows.sort(key=lambda observation: observation.start)
    untimed = int(np.isnan(starts).sum())
    return ObservationLog(
        dict(observations), clock.is_absolute, {"no time": untimed} if untimed else {}, clock
    )


def _check_columns(table: Table) -> None:
    if "behaviour" in table and table.key("students") == "subject" and "event" not in table:
        # There the subject is whoever acts, so reading it as the student visited would be wrong.
        raise InputError(
            f"{table.name} looks like an export from BORIS, which cannot be read. "
            "Save the visits as a table with the columns time and students."
        )
    if "students" not in table and "end" not in table:
        found = [column.heading for column in table.columns.values()] + table.other_headings
        raise InputError(
            f"{table.name}: there is no students column. An observation log needs a header with time, "
            f"students; this one has: {', '.join(map(shortened, found[:12]))}."
        )


def _cells(table: Table, role: str, default: str) -> list[str]:
    return list(table.columns[role]) if role in table else [default] * len(table)


def _split_students(cell: str) -> tuple[str, ...]:
    parts = re.split(r"[;|\n]", cell)
    # "Okafor, Ada" is one student, but "12, 13" and "S1 S2" are two.
    if re.fullmatch(r"[^\W\d]*\d+(?:[,\s]+[^\W\d]*\d+)+", cell):
        parts = re.split(r"[,\s]+", cell)
    labels = {label_key(part): clean_label(part) for part in parts if part.strip().casefold() not in _NOBODY}
    return tuple(labels.values())
