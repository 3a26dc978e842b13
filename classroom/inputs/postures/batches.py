"""What is stored of a video's poses, kept in step with who is who in it and who consents."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.core.files.base import ContentFile
from django.db.models import QuerySet

from analytics.participation.behaviours import PostureSeries
from classroom.jobs import files
from classroom.models.consent import with_posture
from classroom.models.lessons import Lesson
from classroom.models.postures import PoseBatch, Postures
from classroom.models.videos import Figure, Video
from reid.identity.identity_boxes import fingerprints
from reid.packing import pack, unpack
from reid.posture.sampling import sample_rows
from reid.posture.sequence import postures_of

FORMAT = 1

Boxes = tuple[np.ndarray, np.ndarray]  # times and boxes


@dataclass(frozen=True, eq=False)
class Poses:
    times: np.ndarray
    boxes: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def of(cls, batch: PoseBatch) -> "Poses":
        return cls(**unpack(FORMAT, bytes(batch.packed)))

    def only(self, rows: np.ndarray) -> "Poses":
        return Poses(self.times[rows], self.boxes[rows], self.probabilities[rows])

    def to_bytes(self) -> bytes:
        return pack(FORMAT, **{**vars(self), "probabilities": self.probabilities.astype(np.float16)})


def named_boxes(video: Video) -> dict[int, Boxes]:
    """By person, their boxes at the moments at which posture is read."""
    figures = Figure.objects.filter(found_person__source=video.pk).exclude(found_person__person=None)
    parts = defaultdict(list)
    for figure in figures.select_related("found_person").only("packed_boxes", "found_person__person"):
        parts[figure.found_person.person_id or 0].append(figure.boxes)
    named = {}
    for student, own in parts.items():
        times, boxes = np.concatenate([each.times for each in own]), np.vstack([each.boxes for each in own])
        order = np.argsort(times, kind="stable")
        rows = order[sample_rows(times[order])]
        named[student] = times[rows], boxes[rows]
    return named


def students_to_read(video: Video) -> set[int]:
    """Those who were there and have that consent. A masked copy is too blurred to read."""
    present = video.source.lesson.placements.filter(is_absent=False, student__among=with_posture())
    students = set(present.values_list("student", flat=True)) if has_original(video) else set()
    if not students:
        return students
    guessed = awaiting_confirmation(video.source.lesson).filter(found_person__source=video.pk)
    return students - set(guessed.values_list("found_person__person", flat=True))


def awaiting_confirmation(lesson: Lesson) -> QuerySet[Figure]:
    """A guessed name could be on a classmate without that consent, unless the class has none."""
    if not lesson.placements.filter(is_absent=False).exclude(student__among=with_posture()).exists():
        return Figure.objects.none()
    students = lesson.placements.filter(student__among=with_posture()).values("student")
    named = Figure.objects.filter(found_person__source__lesson=lesson, found_person__person__in=students)
    return named.exclude(basis=Figure.Basis.CONFIRMED)


def has_original(video: Video) -> bool:
    return Video.objects.filter(pk=video.pk).exclude(source__file="").exists()


def unread_boxes(video: Video) -> dict[int, Boxes]:
    if not (students := students_to_read(video)):
        return {}
    read, unread = _poses_by_student(video.pose_batches.all()), {}
    for student, (times, boxes) in named_boxes(video).items():
        done = fingerprints(read[student].times, read[student].boxes) if student in read else np.empty(0)
        if student in students and (rows := ~np.isin(fingerprints(times, boxes), done)).any():
            unread[student] = times[rows], boxes[rows]
    return unread


def trim(video: Video) -> set[int]:
    """Drops whatever a corrected name has made someone else's. Gives the students it touched."""
    if not video.pose_batches.exists():
        return set()
    marks = defaultdict(list, {pk: fingerprints(*own).tolist() for pk, own in named_boxes(video).items()})
    touched = set()
    for batch in video.pose_batches.all():
        poses = Poses.of(batch)
        kept = np.isin(fingerprints(poses.times, poses.boxes), marks[batch.student_id])
        if kept.all():
            continue
        touched.add(batch.student_id)
        if kept.any():
            save_batch(batch, poses.only(kept), load_features(batch)[kept] if batch.features else None)
        else:
            batch.delete()
    crops = video.pose_crops.values_list("pk", "student", "fingerprint")
    video.pose_crops.filter(pk__in=[pk for pk, student, mark in crops if mark not in marks[student]]).delete()
    if touched:
        files.delete_unused(video.pk)
    return touched


def save_batch(batch: PoseBatch, poses: Poses, features: np.ndarray | None) -> None:
    batch.packed, batch.packed_before = poses.to_bytes(), b""
    if features is not None:
        # A student who sits still has the same row again and again.
        is_new = np.r_[True, (features[1:] != features[:-1]).any(axis=1)]
        packed = pack(FORMAT, features=features[is_new], rows=np.cumsum(is_new) - 1)
        batch.features = files.store(batch.video, "poses", ContentFile(packed))
    batch.save()


def load_features(batch: PoseBatch) -> np.ndarray:
    with batch.features.open("rb") as stored:
        arrays = unpack(FORMAT, stored.read())
    return arrays["features"][arrays["rows"]]


def store_postures(video: Video, students: Iterable[int]) -> None:
    students = list(students)
    batches = list(video.pose_batches.filter(student__in=students))
    made_with = {
        each.student_id: {"model": each.model, "room_classifier": each.classifier} for each in batches
    }
    Postures.objects.filter(source=video.pk, student__in=students).delete()
    Postures.objects.bulk_create(
        Postures(
            source_id=video.pk,
            student_id=student,
            packed=PostureSeries(
                poses.times, postures_of(poses.times, poses.boxes, poses.probabilities.astype(float))
            ).to_bytes(),
            made_with=made_with[student],
        )
        for student, poses in _poses_by_student(batches).items()
    )


def _poses_by_student(batches: Iterable[PoseBatch]) -> dict[int, Poses]:
    parts = defaultdict(list)
    for batch in batches:
        parts[batch.student_id].append(vars(Poses.of(batch)).values())
    joined = {student: Poses(*map(np.concatenate, zip(*own, strict=True))) for student, own in parts.items()}
    return {student: poses.only(np.argsort(poses.times)) for student, poses in joined.items()}
