"""Sets the jobs going that take everyone without consent out of a file, and sees them through.

A log is cut down to the rows that may be kept. A video's name review is closed, and it is masked anew.
Where that would cost others their data, the job locks the file away instead.
"""

import datetime
from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q, QuerySet

from classroom.erasure.locking import lock_away, locked_files
from classroom.erasure.models import lessons_being_erased, note_on_receipts
from classroom.jobs.cause import for_consent_of
from classroom.jobs.models import ACTIVE, STOPPED, Job, Work
from classroom.jobs.queue import enqueue, requeue, update_results
from classroom.lessons.clock import lesson_clock
from classroom.lessons.models import Lesson
from classroom.sources.models import Kind, Source
from classroom.sources.services import delete_source
from classroom.videos.closing import close
from classroom.videos.models import Video


@transaction.atomic
def purge(sources: Iterable[Source], *, originals_must_go: bool = False) -> None:
    for source in sources:
        row, lesson = Source.objects.filter(pk=source.pk), source.lesson
        row.update(is_purge_due=True)
        if source.is_video:
            if originals_must_go:
                row.update(original_must_go=True)
            # A copy that is being made may show too much, and must not be taken for the purge's own.
            source.jobs.filter(work=Work.MASK).delete()
            update_results(lesson)
        else:
            origin = lesson_clock(lesson, lesson.sources.all()).origin
            Lesson.objects.filter(pk=lesson.pk, start_time=None).update(earliest_time=origin)
            enqueue(Work.READ, lesson=lesson, source=source)


def purge_stranded_videos() -> None:
    """A scan that is still to come or running is waited for. One that has stopped is put to its owner."""
    scanning = Job.objects.filter(work__in=[Work.READ, Work.FIND_PEOPLE], state__in=ACTIVE).values("source")
    unscanned = Q(video=None) | Q(video__is_closed=False, video__trails="")
    stranded = Source.objects.filter(unscanned, kind=Kind.VIDEO, is_purge_due=True).exclude(pk__in=scanning)
    stranded = stranded.filter(Q(locked_until=None) | Q(has_waited=True))
    if not stranded.exists():
        return
    with transaction.atomic(), for_consent_of([]):
        for source in stranded:
            if not source.has_waited:
                lock_away(source)
            elif video := Video.objects.filter(source=source).first():
                note_on_receipts(source.pk, "names_lost")
                close(video)
                update_results(source.lesson)
            else:
                delete_source(source, outcome="unreadable")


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
    of_log = Q(work=Work.READ, source__is_purge_due=True) & ~Q(source__kind=Kind.VIDEO)
    of_log &= ~Q(source__in=locked_files()) | Q(is_server_fault=True)
    stopped = Job.objects.filter(of_log | Q(work__in=[Work.FIND_VISITS, Work.MASK]), state__in=STOPPED)
    requeue(stopped.filter(lesson__in=lessons_being_erased()), crashes=0)
