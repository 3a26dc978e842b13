"""Each lesson's state for one user: ready, running, or waiting for them."""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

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


def by_state(lessons: QuerySet[Any]) -> dict[str, list[Lesson]]:
    waits = Q(has_stopped=True) | Q(needs_camera=True) | Q(needs_names=True)
    chosen = {
        "running": lessons.filter(is_working=True),
        "waiting": lessons.filter(waits, is_working=False),
        "ready": lessons.filter(~waits, is_working=False, has_files=True, teaches=True, is_read=False),
    }
    return {state: list(rows.select_related("school_class")[:MOST_LISTED]) for state, rows in chosen.items()}
