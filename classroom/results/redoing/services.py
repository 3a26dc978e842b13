"""A redo, its preview and its undo."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.access.audience import Audience
from classroom.inputs.postures.upkeep import classify_again, forget_earlier_poses, undo_classifying
from classroom.jobs.queue import reread_logs
from classroom.models.lessons import EarlierPlacement, Lesson, Placement, PlacementFacts, Redo
from classroom.results.analysis import analyse
from classroom.results.keeping import KeptResults
from classroom.results.participation.summary import Participation
from classroom.results.redoing.differences import differences
from classroom.results.reflection import build_reflection
from classroom.school.lessons.facts import KEPT_FIELDS, Part, take_facts
from classroom.school.lessons.matching import rematching
from classroom.school.lessons.seating import SEAT_FIELDS

# A preview works from what has been read already, and these can change how a file is read.
READS_FILES_AGAIN = {Part.ROSTER, Part.CODES, Part.SEATS, Part.ROOM, Part.TIME_ZONE}


@dataclass(frozen=True)
class Outcome:
    status: str
    visits: int
    seconds: float
    level: int | None


@dataclass(frozen=True)
class StudentChange:
    """None is for a student who is not in the lesson."""

    id: int
    name: str
    before: Outcome | None
    after: Outcome | None


def preview(lesson: Lesson, parts: Collection[Part]) -> list[StudentChange]:
    """The redo is carried out, and rolled back."""
    with transaction.atomic():
        trial = Lesson.objects.get(pk=lesson.pk)
        before = _outcomes(trial)
        # A new zone moves the lesson's clock at once, and its logs' only when they are read again.
        _take(trial, set(parts) - {Part.TIME_ZONE})
        analyse(trial, models={}).store(KeptResults(trial, None))
        after = _outcomes(trial)
        transaction.set_rollback(True)
    changes = [
        StudentChange(pk, name, before.get((pk, name)), after.get((pk, name))) for pk, name in before | after
    ]
    return [each for each in changes if each.before != each.after]


@transaction.atomic
def redo(lesson: Lesson, parts: Collection[Part]) -> None:
    """It replaces the last redo, which can then no longer be undone."""
    lesson = Lesson.objects.get(pk=lesson.pk)
    if not (outdated := [part for part in differences(lesson) if part in parts]):
        raise ValidationError(_("In what was chosen, the lesson is up to date already."))
    Redo.objects.filter(lesson=lesson).delete()
    before = {name: getattr(lesson, name) for name in KEPT_FIELDS}
    record = Redo.objects.create(lesson=lesson, parts=outdated, before=before)
    EarlierPlacement.objects.bulk_create(
        EarlierPlacement(redo=record, student_id=each.student_id, **_facts(each))
        for each in lesson.placements.all()
    )
    forget_earlier_poses(lesson)
    _take(lesson, outdated)
    reread_logs([lesson])


@transaction.atomic
def undo_redo(lesson: Lesson) -> None:
    if not (record := Redo.objects.filter(lesson=lesson).select_related("lesson").first()):
        raise ValidationError(_("There is no redo to undo."))
    lesson = record.lesson
    with rematching(lesson):
        vars(lesson).update(record.before)
        lesson.save(update_fields=KEPT_FIELDS)
        _put_back_placements(record)
    undo_classifying(lesson)
    forget_earlier_poses(lesson)
    record.delete()
    reread_logs([lesson])


def _take(lesson: Lesson, parts: Collection[Part]) -> None:
    take_facts(lesson, parts)
    if Part.POSTURE in parts:
        classify_again(lesson)


def _put_back_placements(record: Redo) -> None:
    """Absences and seats that the teacher has set since stay as they are."""
    lesson = record.lesson
    if Part.ROSTER in record.parts:
        lesson.placements.exclude(student__in=record.placements.values("student")).delete()
    placements = {each.student_id: each for each in lesson.placements.all()}
    for earlier in record.placements.all():
        if placement := placements.get(earlier.student_id):
            is_reseated = placement.is_set_by_user and placement.seat_label != earlier.seat_label
            for name in ["code"] if is_reseated else ["code", *SEAT_FIELDS]:
                setattr(placement, name, getattr(earlier, name))
            placement.save()
        elif Part.ROSTER in record.parts:
            Placement.objects.create(lesson=lesson, student_id=earlier.student_id, **_facts(earlier))


def _facts(placement: PlacementFacts) -> dict[str, Any]:
    return {field.name: getattr(placement, field.name) for field in PlacementFacts._meta.fields}


def _outcomes(lesson: Lesson) -> dict[tuple[int, str], Outcome]:
    reflection = build_reflection(audience := Audience(lesson), with_seated=False)
    levels = {each.id: each.level for each in Participation(audience, reflection).students}
    return {
        (each.id, each.name): Outcome(each.status, len(each.visits), round(each.seconds), levels.get(each.id))
        for each in reflection.students
    }
