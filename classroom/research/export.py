"""A study's data, under its pseudonyms, of those who have consented to research."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from typing import IO

from defusedcsv import csv
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _

from classroom.access.audience import Audience
from classroom.core.archive import Archive, Table
from classroom.models.accounts import User
from classroom.models.consent import consenting
from classroom.models.exports import Export
from classroom.models.lessons import Lesson, with_teacher_outside
from classroom.models.platform import PlatformRecord
from classroom.models.school import School, Study
from classroom.models.sources import Source
from classroom.results.measures.building import Measures, Row
from classroom.results.measures.tables import PEOPLE, SHARE_WATCHED, STATUS
from classroom.results.measures.tables import TABLES as MEASURES
from classroom.results.participation.summary import Participation
from classroom.results.participation.tables import TABLES as PARTICIPATION
from classroom.results.participation.tables import participation_tables
from classroom.results.reflection import Reflection, build_reflection

LESSON = {"lesson": "The lesson's number"}
STUDENT = {"student": "A pseudonym, the same throughout this study"}
SPAN = {"start": "Seconds from the lesson's start", "end": "Seconds from the lesson's start"}
PLACE = {"x": "Metres on the floor", "y": "Metres on the floor"}
SPAN_OF_MEASURES = {**LESSON, "phase": "As in phases; empty for the whole lesson"}
TABLES = [
    Table(
        "lessons",
        "Each lesson whose teachers have all consented to research",
        {
            **LESSON,
            "class": "The class's number",
            "room": "The room's number",
            "date": "ISO 8601",
            "start": "Of what was recorded, in seconds from the lesson's start",
            "end": "Likewise",
            "visits_from": "positions, observations or nothing",
            "students_left_out": "How many enrolled students have not consented",
            "is_updating": "True if the lesson was still being worked on",
            "length": "In seconds, as stated, or else as recorded",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "teachers",
        "Each teacher in each lesson",
        {**LESSON, "teacher": "A pseudonym", "seconds_tracked": "For how long their position is known"},
    ),
    Table(
        "students",
        "Each student in each lesson",
        {
            **LESSON,
            **STUDENT,
            "seat_x": "Metres on the floor; empty without a seat",
            "seat_y": "Metres on the floor; empty without a seat",
            "status": f"absent; {STATUS}",
            "visits": "How many; empty if absent or unknown",
            "seconds_visited": "Their total length; empty if absent or unknown, or the log gives no lengths",
            **SHARE_WATCHED,
        },
    ),
    Table(
        "stops",
        "Where a teacher stood still",
        {**LESSON, "stop": "Numbered within the lesson", "teacher": "A pseudonym", **SPAN, **PLACE},
    ),
    Table(
        "visits",
        "Each student near each stop",
        {**LESSON, "stop": "As in stops", **STUDENT, "probability": "Where a classifier found it"},
    ),
    Table(
        "observations",
        "The observer's log, a row for each student named. Free text is left out, since it can name anyone.",
        {**LESSON, "observation": "Numbered within the lesson", **SPAN, **STUDENT},
    ),
    Table(
        "phases",
        "The parts of each lesson",
        {
            **LESSON,
            "phase": "The phase's number",
            "kind": "whole_class, seatwork, group_work or other",
            **SPAN,
        },
    ),
    Table(
        "wrong_visits",
        "Visits that the teacher says did not happen. The other tables leave them out.",
        {**LESSON, **STUDENT, "time": "A moment of it, in seconds from the lesson's start"},
    ),
]
LARGE = [
    *(replace(table, columns={**SPAN_OF_MEASURES, **table.columns}) for table in MEASURES),
    *(replace(table, columns={**LESSON, **table.columns}) for table in PARTICIPATION),
]
POSITIONS = Table(
    "positions",
    "Each person's mean place in each second in which they were tracked",
    {**LESSON, "person": "A pseudonym", "time": SPAN["start"], **PLACE},
)


def lessons_for(study: Study) -> QuerySet[Lesson]:
    refusing = with_teacher_outside(consenting(for_research=True))
    lessons = Lesson.objects.filter(school_class__studies=study).exclude(pk__among=refusing)
    has_data = Q(pk__among=Source.objects.values("lesson")) | Q(
        pk__among=PlatformRecord.objects.values("lesson")
    )
    return lessons.filter(has_data).select_related("room").order_by("date", "pk")


def export_study(study: Study, *, by: User) -> StreamingHttpResponse:
    lessons = list(lessons_for(study))
    if not lessons:
        raise ValidationError(
            _("There is nothing to export: no lesson has files and a teacher who consents to research.")
        )
    archive, people, made_with = Archive(), dict[int, str](), {}
    rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    # Only one table of a zip can be open, so the others that are large wait in files.
    measured = {table.name: tempfile.TemporaryFile("w+", encoding="utf-8", newline="") for table in LARGE}  # noqa: SIM115
    with archive.table(POSITIONS) as positions:
        for lesson in lessons:
            reflection = build_reflection(audience := Audience(lesson, study))
            names = {each.id: each.name for each in reflection.teachers}
            names |= {each.id: each.name for each in reflection.students}
            _write_positions(positions, reflection, names)
            for table, its_rows in zip(TABLES, _rows(reflection, names), strict=True):
                rows[table.name] += [(lesson.pk, *row) for row in its_rows]
            _write_measures(measured, Measures(audience, reflection), names)
            participation = Participation(audience, reflection)
            for name, found in participation_tables(participation).items():
                _write_rows(measured[name], [lesson.pk], found, names)
            people |= names
            made_with[lesson.pk] = {
                key: value for key, value in reflection.made_with.items() if key != "teachers"
            } | ({"participation": participation.made_with} if participation.has_evidence else {})
    for table in TABLES:
        archive.add_table(table, rows[table.name])
    for table in LARGE:
        with measured[table.name] as waiting, archive.table(table) as text:
            waiting.seek(0)
            shutil.copyfileobj(waiting, text)
    parameters = {
        "deskround": version("deskround"),
        "is_simulated": School.current().is_simulated,
        "lessons": made_with,
    }
    archive.zip.writestr("parameters.json", json.dumps(parameters, indent=2, sort_keys=True))
    with transaction.atomic():
        if not people.keys() <= set(
            consenting(for_research=True).filter(pk__in=people).values_list("pk", flat=True)
        ):
            archive.discard()
            raise ValidationError(_("Someone's consent has just ended. Export again."))
        export = Export.objects.create(
            kind=Export.Kind.RESEARCH, study_name=study.name, made_by=by, people=people
        )
    return archive.download(f"deskround-research-{export.pk}.zip")


def _write_positions(text: IO[str], reflection: Reflection, names: dict[int, str]) -> None:
    # Millions of rows, and no user's text among them.
    for person in sorted(reflection.tracks, key=names.__getitem__):
        track, start = reflection.tracks[person], f"{reflection.lesson.pk},{names[person]}"
        samples = zip(track.times.tolist(), *track.xy.T.tolist(), strict=True)
        text.write("".join([f"{start},{time:.10g},{x:.4f},{y:.4f}\r\n" for time, x, y in samples]))


def _write_measures(files: Mapping[str, IO[str]], measures: Measures, names: dict[int, str]) -> None:
    reflection = measures.reflection
    for phase in [None, *reflection.phases]:
        for table, rows in measures.tables(phase).items():
            _write_rows(files[table], [reflection.lesson.pk, phase.pk if phase else None], rows, names)


def _write_rows(file: IO[str], start: list[int | None], rows: list[Row], names: dict[int, str]) -> None:
    csv.writer(file).writerows(
        [*start, *(names.get(cell) if column in PEOPLE else cell for column, cell in row.items())]
        for row in rows
    )


def _rows(reflection: Reflection, names: dict[int, str]) -> list[list[tuple[object, ...]]]:
    """For each of `TABLES`, less the lesson."""
    lesson, span, stops = reflection.lesson, reflection.span, list(enumerate(reflection.stops, 1))
    summary = (
        span.start,
        span.end,
        reflection.basis,
        reflection.students_without_consent,
        reflection.is_updating,
        reflection.coverage.length,
        reflection.share_watched,
    )
    return [
        [(lesson.school_class_id, lesson.room_id, lesson.date, *summary)],
        [(each.name, each.seconds_seen) for each in reflection.teachers],
        [
            (
                each.name,
                *(each.seat or (None, None)),
                each.status,
                *reflection.figures(each),
                reflection.share_watched,
            )
            for each in reflection.students
        ],
        [
            (number, names[each.teacher], each.start, each.end, round(each.x, 4), round(each.y, 4))
            for number, each in stops
        ],
        [
            (number, names[pk], each.probabilities.get(pk))
            for number, each in stops
            for pk in sorted(each.students, key=names.__getitem__)
        ],
        [
            (number, each.start, each.end, name)
            for number, each in enumerate((each for each in reflection.observations if each.students), 1)
            for name in sorted(names[pk] for pk in each.students)
        ],
        [(each.pk, each.kind, each.start, each.end) for each in reflection.phases],
        [(names[each.student_id], each.time) for each in reflection.wrong_visits],
    ]
