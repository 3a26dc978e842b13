"""The tables of participation, which the page, the API and the export share."""

from collections.abc import Iterator

import numpy as np

from analytics.participation.behaviours import Behaviour
from analytics.participation.records import Activity
from classroom.core.archive import Table
from classroom.results.measures.building import Row
from classroom.results.participation.summary import Participation, known
from reid.posture.kinds import Posture

_SECONDS = "Seconds from the lesson's start"
_SCORE = "Equation 1 of Liu (2020)"
TABLES = [
    Table(
        "participation",
        "Each student's level, from what was seen and recorded. What is not known is empty.",
        {
            "student": "Who",
            "computed_level": "1 to 5",
            "own_level": "The teacher's, which overrules it",
            "from_video": "0 to 1",
            "from_platform": "0 to 1",
            "minutes_seen": "Those in which their posture could be told",
            **dict.fromkeys(map(str, Behaviour), "The share of those minutes in which it showed"),
            **dict.fromkeys(map(str, Activity), "Their part in it, from 0 to 1"),
            "share_seen": "minutes_seen as a share of the lesson",
        },
    ),
    Table(
        "class_minutes",
        "The class in each minute",
        {
            "minute": "From 0",
            "students_seen": "Those whose posture could be told",
            **dict.fromkeys(map(str, Behaviour), "The share of them who showed it"),
            "active": "The share of those in a platform's log who have an event",
            "score": f"{_SCORE}, as a mean over students",
        },
    ),
    Table(
        "student_minutes",
        "Each student's minutes of which anything is known",
        {"student": "Who", "minute": "From 0", "score": _SCORE},
    ),
    Table(
        "postures",
        "Each run of one posture",
        {
            "student": "Who",
            "start": _SECONDS,
            "end": _SECONDS,
            "posture": ", ".join(each.name.lower() for each in Posture if each),
            "fits_phase": "True where the phase makes it count as looking forward",
        },
    ),
    Table(
        "platform_records",
        "What a learning platform recorded",
        {
            "student": "Who",
            "activity": ", ".join(Activity),
            "time": f"{_SECONDS}; empty for a cell of a gradebook or a register",
            "took_part": "1 for yes, 0 for a recorded no, 0.5 for late",
            "mark": "A share of full marks, which counts for nothing",
        },
    ),
    Table(
        "around_visits",
        "The two minutes before and after visits. It shows association, and no cause.",
        {
            "measure": "forward: the share of moments; platform: the share of windows with an event",
            "visits": "How many could be compared",
            "before": "A mean over those",
            "after": "Likewise",
            "classmates_before": "The same, for classmates without a visit at that time",
            "classmates_after": "Likewise",
        },
    ),
]


def participation_tables(participation: Participation) -> dict[str, list[Row]]:
    tables: dict[str, list[Row]] = {table.name: [] for table in TABLES}
    columns = {table.name: table.columns for table in TABLES}
    for name, row in _rows(participation) if participation.has_evidence else []:
        tables[name].append({column: row[column] for column in columns[name]})
    return tables


def _rows(participation: Participation) -> Iterator[tuple[str, Row]]:
    minutes = max(participation.reflection.lesson.minutes or 0, participation.evidence.minutes)
    for student in participation.students:
        who, scores = {"student": student.id}, participation.scores[student.row]
        seen = {"share_seen": round(student.minutes_seen / minutes, 3)}
        yield "participation", who | vars(student) | student.features | seen
        for minute in np.flatnonzero(~np.isnan(scores)).tolist():
            yield "student_minutes", {**who, "minute": minute, "score": known(scores[minute])}
        for spell in participation.spells(student):
            if spell.posture:
                yield "postures", who | vars(spell) | {"posture": spell.posture.name.lower()}
        for record in participation.evidence.records[student.row]:
            yield "platform_records", who | vars(record)
    for each in participation.over_time:
        yield "class_minutes", vars(each) | each.shares
    for measure, around in participation.around_visits.items():
        figures = {name: value and round(value, 3) for name, value in vars(around).items()}
        yield "around_visits", {"measure": measure, **figures}
