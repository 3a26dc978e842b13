"""The quick part of keeping a video's postures right. It loads no model."""

import hashlib

from django.db.models import QuerySet

from classroom.jobs.models import STOPPED, State, Work
from classroom.jobs.queue import enqueue
from classroom.postures import batches
from classroom.postures.models import PoseBatch, RoomPoses
from classroom.videos.models import Video


def update_postures(video: Video) -> None:
    """Call it in the checkpoint that changes the video's figures."""
    # A reading that was cut short has left batches, and no postures.
    unfinished = video.pose_batches.exclude(student__in=video.source.postures.values("student"))
    batches.store_postures(video, batches.trim(video) | set(unfinished.values_list("student", flat=True)))
    if batches.unread_boxes(video):
        _ask_for_reading(video)
    elif not outdated_batches(video).exists():
        video.source.jobs.filter(work=Work.READ_POSTURES, state__in=STOPPED).delete()


def read_again_if_outdated(video: Video) -> None:
    if outdated_batches(video).exists():
        _ask_for_reading(video)


def _ask_for_reading(video: Video) -> None:
    # A job that is under way looks again before it ends, and one that was stopped waits for its user.
    if not video.source.jobs.filter(work=Work.READ_POSTURES).exclude(state=State.DONE).exists():
        enqueue(Work.READ_POSTURES, lesson=video.source.lesson, source=video.source)


def digest(adapted: bytes | memoryview) -> str:
    return hashlib.sha256(adapted).hexdigest()[:12] if adapted else ""


def outdated_batches(video: Video) -> QuerySet[PoseBatch]:
    """Those that the room's classifier has not read, and still could."""
    room = RoomPoses.objects.filter(room=video.source.lesson.room_id).first()
    if room is None:
        return PoseBatch.objects.none()
    return (
        video.pose_batches.filter(model=room.model)
        .exclude(features="")
        .exclude(classifier=digest(room.adapted))
    )
