"""The quick part of keeping a video's postures right. It loads no model."""

import hashlib
from dataclasses import replace

from django.db.models import F, QuerySet

from classroom.inputs.postures import batches
from classroom.inputs.postures.batches import Poses
from classroom.models.jobs import STOPPED
from classroom.models.lessons import Lesson
from classroom.models.postures import PoseBatch, RoomPoses
from classroom.models.videos import Video
from classroom.pipeline import Work
from reid.posture.classifier import PoseClassifier


def update_postures(video: Video) -> None:
    """Call it in the checkpoint that changes the video's figures."""
    # A reading that was cut short has left batches, and no postures.
    unfinished = video.pose_batches.exclude(student__in=video.source.postures.values("student"))
    batches.store_postures(video, batches.trim(video) | set(unfinished.values_list("student", flat=True)))
    stopped = video.source.jobs.filter(work=Work.READ_POSTURES, state__in=STOPPED)
    if stopped.exists() and not batches.unread_boxes(video):
        stopped.delete()


def lacks_postures(video: Video) -> bool:
    # A job that is under way looks again before it ends, and one that was stopped waits for its user.
    return not video.source.jobs.unfinished(Work.READ_POSTURES) and bool(batches.unread_boxes(video))


def digest(adapted: bytes | memoryview) -> str:
    return hashlib.sha256(adapted).hexdigest()[:12] if adapted else ""


def outdated_batches(lesson: Lesson) -> QuerySet[PoseBatch]:
    """Those that the room's classifier has not read, and still could."""
    room = RoomPoses.objects.filter(room=lesson.room_id).first()
    if room is None:
        return PoseBatch.objects.none()
    own = PoseBatch.objects.filter(video__source__lesson=lesson, model=room.model)
    return own.exclude(features="").exclude(classifier=digest(room.adapted))


def room_classifier(lesson: Lesson) -> tuple[PoseClassifier, str]:
    room = RoomPoses.objects.get(room=lesson.room_id)
    return PoseClassifier.from_bytes(bytes(room.adapted or room.base)), digest(room.adapted)


def classify_again(lesson: Lesson) -> None:
    """With what the room has learned since. Each batch keeps its earlier reading, for an undo."""
    if not (outdated := list(outdated_batches(lesson))):
        return
    classifier, its_digest = room_classifier(lesson)
    for batch in outdated:
        poses = replace(Poses.of(batch), probabilities=classifier.probabilities(batches.load_features(batch)))
        batch.packed_before, batch.classifier_before = batch.packed, batch.classifier
        batch.packed, batch.classifier = poses.to_bytes(), its_digest
        batch.save()
    _store_postures(lesson)


def undo_classifying(lesson: Lesson) -> None:
    redone = PoseBatch.objects.filter(video__source__lesson=lesson).exclude(packed_before=b"")
    if redone.update(packed=F("packed_before"), classifier=F("classifier_before")):
        _store_postures(lesson)


def forget_earlier_poses(lesson: Lesson) -> None:
    PoseBatch.objects.filter(video__source__lesson=lesson).update(packed_before=b"", classifier_before="")


def _store_postures(lesson: Lesson) -> None:
    for video in Video.objects.filter(source__lesson=lesson).defer("backdrop"):
        batches.store_postures(video, set(video.pose_batches.values_list("student", flat=True)))
