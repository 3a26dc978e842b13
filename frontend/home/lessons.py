"""Each lesson's state for one user: ready, running, or waiting for them."""

from collections import defaultdict
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from classroom.access import To, allowed
from classroom.audit.models import AuditEntry
from classroom.jobs.models import ACTIVE, BESIDE_RESULTS, STOPPED, Job
from classroom.lessons.models import Lesson
from classroom.results.models import Analysis
from classroom.sources.models import FoundPerson, Source
from classroom.videos.models import Video

MOST_LISTED = 6


def lessons_with_state(user: Any) -> QuerySet[Lesson]:
    lesson = OuterRef("pk")
    # Only what this user can mend is put to them.
    own_files = allowed(user, Source, To.CHANGE)
    untied = Video.objects.filter(source__in=own_files, seconds_placed=0, is_closed=False)
    views = AuditEntry.objects.filter(user=user, subject="lessons", part="reflection")
    return allowed(user, Lesson).annotate(
        has_files=Exists(Source.objects.filter(lesson=lesson))
        | Exists(Analysis.objects.filter(lesson=lesson)),
        is_working=Exists(
            Job.objects.filter(lesson=lesson, state__in=ACTIVE).exclude(work__in=BESIDE_RESULTS)
        ),
        has_stopped=Exists(Job.objects.filter(lesson=lesson, state__in=STOPPED)),
        needs_camera=Exists(untied.filter(source__lesson=lesson)),
        needs_names=Exists(FoundPerson.objects.unnamed().filter(source__lesson=lesson, source__in=own_files)),
        may_reflect=Exists(allowed(user, Lesson, To.REFLECT).filter(pk=lesson)),
        teaches=Exists(allowed(user, Lesson, To.TEACH).filter(pk=lesson)),
        is_read=Exists(views.filter(row=lesson)),
    )


def by_state(lessons: QuerySet[Any], recent_each: int) -> dict[Any, list[Lesson]]:
    """The first few of each state, and the latest of each class under its id. The states are asked once."""
    chosen: dict[Any, list[dict[str, Any]]] = defaultdict(list)
    for row in lessons.values("pk", "school_class", *lessons.query.annotations).iterator():
        for key, most in ((_state(row), MOST_LISTED), (row.pop("school_class"), recent_each)):
            if key and len(chosen[key]) < most:
                chosen[key].append(row)
    states = {row.pop("pk"): row for row in map(dict, chain(*chosen.values()))}
    found = Lesson.objects.select_related("school_class").in_bulk(states)
    for pk, lesson in found.items():
        vars(lesson).update(states[pk])
    return {key: [found[row["pk"]] for row in rows if row["pk"] in found] for key, rows in chosen.items()}


def _state(row: dict[str, Any]) -> str:
    if row["is_working"]:
        return "running"
    if row["has_stopped"] or row["needs_camera"] or row["needs_names"]:
        return "waiting"
    return "ready" if row["has_files"] and row["teaches"] and not row["is_read"] else ""
