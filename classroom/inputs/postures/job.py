"""The job that reads poses from a video, some minutes at a time, once its people have names."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from django.utils import timezone

from classroom.core.storage import local_path
from classroom.inputs.postures import batches
from classroom.inputs.postures.batches import Boxes, Poses
from classroom.inputs.postures.upkeep import room_classifier
from classroom.inputs.sources.deadlines import deadlines
from classroom.jobs.attempt import Attempt
from classroom.models.jobs import Job, State, Step
from classroom.models.postures import PoseBatch, PoseCrop, RoomPoses
from classroom.models.videos import CROP_SIDE, Video
from classroom.pipeline import Work
from reid.identity.identity_boxes import fingerprints
from reid.posture.learning import most_useful
from reid.posture.model import PostureModel, load_posture_model
from reid.posture.reading import read_video
from reid.video.stills import jpeg

BATCH_SECONDS = 300
CROPS_A_BATCH = 60


def read_postures(attempt: Attempt, video: Video) -> None:
    attempt.begin(Step.LOADING_MODELS, 0)
    model = load_posture_model()
    with attempt.checkpoint():
        _start_room(video, model)
    attempt.begin(Step.READING_POSTURES, 0)
    # Names can be corrected while this runs.
    while True:
        naming = _naming(video)
        if unread := batches.unread_boxes(video):
            with local_path(video.source.file, attempt.scratch) as path:
                for students, times, boxes in _in_batches(unread):
                    _read(attempt, video, path, model, students, (times, boxes), naming)
                    if _naming(video) != naming:
                        break
        _work_out_postures(attempt, video)
        with attempt.checkpoint():
            if not batches.unread_boxes(video):
                with attempt.finish():
                    return


def _start_room(video: Video, model: PostureModel) -> None:
    room = video.source.lesson.room_id
    # What one model's features taught means nothing for another's.
    RoomPoses.objects.filter(room=room).exclude(model=model.name).delete()
    RoomPoses.objects.get_or_create(
        room_id=room, defaults={"model": model.name, "base": model.classifier.to_bytes()}
    )


def _naming(video: Video) -> tuple[int, str] | None:
    """It changes whenever the names may have."""
    jobs = Job.objects.filter(lesson=video.source.lesson_id, work=Work.FIND_VISITS)
    return jobs.values_list("attempt", "state").first()


def _in_batches(unread: dict[int, Boxes]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    students = np.concatenate([np.full(len(times), pk) for pk, (times, _boxes) in unread.items()])
    times, boxes = map(np.concatenate, zip(*unread.values(), strict=True))
    order = np.argsort(times, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(times[order] // BATCH_SECONDS)) + 1):
        yield students[rows], times[rows], boxes[rows]


def _read(
    attempt: Attempt,
    video: Video,
    path: Path,
    model: PostureModel,
    students: np.ndarray,
    seen: Boxes,
    naming: object,
) -> None:
    (times, boxes), pictures = seen, dict[int, bytes]()

    def keep_picture(row: int, crop: np.ndarray) -> None:
        pictures[row] = jpeg(crop, CROP_SIDE)

    features = read_video(
        path,
        times,
        boxes,
        model,
        name=video.source.name,
        on_progress=lambda time: attempt.report(time / video.duration),
        on_crop=keep_picture,
    )
    classifier, its_digest = room_classifier(video.source.lesson)
    poses, pictured = Poses(times, boxes, classifier.probabilities(features)), np.array(sorted(pictures), int)
    offered = (
        pictured[most_useful(classifier, features[pictured], features[:0], CROPS_A_BATCH)] if pictures else []
    )
    marks = fingerprints(times, boxes)

    with attempt.checkpoint(is_progress=True):
        keeps_features = timezone.now() < deadlines(video.source).embeddings and batches.has_original(video)
        for student in np.unique(students).tolist():
            batch = PoseBatch(video=video, student_id=student, model=model.name, classifier=its_digest)
            own = students == student
            batches.save_batch(batch, poses.only(own), features[own] if keeps_features else None)
        PoseCrop.objects.bulk_create(
            PoseCrop(
                video=video,
                student_id=int(students[row]),
                time=float(times[row]),
                fingerprint=int(marks[row]),
                picture=pictures[row],
                features=features[row].astype("<f2").tobytes(),
                model=model.name,
            )
            for row in (offered if keeps_features else [])
        )
        if (
            _naming(video) != naming
            or video.source.lesson.jobs.filter(source=None, state=State.RUNNING).exists()
        ):
            batches.store_postures(video, batches.trim(video))


def _work_out_postures(attempt: Attempt, video: Video) -> None:
    """A student at a time, so that the database is never held for long."""
    for student in set(video.pose_batches.values_list("student", flat=True)):
        with attempt.checkpoint():
            batches.store_postures(video, [student])
