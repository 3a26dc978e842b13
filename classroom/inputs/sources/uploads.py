"""Resumable uploads. The bytes on disk are the only record of how far one has come."""

import datetime
import shutil
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from filelock import FileLock

from classroom.core.storage import MovableFile
from classroom.core.writes import TooLarge
from classroom.inputs.sources.services import check_new_source, start_reading, stored_name
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.sources import Source, Upload
from classroom.school.consent.services import check_teachers_consent
from classroom.school.site_clock import trusted_now

KEEP_UNFINISHED = datetime.timedelta(days=7)


class WrongOffset(Exception):
    """The client's idea of how much has arrived differs from ours."""


def begin(upload: Upload) -> Upload:
    source = _new_source(upload)
    check_new_source(source, size=upload.size)
    if upload.size > shutil.disk_usage(settings.PARTIAL_UPLOADS).free:
        raise TooLarge(_("The server's disk has no room for %s. Free some space on it first.") % source.name)
    upload.save()
    return upload


def bytes_received(upload: Upload) -> int:
    """Also completes an upload whose last bytes arrived just before the server went down."""
    with _lock(upload):
        return _settle(upload)


def append(upload: Upload, *, offset: int, chunk: IO[bytes], length: int) -> int:
    with _lock(upload):
        if offset != _settle(upload):
            raise WrongOffset
        if offset + length > upload.size:
            raise TooLarge(_("That is more than the size that was announced for this upload."))
        if length:
            with _partial(upload).open("ab") as partial:
                shutil.copyfileobj(chunk, partial)
        return _settle(upload)


@transaction.atomic
def discard(upload: Upload) -> None:
    """Give up an unfinished upload. A finished one's file belongs to its source, and stays."""
    if Upload.objects.filter(pk=upload.pk, source=None).delete()[0]:
        delete_files_on_commit([stored_name(upload.pk)])
        transaction.on_commit(lambda: _partial(upload).unlink(missing_ok=True))


def discard_strays() -> None:
    """What this host holds of uploads that are gone."""
    partials = [path for path in settings.PARTIAL_UPLOADS.iterdir() if not path.suffix]
    if partials:
        known = {str(pk) for pk in Upload.objects.filter(source=None).values_list("pk", flat=True)}
        for partial in partials:
            if partial.name not in known:
                partial.unlink(missing_ok=True)


def discard_abandoned() -> None:
    for upload in Upload.objects.filter(source=None, created_at__lt=trusted_now() - KEEP_UNFINISHED):
        discard(upload)


def _settle(upload: Upload) -> int:
    upload = get_object_or_404(Upload, pk=upload.pk)
    if upload.source_id:
        return upload.size
    source, partial, name = _new_source(upload), _partial(upload), stored_name(upload.pk)
    check_teachers_consent(upload.lesson, on_video=source.type.shows_people)
    if partial.exists():
        if (received := partial.stat().st_size) < upload.size:
            return received
        default_storage.delete(name)
        with partial.open("rb") as content:
            default_storage.save(name, MovableFile(content, str(partial)))
        partial.unlink(missing_ok=True)
    elif not default_storage.exists(name):
        return 0
    with transaction.atomic():
        if Upload.objects.filter(pk=upload.pk).exists():
            upload.source = start_reading(source, stored_as=name)
            upload.source_fields = {}  # They hold the file's name, which an erasure would have to find too.
            upload.save(update_fields=["source", "source_fields"])
            return upload.size
        # It was given up or erased while it was being stored.
        delete_files_on_commit([name])
    raise Http404


def _new_source(upload: Upload) -> Source:
    return Source(lesson=upload.lesson, uploaded_by=upload.user, **upload.source_fields)


def _partial(upload: Upload) -> Path:
    return settings.PARTIAL_UPLOADS / str(upload.pk)


def _lock(upload: Upload) -> FileLock:
    # A fixed set of lock files, so that none is left behind per upload.
    return FileLock(settings.PARTIAL_UPLOADS / f"{upload.pk.hex[:2]}.lock")
