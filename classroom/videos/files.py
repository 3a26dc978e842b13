"""The files that are made from a video. Each video has a folder, so that none can be overlooked."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from classroom.deletion import delete_files_on_commit
from classroom.postures.models import PoseBatch
from classroom.storage import MovableFile
from classroom.videos.models import MaskedCopy, Stretch, Video

ABANDONED_SECONDS = 600


def store(video: Video, suffix: str, content: File) -> str:
    """Call it inside a checkpoint, so that `delete_unused` cannot come between the file and its row."""
    return default_storage.save(f"{_folder(video.pk)}/{uuid.uuid4()}.{suffix}", content)


def store_draft(video: Video, suffix: str, draft: Path) -> str:
    with draft.open("rb") as content:
        return store(video, suffix, MovableFile(content, str(draft)))


def delete_unused(source_id: int) -> None:
    """Whatever no row refers to, which includes what a killed worker left behind."""
    rows = [
        *Stretch.objects.filter(video=source_id).values_list("file", "crops"),
        *Video.objects.filter(pk=source_id).values_list("trails", "playback"),
        *MaskedCopy.objects.filter(video=source_id).values_list("file"),
        *PoseBatch.objects.filter(video=source_id).values_list("features"),
    ]
    folder = _folder(source_id)
    if default_storage.exists(folder):
        stored = {f"{folder}/{name}" for name in default_storage.listdir(folder)[1]}
        delete_files_on_commit(stored - {name for row in rows for name in row})


@contextmanager
def new_draft(video: Video) -> Iterator[Path]:
    draft = settings.DRAFTS / f"{video.pk}-{uuid.uuid4()}.mp4"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def discard_drafts(source_id: int) -> None:
    def discard() -> None:
        for draft in settings.DRAFTS.glob(f"{source_id}-*"):
            draft.unlink(missing_ok=True)

    transaction.on_commit(discard)


def discard_abandoned_drafts() -> None:
    for draft in settings.DRAFTS.iterdir():
        if timezone.now().timestamp() - draft.stat().st_mtime > ABANDONED_SECONDS:
            draft.unlink()


def _folder(source_id: int) -> str:
    return f"videos/{source_id}"
