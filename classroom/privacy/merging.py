"""Makes one of two entries for one child. Every relation is found from the models, so none is forgotten."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.core.plans import Line, Plan
from classroom.inputs.videos.keys import key_of
from classroom.jobs.cause import for_consent_of
from classroom.jobs.queue import reread_logs
from classroom.models.accounts import User
from classroom.models.consent import Scope
from classroom.models.exports import Export
from classroom.models.jobs import Job
from classroom.models.lessons import Lesson, Placement
from classroom.models.participation import Rating
from classroom.models.results import NearPair, Visit
from classroom.models.school import Identifier, Person, references_to_people
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Correction, Figure, Video
from classroom.pipeline import Kind
from classroom.privacy.merged_answers import merging_answers, overruled
from classroom.school.checks import overlap
from classroom.school.lessons.facts import seating_changed
from classroom.school.roll import whereabouts


class MergePlan(Plan):
    def __init__(self, kept: Person, dropped: Person, *, by: User) -> None:
        super().__init__()
        self._kept, self._dropped, self._by = kept, dropped, by
        _check(kept, dropped)
        self.changes += [
            Line(_("The entry that stays"), f"{kept.name}: {whereabouts(kept)}"),
            Line(
                _("The entry that goes, and gives it everything"), f"{dropped.name}: {whereabouts(dropped)}"
            ),
        ]
        moving = {
            _("Places in classes"): dropped.enrolments,
            _("Lessons"): dropped.placements,
            _("Answers on consent"): dropped.consents,
            _("Refusals and withdrawals"): dropped.refusals,
            _("Signed forms"): dropped.signed_forms,
            _("Photos"): dropped.photos,
            _("Platform records"): dropped.platform_records,
        }
        self.changes += [
            Line(_("Among what moves"), f"{label}: {count}")
            for label, rows in moving.items()
            if (count := rows.count())
        ]
        self.changes += [
            Line(
                _("Withdrawn, and its data erased for good: one entry said no, and the other no later yes"),
                f"{Scope(scope).label} ({date_format(day)})",
            )
            for scope, day in overruled(kept, dropped)
        ]
        self.changes += [
            Line(
                _("Both were in this lesson. One seat and one level stay: those of the entry with data"),
                f"{lesson.school_class}, {date_format(lesson.date)}",
            )
            for lesson in _lessons_of_both(kept, dropped).select_related("school_class")
        ]
        systems = [set(each.identifiers.values_list("system", flat=True)) for each in (kept, dropped)]
        self.notes += [
            Line(
                _("Their ids differ, so check that they are not two children"),
                str(Identifier.System(system).label),
            )
            for system in sorted(systems[0] & systems[1])
        ]
        if dropped.placements.filter(lesson__school_class__studies__isnull=False).exists():
            self.notes.append(
                Line(_("In studies"), _("Later exports use the pseudonym of the entry that stays."))
            )

    def apply(self) -> None:
        merge_students(self._kept, self._dropped, by=self._by)


@transaction.atomic
def merge_students(kept: Person, dropped: Person, *, by: User | None) -> None:
    with merging_answers(kept, dropped, by=by):
        _keep_one_place(kept, dropped)
        _join_enrolments(kept, dropped)
        _replace_stored_ids(kept, dropped)
        for field in references_to_people():
            rows = field.model._base_manager.filter(**{field.name: dropped})
            for others in _unique_with(field):
                twins = field.model._base_manager.filter(
                    **{field.name: kept}, **{name: OuterRef(name) for name in others}
                )
                rows.filter(Exists(twins)).delete()
            rows.update(**{field.name: kept})
        NearPair.objects.filter(first=kept, second=kept).delete()
        Person.objects.filter(pk=dropped.pk).delete()
    for enrolment in kept.enrolments.select_related("school_class"):
        seating_changed(enrolment.school_class)
    # One entry's yes now covers the lessons of both.
    with for_consent_of([kept.pk]):
        reread_logs(Lesson.objects.filter(placements__student=kept))


def _check(kept: Person, dropped: Person) -> None:
    if kept == dropped:
        raise ValidationError(_("Choose two different entries."))
    if kept.user_id or dropped.user_id:
        raise ValidationError(_("Only students can be merged. A teacher's entry belongs to their account."))
    if any(each.erasures.filter(finished_at=None).exists() for each in (kept, dropped)):
        raise ValidationError(_("Their data is being erased. Wait until that has ended."))
    videos = Source.objects.filter(kind=Kind.VIDEO, found_people__person=kept)
    if both := videos.filter(found_people__person=dropped).first():
        raise ValidationError(
            _("A video of %(class)s on %(day)s names them as two people. Its teacher can correct that.")
            % {"class": both.lesson.school_class, "day": date_format(both.lesson.date)}
        )


def _lessons_of_both(kept: Person, dropped: Person) -> QuerySet[Lesson]:
    return Lesson.objects.filter(placements__student=kept, is_finished=True).filter(
        placements__student=dropped
    )


def _keep_one_place(kept: Person, dropped: Person) -> None:
    """Where both were in a lesson, the other's seat was empty."""

    def evidence(place: Placement) -> tuple[bool, ...]:
        return (
            FoundPerson.objects.filter(source__lesson=place.lesson_id, person=place.student_id).exists(),
            Visit.objects.filter(stop__analysis=place.lesson_id, student=place.student_id).exists(),
            place.is_set_by_user,
            place.position is not None,
        )

    for theirs in dropped.placements.filter(lesson__in=kept.placements.values("lesson")):
        own = kept.placements.get(lesson=theirs.lesson_id)
        if evidence(theirs) > evidence(own):
            own.delete()
            levels = Rating.objects.filter(lesson=own.lesson_id)
            if levels.filter(student=dropped).exists():
                levels.filter(student=kept).delete()


