"""An observation log that is made on a tablet. It has no file: its rows are the record."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from analytics.observers import start_of_sitting
from analytics.scoring import OBSERVING
from classroom.inputs.logs.fit import MOST_OBSERVATIONS
from classroom.inputs.observing.uncounted import Uncounted
from classroom.inputs.sources.locking import purged
from classroom.inputs.sources.services import delete_source
from classroom.jobs.attempt import Attempt
from classroom.jobs.queue import update_results
from classroom.models.accounts import User
from classroom.models.consent import consenting, spared_by_purges
from classroom.models.lessons import LONGEST_LESSON_SECONDS, Lesson
from classroom.models.results import Analysis, Basis
from classroom.models.sources import FoundPerson, Observation, Source
from classroom.pipeline import Kind
from classroom.school.consent.services import check_teachers_consent
from classroom.school.lessons.clock import lesson_clock


@dataclass(frozen=True)
class Entry:
    """A visit, or a stretch of observing. Sending it again, or after a later revision, changes nothing.

    Times are Unix seconds during a lesson, and the video's own seconds against one.
    """

    key: uuid.UUID
    revision: int
    start: float
    end: float
    students: Sequence[int] = ()
    is_observing: bool = False
    warning: str = ""  # why it does not count


def own_log(lesson: Lesson, user: User, video: Source | None) -> QuerySet[Source]:
    return lesson.sources.filter(
        is_tapped=True, uploaded_by=user, observed_video=video, is_absolute=not video
    )


def entries_of(lesson: Lesson, logs: QuerySet[Source]) -> list[Entry]:
    tapped = FoundPerson.objects.filter(source__in=logs).values("person")
    nameable = set(consenting().filter(pk__in=tapped).values_list("pk", flat=True))
    uncounted = Uncounted(lesson, lesson_clock(lesson, lesson.sources.all()))
    return [
        Entry(row.key, row.revision, row.start, row.end, students, row.event == OBSERVING, warning)
        for row in Observation.objects.filter(source__in=logs).prefetch_related("students")
        for students in [[each.person_id for each in row.students.all() if each.person_id in nameable]]
        if row.key and (students or row.event)
        for warning in [uncounted.why(row.source_id, row.start, row.end, students) if students else ""]
    ]


@transaction.atomic
def record(lesson: Lesson, entries: Sequence[Entry], *, by: User, video: Source | None) -> list[Entry]:
    """A visit to nobody is removed. Gives the entries that lost a student, who holds up no other."""
    check_teachers_consent(lesson, on_video=False)
    log = own_log(lesson, by, video).first() or _new_log(lesson, by, video)
    nameable = set(lesson.placements.filter(student__among=consenting()).values_list("student", flat=True))
    for entry in entries:
        row = log.observations.filter(key=entry.key).first() or Observation(source=log, key=entry.key)
        if row.pk and row.revision >= entry.revision:
            continue
        students = set() if entry.is_observing else nameable & set(entry.students)
        if not students and not entry.is_observing:
            log.observations.filter(key=entry.key).delete()
            continue
        row.revision, row.start, row.end = entry.revision, entry.start, max(entry.start, entry.end)
        row.event = OBSERVING if entry.is_observing else ""
        row.save()
        row.students.set([_found(log, student) for student in students])
    if log.observations.count() > MOST_OBSERVATIONS:
        raise ValidationError(
            _("That is over the limit of %d observations for one lesson.") % MOST_OBSERVATIONS
        )
    _settle(log)
    # With positions, the term holds nothing that comes from taps.
    if not Analysis.objects.filter(lesson=lesson, basis=Basis.POSITIONS).exists():
        update_results(lesson)
    warning = _("A student in it has not consented, or is not in this lesson.")
    return [
        replace(each, students=[pk for pk in each.students if pk in nameable], warning=warning)
        for each in entries
        if not each.is_observing and not nameable.issuperset(each.students)
    ]


def purge_taps(attempt: Attempt, log: Source) -> None:
    with attempt.finish():
        if log.is_purge_due:
            _keep_only_the_consenting(log)


def _keep_only_the_consenting(log: Source) -> None:
    if not log.lesson.has_teacher_among(spared_by_purges()):
        delete_source(log, outcome="emptied")
        return
    log.found_people.exclude(person__among=spared_by_purges()).delete()
    log.observations.filter(students=None, event="").delete()
    Source.objects.filter(pk=log.pk).update(**purged())
    log.found_people.filter(observations=None).delete()


def _new_log(lesson: Lesson, by: User, video: Source | None) -> Source:
    log = Source.objects.create(
        lesson=lesson,
        kind=Kind.OBSERVATIONS,
        name=_("Taps against the video") if video else _("Taps during the lesson"),
        uploaded_by=by,
        is_tapped=True,
        is_absolute=not video,
        observed_video=video,
        offset=video.offset if video else 0,
    )
    update_results(lesson)
    return log


def _found(log: Source, student: int) -> FoundPerson:
    defaults = {"person_id": student, "is_set_by_user": True}
    return FoundPerson.objects.get_or_create(source=log, label=f"tapped {student}", defaults=defaults)[0]


def _settle(log: Source) -> None:
    log.found_people.filter(observations=None).delete()
    rows, lesson = list(log.observations.values_list("start", "end", "event")), log.lesson
    times = [time for start, end, _event in rows for time in (start, end)]
    if rows and log.is_absolute and lesson.start_time is None:
        # The first time is then the lesson's start, and a trial tap must not push the real ones out of it.
        visits = [start for start, _end, event in rows if not event]
        length = 60 * lesson.minutes if lesson.minutes else LONGEST_LESSON_SECONDS
        times = [start_of_sitting([row[0] for row in rows], visits, length), max(times)]
    if log.purged_at:  # The observer was still there for the visits that were erased.
        times += [time for time in (log.first_time, log.last_time) if time is not None]
    first, last = min(times, default=None), max(times, default=None)
    Source.objects.filter(pk=log.pk).update(first_time=first, last_time=last)
