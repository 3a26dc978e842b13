"""Observers' logs: plain tables, Shou et al., Interaction Geography Slicer, BORIS, ELAN and Datavyu."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath, PureWindowsPath

import numpy as np

from analytics.errors import InputError, MissingAnswer
from analytics.readers import boris, datavyu, elan
from analytics.readers.dates import HOUR
from analytics.readers.labels import LESSON_HEADINGS, Codes, label_key, listed, read_label_codes, read_lessons
from analytics.readers.name_lists import read_name_lists
from analytics.readers.options import ReadOptions
from analytics.readers.tables import Dropped, Layout, Table, TableSource, read_table, shortened
from analytics.readers.times import TIME_HEADINGS, Clock, check_unit, read_times
from analytics.scoring import Observation

LAYOUT = Layout(
    "An observation log",
    {
        **LESSON_HEADINGS,
        "time": ("start", "starttime", "begin", "begintime", "onset", *TIME_HEADINGS),
        "end": ("end", "endtime", "stop", "stoptime", "offset"),
        "date": ("date",),
        "zone": ("timezone", "tz"),
        "students": ("students", "student", "studentids", "studentid", "pupils", "subject", "subjects"),
        "event": ("event", "code", "behavior", "behaviour"),
        **boris.HEADINGS,
        "file": ("filepath", "file", "filename", "opf", "opffile", "sourcefile"),
        "cell": (),
    },
    required=("time",),
    conversions=(boris.export, datavyu.flat_export, elan.headed_export),
    headerless=elan.bare_export,
)
_SHOUS_VISITS = re.compile(r"talking to (an? )?(student|small group)", re.IGNORECASE)
_READS_AS_VISIT = re.compile(rf"(teacher[\W_]*)?visit|{_SHOUS_VISITS.pattern}", re.IGNORECASE)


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


def read_observations(
    source: TableSource, options: ReadOptions, *, name: str | None = None
) -> ObservationLog:
    table = read_table(source, LAYOUT, name=name, code_page=options.code_page, columns=options.columns)
    is_boris = table.never_groups_thousands = boris.is_export(table)
    if not is_boris:
        _check_columns(table)
    table.require_rows()
    is_coded = is_boris or bool(table.sheet.columns)
    lesson_of, lessons = _read_lessons(table, "observation" if is_boris else "file" * is_coded)
    times, clock = read_times(table, [role for role in ("time", "end") if role in table], options, lesson_of)
    if clock.kind == "seconds":
        check_unit(table, times[0], lesson_of, longest_step=10 * HOUR)
        if lessons == [""]:
            # Seconds start again in each lesson, so several dates are several lessons.
            day_of, days = read_label_codes(table, "date")
            if len(days) > 1 and all(day and ":" not in day for day in days):
                lesson_of, lessons = day_of, days
    starts, ends = times[0], np.where(np.isnan(times[-1]), times[0], times[-1])
    if (ends < starts).any():
        raise InputError(
            f"{table.place('end', int((ends < starts).argmax()))}, before the start. Correct it."
        )
    faults = {"no time": np.isnan(starts)}
    if "cell" in table:
        firsts: dict[tuple[int, str], int] = {}
        cells = enumerate(zip(lesson_of.tolist(), table.columns["cell"], strict=True))
        faults["a repeat of a cell"] = np.array([firsts.setdefault(cell, row) != row for row, cell in cells])
    is_stop = np.zeros(len(table), bool)
    if is_boris:
        is_stop, faults["a STOP and no START"] = boris.pair_rows(table, lesson_of, starts, ends)

    # Interaction Geography Slicer names a file of one code after that code.
    events = _cells(table, "event", "" if "students" in table else PurePath(table.name).stem)
    roles = boris.student_roles(table) if is_boris and "students" not in options.columns else ["students"]
    named = {
        role: read_name_lists(_cells(table, role, ""), options.is_student, at_commas=is_boris)
        for role in roles
    }
    naming = [event for event, *students in zip(events, *named.values(), strict=True) if any(students)]
    kinds = _tell_visits(table, list(dict.fromkeys(naming)), options, is_coded=is_coded)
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
        raise table.nothing_left("usable observation", dropped, "Fill in the times.")
    for rows in observations.values():
        rows.sort(key=lambda observation: observation.start)
    return ObservationLog(dict(observations), clock.is_absolute, dropped, clock, kinds)


def _read_lessons(table: Table, joined_by: str) -> tuple[Codes, list[str]]:
    """Where an export joins several observations or files, each is a lesson. A single one stays unnamed."""
    codes, names = read_label_codes(table, joined_by)
    if sum(map(bool, names)) < 2 or "lesson" in table:
        return read_lessons(table)
    stems = [
        re.sub(r"\.(eaf|opf|csv)$", "", PureWindowsPath(name).name, flags=re.IGNORECASE) for name in names
    ]
    return codes, stems if joined_by == "file" and len(set(map(label_key, stems))) == len(names) else names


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