def _join_enrolments(kept: Person, dropped: Person) -> None:
    """Times in one class that overlap become one."""
    rows = [*kept.enrolments.all(), *dropped.enrolments.all()]
    while rows:
        one = rows.pop(0)
        while other := next(
            (each for each in rows if each.school_class == one.school_class and overlap(one, each)), None
        ):
            one.starts_on = one.starts_on and other.starts_on and min(one.starts_on, other.starts_on)
            one.ends_on = one.ends_on and other.ends_on and max(one.ends_on, other.ends_on)
            one.code, one.seat_id = one.code or other.code, one.seat_id or other.seat_id
            one.save()
            rows.remove(other)
            other.delete()


def _unique_with(field: "models.ForeignKey[Any, Any]") -> Iterator[list[str]]:
    """For each rule of uniqueness that has this column, its other columns."""
    table = field.model._meta
    rules = [*table.unique_together, *(each.fields for each in table.total_unique_constraints)]
    for names in [*rules, *([[field.name]] if field.unique else [])]:
        if field.name in names:
            yield [name for name in names if name != field.name]


def _replace_stored_ids(kept: Person, dropped: Person) -> None:
    """Those inside JSON and text, which the database does not know as references."""
    old, new = key_of(dropped.pk), key_of(kept.pk)

    def renamed(marks: list[list[Any]]) -> list[list[Any]]:
        return [[new if cell == old else cell for cell in mark] for mark in marks]

    named_in = FoundPerson.objects.filter(person=dropped).values("source")
    videos = Video.objects.filter(
        Q(source__lesson__in=dropped.placements.values("lesson")) | Q(source__in=named_in)
    )
    Figure.objects.filter(found_person__source__video__in=videos, key=old).update(key=new)
    for correction in Correction.objects.filter(video__in=videos):
        correction.marks = renamed(correction.marks)
        correction.save(update_fields=["marks"])
    for video in videos.defer("backdrop"):
        video.carried_marks = renamed(video.carried_marks)
        video.placed_with = [
            [kept.pk, *row[1:]] if row[:1] == [dropped.pk] else row for row in video.placed_with
        ]
        video.save(update_fields=["carried_marks", "placed_with"])
    for export in Export.objects.filter(people__has_key=str(dropped.pk)):
        pseudonyms = [export.people.get(str(kept.pk)), export.people.pop(str(dropped.pk))]
        export.people[str(kept.pk)] = ", ".join(filter(None, pseudonyms))
        export.save(update_fields=["people"])
    for job in Job.objects.filter(lesson__placements__student=dropped, for_consent_of__isnull=False):
        if dropped.pk in (people := job.for_consent_of or []):
            Job.objects.filter(pk=job.pk).update(for_consent_of=sorted({*people, kept.pk} - {dropped.pk}))
