import uuid

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F
from django.utils.translation import gettext as _

from classroom.consent.services import check_teachers_consent
from classroom.deletion import delete_files_on_commit
from classroom.erasure.models import note_on_receipts
from classroom.jobs.models import Work
from classroom.jobs.queue import enqueue, update_results
from classroom.lessons.models import Lesson
from classroom.results.models import Analysis
from classroom.sources.models import Source
from classroom.sources.remembering import ANSWERS, remember_answers
from classroom.videos.files import delete_unused
from classroom.writes import TooLarge, check_row

MOST_VIDEO_BYTES = 20 * 10**9
MOST_TABLE_BYTES = 5 * 10**9


def check_new_source(source: Source, *, size: int) -> None:
    check_row(source, exclude=["file"])
    check_teachers_consent(source.lesson, on_video=source.is_video)
    if size == 0:
        raise ValidationError(_("%s is empty. Save or export it again, and upload that.") % source.name)
    if source.is_video and size > MOST_VIDEO_BYTES:
        raise TooLarge(
            _("%s is larger than the limit of 20 GB for a video. Upload it in parts.") % source.name
        )
    if not source.is_video and size > MOST_TABLE_BYTES:
        raise TooLarge(_("%s is larger than the limit of 5 GB for a log. Split it by lesson.") % source.name)


def stored_name(key: uuid.UUID) -> str:
    """Nothing of the user's file name, which may hold a child's."""
    return f"sources/{key}"


def add_source(source: Source, *, content: File) -> Source:
    check_new_source(source, size=content.size)
    name = default_storage.save(stored_name(uuid.uuid4()), content)
    with transaction.atomic():
        if Lesson.objects.filter(pk=source.lesson_id).exists():
            return start_reading(source, stored_as=name)
        delete_files_on_commit([name])
    raise ValidationError(_("That lesson has just been deleted."))


@transaction.atomic
def start_reading(source: Source, *, stored_as: str) -> Source:
    source.file.name = stored_as
    source.save()
    enqueue(Work.READ, lesson=source.lesson, source=source)
    return source


@transaction.atomic
def change_source(source: Source) -> Source:
    """Save the user's answers about a file, and leave alone what a worker writes on the same row."""
    check_row(source)
    stored = Source.objects.get(pk=source.pk)
    source.taps.update(offset=F("offset") + source.offset - stored.offset)
    source.findings = stored.findings
    if changed := {name for name in ANSWERS if getattr(source, name) != getattr(stored, name)}:
        source.findings["remembered"] = [
            name for name in stored.findings.get("remembered", ()) if name not in changed
        ]
    was_asked_events = stored.findings.get("question") == "visit_events"
    if was_asked_events or "visit_events" in changed:
        source.findings.pop("known_events", None)
    if was_asked_events or changed:
        remember_answers(source)
    source.save(update_fields=["offset", "is_teachers", "lesson_key", "findings", *ANSWERS])
    if source.is_video or source.is_tapped:
        update_results(source.lesson)
    else:
        enqueue(Work.READ, lesson=source.lesson, source=source)
    return source


@transaction.atomic
def delete_source(source: Source, *, outcome: str = "deleted") -> None:
    """`outcome` is what an erasure that is under way counts it as."""
    pk = source.pk
    if Source.objects.filter(pk=pk).exclude(is_purge_due=False, locked_until=None).exists():
        note_on_receipts(pk, outcome)
    delete_files_on_commit(Source.objects.filter(pk=pk).values_list("file", flat=True))
    source.delete()
    delete_unused(pk)
    # The stops may have come from this file.
    Analysis.objects.filter(lesson=source.lesson).delete()
    source.lesson.jobs.filter(source=None).delete()
    update_results(source.lesson)
