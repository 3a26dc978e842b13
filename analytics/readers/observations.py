"""Observers' logs: plain tables, Shou et al., Interaction Geography Slicer, BORIS, ELAN and Datavyu."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePath

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers import boris, datavyu, elan
from analytics.readers.labels import LESSON_HEADINGS, clean_label, label_key, listed, read_lessons
from analytics.readers.numbers import MISSING
from analytics.readers.options import ReadOptions
from analytics.readers.tables import Dropped, FilePath, Layout, Table, read_table, shortened
from analytics.readers.times import TIME_HEADINGS, Clock, read_times
from analytics.scoring import Observation

LAYOUT = Layout(
    "An observation log",
    {
        **LESSON_HEADINGS,
        "time": ("start", "starttime", "begin", "begintime", "onset", *TIME_HEADINGS),
        "end": ("end", "endtime", "stop", "stoptime", "offset"),
        "date": ("date",),
        "students": ("students", "student", "studentids", "studentid", "pupils", "subject", "subjects"),
        "event": ("event", "code", "behavior", "behaviour"),
        **boris.HEADINGS,
    },
    required=("time",),
    conversions=(datavyu.flat_export, elan.headed_export),
    headerless=elan.bare_export,
)
_SHOUS_VISITS = re.compile(r"talking to (an? )?(student|small group)", re.IGNORECASE)
_READS_AS_VISIT = re.compile(rf"(teacher[\W_]*)?visit|{_SHOUS_VISITS.pattern}", re.IGNORECASE)
_NOBODY = MISSING - {"na", "nan", "nat"} | {"no focal subject"}  # the first three are also names


@dataclass(frozen=True)
class ObservationLog:
    """Observations by lesson ("" without such a column), in order of time.

    `events` holds each event that names anyone, and whether it was taken for a visit.
    """

    observations: dict[str, list[Observation[str]]]
    is_absolute: bool
    dropped: dict[str, Dropped] = field(default_factory=dict)
    clock: Clock = field(default_factory=Clock)
    events: dict[str, bool] = field(default_factory=dict)


def read_observations(path: FilePath, options: ReadOptions, *, name: str | None = None) -> ObservationLog:
    table = read_table(path, LAYOUT, name=name, code_page=options.code_page, columns=options.columns)
    is_boris = table.never_groups_thousands = boris.is_export(table)
    if not is_boris:
        _check_columns(table)
    table.require_rows()
    lesson_of, lessons = boris.read_lessons(table) if is_boris else read_lessons(table)
    times, clock = read_times(table, [role for role in ("time", "end") if role in table], options, lesson_of)
    starts, ends = times[0], np.where(np.isnan(times[-1]), times[0], times[-1])
    if (ends < starts).any():
        raise InputError(
            f"{table.place('end', int((ends < starts).argmax()))}, before the start. Correct it."
        )
    faults = {"no time": np.isnan(starts)}
    is_stop = np.zeros(len(table), bool)
    if is_boris:
        is_stop, faults["a STOP and no START"] = boris.pair_rows(table, lesson_of, starts, ends)

    # Interaction Geography Slicer names a file of one code after that code.
    events = _cells(table, "event", "" if "students" in table else PurePath(table.name).stem)
    roles = boris.student_roles(table) if is_boris and "students" not in options.columns else ["students"]
    split = cache(lambda cell: _split_students(cell, at_commas=is_boris))
    named = {role: list(map(split, _cells(table, role, ""))) for role in roles}
    naming = [event for event, *students in zip(events, *named.values(), strict=True) if any(students)]
    kinds = _tell_visits(table, list(dict.fromkeys(naming)), options, is_coded=is_boris or table.is_converted)
    is_visit = [kinds.get(event, False) for event in events]
    students = named[boris.choose_role(table, named, is_visit) if len(roles) > 1 else roles[0]]

    kept, dropped = table.drop(faults)
    observations: dict[str, list[Observation[str]]] = defaultdict(list)
    for row in np.flatnonzero(kept & ~is_stop).tolist():
        observations[lessons[lesson_of[row]]].append(
            Observation(
                float(starts[row]), float(ends[row]), students[row] if is_visit[row] else (), events[row]
            )
        )
    if not observations:
        raise InputError(f"{table.name}: the {table.columns['time'].heading} column is empty. Fill it in.")
    for rows in observations.values():
        rows.sort(key=lambda observation: observation.start)
    return ObservationLog(dict(observations), clock.is_absolute, dropped, clock, kinds)


def _tell_visits(
    table: Table, events: Sequence[str], options: ReadOptions, *, is_coded: bool
) -> dict[str, bool]:
    """A coding program's log also names students in events that are no visit, such as a raised hand."""
    if options.visit_events is not None:
        chosen = set(map(label_key, options.visit_events))
        kinds = {event: label_key(event) in chosen for event in events}
        if events and chosen and not any(kinds.values()):
            raise _which_events(table, events, f"has no event {listed(options.visit_events)}")
        return kinds
    if not is_coded:
        is_shou = "event" in table and table.key("students").startswith("subject")
        return {event: not is_shou or bool(_SHOUS_VISITS.match(event)) for event in events}
    is_all_one = "event" not in table or len(set(table.columns["event"])) == 1
    kinds = {event: is_all_one or bool(_READS_AS_VISIT.match(label_key(event))) for event in events}
    if events and not any(kinds.values()):
        raise _which_events(table, events, "does not say which of its events are visits")
    return kinds


def _which_events(table: Table, events: Sequence[str], cause: str) -> MissingAnswer:
    return MissingAnswer(
        f"{table.name} {cause}. Choose from {listed(map(shortened, events))}.", "visit_events", events
    )


def _check_columns(table: Table) -> None:
    if "students" not in table and "end" not in table:
        found = [column.heading for column in table.columns.values()] + table.other_headings
        raise MissingAnswer(
            f"{table.name}: there is no students column. An observation log needs a header with time, "
            f"students; this one has: {', '.join(map(shortened, found[:12]))}.",
            "columns",
        )


def _cells(table: Table, role: str, default: str) -> list[str]:
    return list(table.columns[role]) if role in table else [default] * len(table)


def _split_students(cell: str, *, at_commas: bool) -> tuple[str, ...]:
    parts = re.split(r"[;|\n]|,(?=\S)" if at_commas else r"[;|\n]", cell)
    # "Okafor, Ada" is one student, but "12, 13" and "S1 S2" are two.
    if re.fullmatch(r"[^\W\d]*\d+(?:[,\s]+[^\W\d]*\d+)+", cell):
        parts = re.split(r"[,\s]+", cell)
    labels = {label_key(part): clean_label(part) for part in parts if part.strip().casefold() not in _NOBODY}
    return tuple(labels.values())
