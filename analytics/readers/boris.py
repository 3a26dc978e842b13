"""What is particular to BORIS's exports: paired rows, and a subject who may be the one who acts."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from analytics.errors import MissingAnswer
from analytics.readers import labels
from analytics.readers.tables import Table
from analytics.tracks import Floats

_MODIFIERS = {
    "modifier1": ("modifier1", "modifiers", "modifier"),
    **{f"modifier{number}": (f"modifier{number}",) for number in range(2, 6)},
}
HEADINGS = {**_MODIFIERS, "status": ("status", "behaviortype"), "observation": ("observationid",)}


def is_export(table: Table) -> bool:
    has_marks = table.key("students") == "subject" or "modifier1" in table or "observation" in table
    return has_marks and table.key("event") in ("behavior", "behaviour")


def read_lessons(table: Table) -> tuple[labels.Codes, list[str]]:
    """Several observations are lessons. The id of a lone one need not be a lesson's name."""
    codes, ids = labels.read_labels(table, "observation")
    return (codes, ids) if len(ids) > 1 and "lesson" not in table else labels.read_lessons(table)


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
