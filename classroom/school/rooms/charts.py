"""Seating charts from files: for a room's seats, or for who sat where in one lesson."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from analytics import readers
from analytics.errors import InputError
from classroom.jobs.queue import reread_logs
from classroom.models.consent import consenting
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room, Seat
from classroom.school.lessons.matching import Matcher, rematching
from classroom.school.rooms.services import check_seat, metres_per_unit, set_seats


def import_seats(
    room: Room, *, file: IO[bytes], name: str, unit: str, columns: Mapping[str, str] | None = None
) -> None:
    rows = _read_chart(room, file, name, unit, columns)
    if len({row.lesson for row in rows}) > 1:
        raise ValidationError(
            _("%s holds the seats of several lessons. Upload it under each lesson's seats and absences.")
            % name
        )
    set_seats(room, [Seat(label=row.student, x=row.x, y=row.y, group=row.group) for row in rows])


@transaction.atomic
def import_seating(
    lesson: Lesson,
    *,
    file: IO[bytes],
    name: str,
    unit: str,
    lesson_key: str,
    columns: Mapping[str, str] | None = None,
) -> tuple[int, int]:
    """Returns how many of the chart's rows placed a student, and how many rows it has."""
    rows = _read_chart(lesson.kept_room, file, name, unit, columns)
    keys = {readers.label_key(row.lesson) for row in rows}
    guesses = (
        [lesson_key]
        if lesson_key
        else [
            *lesson.sources.exclude(lesson_key="").values_list("lesson_key", flat=True),
            lesson.title,
            str(lesson.date),
            "",
        ]
    )
    key = next((each for each in map(readers.label_key, guesses) if each in keys), None)
    if key is None and len(keys) > 1:
        raise ValidationError(
            _("%(file)s holds these lessons: %(keys)s. Say which is this one.")
            % {"file": name, "keys": readers.listed(row.lesson for row in rows)}
        )
    rows = [row for row in rows if key in (None, readers.label_key(row.lesson))]
    matcher, placements = (
        Matcher(lesson, by_seat=True),
        {each.student_id: each for each in lesson.placements.all()},
    )
    placed = {student: row for row in rows if (student := matcher.match(row.student)) in placements}
    if not placed:
        raise ValidationError(_("%s names none of this lesson's students by their code or name.") % name)
    with rematching(lesson):
        for student, row in placed.items():
            placement = placements[student]
            check_seat(
                lesson.kept_room, Seat(label=placement.seat_label or "?", x=row.x, y=row.y, group=row.group)
            )
            placement.x, placement.y, placement.group = row.x, row.y, row.group
            placement.is_absent, placement.is_set_by_user = False, True
            placement.save()
        # A row that matches nobody could be anyone's. A chart is also no word on those who may not be named.
        if len(placed) == len(rows):
            unplaced = lesson.placements.filter(student__among=consenting()).exclude(student__in=list(placed))
            unplaced.update(is_absent=True)
    reread_logs([lesson])
    return len(placed), len(rows)


def _read_chart(
    room: Room, file: IO[bytes], name: str, unit: str, columns: Mapping[str, str] | None
) -> list[readers.Seat]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seats")
        with path.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            options = readers.ReadOptions(metres_per_unit(room, unit), columns=columns or {})
            return readers.read_seats(path, options, name=name)
        except InputError as error:
            raise ValidationError(str(error)) from None
