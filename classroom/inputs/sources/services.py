import uuid

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils.translation import gettext as _

from classroom.core.writes import TooLarge, check_row
from classroom.jobs.files import delete_unused
from classroom.jobs.queue import enqueue, update_results
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.erasure import note_on_receipts
from classroom.models.lessons import Lesson
from classroom.models.results import Analysis
from classroom.models.sources import Source
from classroom.pipeline import Work
from classroom.school.consent.services import check_teachers_consent


def check_new_source(source: Source, *, size: int) -> None:
    check_row(source, exclude=["file"])
    check_teachers_consent(source.lesson, on_video=source.type.shows_people)
    if size == 0:
        raise ValidationError(_("%s is empty. Save or export it again, and upload that.") % source.name)
    if size > (most := source.type.most_gigabytes) * 10**9:
        raise TooLarge(
            _("%(file)s is larger than the limit of %(most)d GB. Split it, and upload the parts.")
            % {"file": source.name, "most": most}
        )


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
