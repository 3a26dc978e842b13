"""Sets the jobs going that take everyone without consent out of a file, and sees them through.

A log is cut down to the rows that may be kept. A video's name review is closed, and it is masked anew.
Where that would cost others their data, the job locks the file away instead.
"""

import datetime
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from classroom.inputs.sources.locking import locked_files
from classroom.jobs.queue import ask_for, requeue
from classroom.models.erasure import lessons_being_erased
from classroom.models.jobs import STOPPED, Job
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.pipeline import LOG_KINDS, Work
from classroom.school.lessons.clock import lesson_clock


@transaction.atomic
def purge(sources: Iterable[Source], *, originals_must_go: bool = False) -> None:
    for source in sources:
        row, lesson = Source.objects.filter(pk=source.pk), source.lesson
        row.update(is_purge_due=True)
        if originals_must_go:
            row.update(original_must_go=True)
        if source.type.is_log:
            # The rows that go may be those that the lesson's clock starts from.
            origin = lesson_clock(lesson, lesson.sources.all()).origin
            Lesson.objects.filter(pk=lesson.pk, start_time=None).update(earliest_time=origin)
        # A copy that is being made may show too much, and must not be taken for the purge's own.
        source.jobs.filter(work=Work.MASK).delete()
        ask_for(source.type.erased_by, row.get())


def out_of_time(now: datetime.datetime) -> QuerySet[Source]:
    return locked_files().filter(locked_until__lte=now)


@transaction.atomic
def purge_regardless(sources: Iterable[Source], *, originals_must_go: bool = False) -> None:
    """Their owner has chosen it, or has had their time."""
    sources = list(sources)
    Source.objects.filter(pk__in=[source.pk for source in sources]).update(has_waited=True)
    purge(sources, originals_must_go=originals_must_go)


def retry_stopped_purges() -> None:
    """After a full disk, say. Nobody should have to notice for an erasure to end."""
    of_log = Q(work=Work.READ, source__is_purge_due=True, source__kind__in=LOG_KINDS)
    of_log &= ~Q(source__in=locked_files()) | Q(is_server_fault=True)
    of_rest = Q(work__in=[Work.CLOSE_REVIEW, Work.FIND_VISITS, Work.MASK])
    stopped = Job.objects.filter(of_log | of_rest, state__in=STOPPED)
    requeue(stopped.filter(lesson__in=lessons_being_erased()), crashes=0)
