"""Each lesson's state for one user: ready, running, or waiting for them."""

from collections import defaultdict
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from classroom.access.rules import To, allowed
from classroom.inputs.sources.locking import locked_files
from classroom.models.audit import AuditEntry
from classroom.models.jobs import ACTIVE, STOPPED, Job
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis
from classroom.models.sources import FoundPerson, Source
from classroom.models.videos import Video
from classroom.pipeline import BESIDE_RESULTS

MOST_LISTED, RECENT_LESSONS = 6, 4


class Listed(NamedTuple):
    by_state: dict[str, list[Lesson]]
    by_class: dict[int, list[Lesson]]


def lessons_with_state(user: Any) -> QuerySet[Any]:
    lesson = OuterRef("pk")
    # Only what this user can mend is put to them.
    own_files = allowed(user, Source, To.CHANGE)
    untied = Video.objects.filter(source__in=own_files, seconds_placed=0, is_closed=False)
    # Whoever confirmed the seats has left the rest without a name on purpose.
    unnamed = (
        FoundPerson.objects.unnamed()
        .filter(source__in=own_files)
        .exclude(source__video__survey__is_confirmed=True)
    )
    asking = Source.objects.filter(findings__has_key="question").exclude(findings__question="")
    locked = locked_files().filter(pk__among=own_files).order_by("locked_until")
    views = AuditEntry.objects.filter(user=user, subject="lessons", part="reflection")
    return allowed(user, Lesson).annotate(
        has_files=Exists(Source.objects.filter(lesson=lesson))
        | Exists(Analysis.objects.filter(lesson=lesson)),
        is_working=Exists(
            Job.objects.filter(lesson=lesson, state__in=ACTIVE).exclude(work__in=BESIDE_RESULTS)
        ),
        has_stopped=Exists(
            Job.objects.filter(lesson=lesson, state__in=STOPPED).exclude(source__among=asking)
        ),
        needs_answer=Exists(asking.filter(lesson=lesson)),
        locked_until=Subquery(locked.filter(lesson=lesson).values("locked_until")[:1]),
        needs_camera=Exists(untied.filter(source__lesson=lesson)),
        has_seats_to_name=Exists(untied.filter(source__lesson=lesson, survey__isnull=False)),
        needs_names=Exists(unnamed.filter(source__lesson=lesson)),
        may_reflect=Exists(allowed(user, Lesson, To.REFLECT).filter(pk=lesson)),
        teaches=Exists(allowed(user, Lesson, To.TEACH).filter(pk=lesson)),
        is_read=Exists(views.filter(row=lesson)),
    )


def listed_lessons(user: Any) -> Listed:
    """The latest few of each state and of each class. States are costly, so they are asked for once."""
    lessons, flags = lessons_with_state(user), {}
    by_state: dict[str, list[int]] = {
        state: [] for state in ("locked", "running", "waiting", "ready", "settled")
    }
    by_class: dict[int, list[int]] = defaultdict(list)
    for row in lessons.values("pk", "school_class", *lessons.query.annotations).iterator():
        pk, school_class = row.pop("pk"), row.pop("school_class")
        for ids, most in ((by_state[_state(row)], MOST_LISTED), (by_class[school_class], RECENT_LESSONS)):
            if len(ids) < most:
                ids.append(pk)
                flags[pk] = row
    found = Lesson.objects.select_related("school_class").in_bulk(flags)
    for pk, lesson in found.items():
        vars(lesson).update(flags[pk])

    def as_lessons(lists: dict[Any, list[int]]) -> dict[Any, list[Lesson]]:
        return {key: [found[pk] for pk in ids if pk in found] for key, ids in lists.items()}

    return Listed(as_lessons(by_state), as_lessons(by_class))


def _state(row: dict[str, Any]) -> str:
    if row["locked_until"]:
        return "locked"
    if row["is_working"]:
        return "running"
    if row["has_stopped"] or row["needs_answer"] or row["needs_camera"] or row["needs_names"]:
        return "waiting"
    return "ready" if row["has_files"] and row["teaches"] and not row["is_read"] else "settled"
