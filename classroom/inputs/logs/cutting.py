"""Cuts a stored log down to what may be kept.

What was read replaces the file. Cutting rows out of the upload instead would leave a name in a column,
a title or a sheet that nobody reads.
"""

import uuid
from collections.abc import Iterable

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from classroom.access.scrubbing import scrubber_for
from classroom.inputs.sources.locking import lock_away, purged
from classroom.inputs.sources.purging import purge
from classroom.inputs.sources.services import delete_source, stored_name
from classroom.models.consent import spared_by_purges
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.erasure import DueWipe, note_on_receipts
from classroom.models.sources import FoundPerson, Source
from classroom.pipeline import Kind, Work
from classroom.school.removed import RemovedStudents


def replace_file(log: Source, content: bytes) -> None:
    """An observer's log stays even if it is empty, since it still tells that nobody else was visited."""
    is_observed = log.kind == Kind.OBSERVATIONS
    if not (log.lesson.has_teacher_among(spared_by_purges()) if is_observed else content):
        delete_source(log, outcome="emptied")
    elif content:
        # It follows from the old name, so that a second attempt replaces what a killed one left.
        name = stored_name(uuid.uuid5(uuid.NAMESPACE_URL, str(log.file.name)))
        default_storage.delete(name)
        _finish(log, default_storage.save(name, ContentFile(content)))
    else:
        _finish(log, "")


def cannot_be_read(log: Source) -> None:
    if not log.has_waited:
        lock_away(log)
    elif log.first_time is None:
        delete_source(log, outcome="unreadable")
    else:
        note_on_receipts(log.pk, "unreadable")
        log.jobs.filter(work=Work.READ).delete()
        keep_only_what_was_read(log)


def keep_only_what_was_read(log: Source) -> None:
    """For a log that is left without a file."""
    if log.kind == Kind.OBSERVATIONS and not log.lesson.has_teacher_among(spared_by_purges()):
        delete_source(log, outcome="emptied")
        return
    staying = FoundPerson.objects.filter(source=log, person__among=spared_by_purges())
    log.observations.exclude(students=None).exclude(students__in=staying).delete()
    log.found_people.exclude(pk__in=staying).delete()
    scrub = scrubber_for(log.lesson)
    for event in set(log.observations.values_list("event", flat=True)):
        log.observations.filter(event=event).update(event=scrub(event))
    _finish(log, "")


def mentions(removed: RemovedStudents, log: Source, events: Iterable[str] = ()) -> bool:
    return any(removed.scrub(text) != text for text in (log.name, *log.labels_elsewhere, *events))


def cut_down_soon(log: Source) -> None:
    """At once, unless its owner must first have the time to put its other lessons in their places."""
    DueWipe.objects.get_or_create(source_id=log.pk)
    if len(log.findings.get("parts", ())) > 1:
        lock_away(log)
    else:
        purge([log])


def _finish(log: Source, file: str) -> None:
    delete_files_on_commit([log.file.name])
    scrub, removed = scrubber_for(log.lesson), RemovedStudents()
    Source.objects.filter(pk=log.pk).update(
        **purged(),
        file=file,
        name=scrub(removed.scrub(log.name)),
        lesson_key=scrub(removed.scrub(log.lesson_key)),
        labels_elsewhere=[],
        findings={},
        columns={},
        visit_events=None,
        parts_to_send={},
    )
