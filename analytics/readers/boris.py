"""What is particular to BORIS's exports: paired rows, and a subject who may be the one who acts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from analytics.errors import MissingAnswer
from analytics.readers import labels
from analytics.readers.rows import LeftOut, Rows, Sheet, spelt
from analytics.readers.tables import Table
from analytics.tracks import Floats

_MODIFIERS = {
    "modifier1": ("modifier1", "modifiers", "modifier"),
    **{f"modifier{number}": (f"modifier{number}",) for number in range(2, 10)},
}
HEADINGS = {**_MODIFIERS, "status": ("status", "behaviortype"), "observation": ("observationid",)}


def export(sheet: Sheet, name: str) -> Sheet | None:
    """Names BORIS's own columns, since a project's variables come before them and can have any name.

    Older exports join their sets of modifiers with bars. Each set gets a column, as in newer ones.
    """
    for top, header in sheet.top():
        at = {spelt(cell): column for column, cell in enumerate(header)}
        own = {
            "event": "behavior",
            "students": "subject",
            "time": "start (s)",
            "end": "stop (s)" * ("stop (s)" in at),
        }
        status = next((heading for heading in ("behavior type", "status") if heading in at), "")
        if "start (s)" not in at and status:
            own["time"] = "time"
        if all(heading in at for heading in own.values() if heading):
            rows = partial(_with_modifier_sets, sheet, name, top, header, at.get("modifiers"))
            return replace(sheet, rows=rows, columns={**own, "status": status})
    return None


def _with_modifier_sets(sheet: Sheet, name: str, top: int, header: list[str], joined: int | None) -> Rows:
    def sets(row: list[str]) -> list[str]:
        return [] if joined is None or type(row) is LeftOut else row[joined].split("|")

    count = max((len(sets(row)) for _number, row in sheet.body(top, header, name)), default=0)
    added = [f"Modifier #{number + 1}" for number in range(count)] if count > 1 else []
    yield 0, header + added
    for number, row in sheet.body(top, header, name):
        yield number, row + sets(row) if added and type(row) is not LeftOut else row


def is_export(table: Table) -> bool:
    has_marks = table.key("students") == "subject" or "modifier1" in table or "observation" in table
    return "status" in table.sheet.columns or (has_marks and table.key("event") in ("behavior", "behaviour"))


def pair_rows(
    table: Table, lesson_of: labels.Codes, starts: Floats, ends: Floats
) -> tuple[np.ndarray, np.ndarray]:
    """Writes each STOP's time into `ends` at its START. Returns the STOP rows, and those with no START."""
    statuses = np.array([status.casefold() for status in labels.read_label_list(table, "status")])
    is_stop, is_stray = statuses == "stop", np.zeros(len(table), bool)
    roles = [role for role in ("event", "students", *_MODIFIERS) if role in table]
    states = list(
        zip(lesson_of.tolist(), *(labels.read_label_list(table, role) for role in roles), strict=True)
    )
    running: dict[tuple[object, ...], int] = {}
    for row in np.argsort(starts, kind="stable").tolist():
        if statuses[row] == "start":
            running[states[row]] = row
        elif is_stop[row] and states[row] in running:
            begun = running.pop(states[row])
            ends[begun] = np.fmax(starts[row], starts[begun])
        elif is_stop[row]:
            is_stray[row] = True
    return is_stop, is_stray


def student_roles(table: Table) -> list[str]:
    return ["students", *(role for role in _MODIFIERS if role in table)]


def choose_role(
    table: Table, named: Mapping[str, Sequence[tuple[str, ...]]], is_visit: Sequence[bool]
) -> str:
    """The one column that names anyone in the visits. A subject who is always the same is the teacher."""
    values = {role: set(compress(students, is_visit)) - {()} for role, students in named.items()}
    roles = [role for role in values if values[role]]
    if len(roles) > 1 and len(values["students"]) == 1:
        roles.remove("students")
    if len(roles) > 1:
        headings = " or ".join(table.columns[role].heading for role in roles)
        raise MissingAnswer(f"{table.name} does not say whether {headings} names the students.", "columns")
    return roles[0] if roles else "students"
