"""The files that are made from a video. Each video has a folder, so that none can be overlooked."""

import uuid
from collections.abc import Iterable
from pathlib import Path

from django.core.files import File
from django.db import transaction

from classroom.core.storage import MovableFile, area
from classroom.jobs.scratch import running_tags
from classroom.models.doomed_files import delete_files_on_commit
from classroom.models.jobs import Job
from classroom.models.postures import PoseBatch
from classroom.models.videos import MaskedCopy, Segment, Video


def store(video: Video, suffix: str, content: File, *, tag: str = "") -> str:
    """With an attempt's tag, `delete_unused` spares it while that runs. Without, call it in a checkpoint.

    A large file needs the tag, since all other writers wait for a checkpoint.
    """
    return area().save(f"{_folder(video.pk)}/{tag}_{uuid.uuid4()}.{suffix}", content)


def store_draft(video: Video, suffix: str, draft: Path, *, tag: str) -> str:
    with draft.open("rb") as content:
        return store(video, suffix, MovableFile(content, str(draft)), tag=tag)


@transaction.atomic
def delete_unused(source_id: int) -> None:
    """Whatever no row refers to, which includes what a killed worker left behind."""
    rows = [
        *Segment.objects.filter(video=source_id).values_list("file", "crops"),
        *Video.objects.filter(pk=source_id).values_list("tracks", "playback"),
        *MaskedCopy.objects.filter(video=source_id).values_list("file"),
        *PoseBatch.objects.filter(video=source_id).values_list("features"),
    ]
    folder = _folder(source_id)
    unused = set(area().names(folder)) - {name for row in rows for name in row}
    on_their_way = tuple(f"{folder}/{tag}_" for tag in running_tags()) if unused else ()
    delete_files_on_commit(name for name in unused if not name.startswith(on_their_way))


def delete_leftovers(jobs: Iterable[Job]) -> None:
    """Of attempts that did not get to their end."""
    for source_id in {(job.parent or job).source_id for job in jobs}:
        if source_id:
            delete_unused(source_id)


def _folder(source_id: int) -> str:
    return f"videos/{source_id}"
