"""A room learns from labels for its later videos, if that does better on students left out."""

from collections.abc import Iterable, Mapping

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from classroom.models.consent import with_posture
from classroom.models.postures import PoseCrop, RoomPoses
from reid.posture.classifier import PoseClassifier
from reid.posture.learning import held_out, most_useful

MOST_CANDIDATES = 3000
MOST_LABELS = 2000


def crops_of(room: RoomPoses) -> QuerySet[PoseCrop]:
    in_room = PoseCrop.objects.filter(video__source__lesson__room=room.pk, model=room.model)
    return in_room.filter(student__among=with_posture())


def crops_to_label(room: RoomPoses, among: QuerySet[PoseCrop], count: int) -> list[int]:
    """The most useful first."""
    waiting = crops_of(room).filter(pk__in=among, pose=None).order_by("-pk")[:MOST_CANDIDATES]
    packed = dict(waiting.values_list("pk", "features"))
    if not packed:
        return []
    classifier = PoseClassifier.from_bytes(bytes(room.adapted or room.base))
    features = _unpacked(packed.values(), classifier)
    labelled = _unpacked(_labelled(room).values_list("features", flat=True), classifier)
    return np.array([*packed])[most_useful(classifier, features, labelled, count)].tolist()


def label(room: RoomPoses, among: QuerySet[PoseCrop], poses: Mapping[int, int | None]) -> None:
    with transaction.atomic():
        for pose in set(poses.values()):
            among.filter(pk__in=[pk for pk, given in poses.items() if given == pose]).update(pose=pose)
    retrain(room)


def retrain(room: RoomPoses) -> None:
    base = PoseClassifier.from_bytes(bytes(room.base))
    rows = list(_labelled(room).values_list("features", "pose", "student"))
    features = _unpacked((row[0] for row in rows), base)
    poses, students = (np.array([row[column] for row in rows], int) for column in (1, 2))
    scores = held_out(base, features, poses, students)
    is_better = scores is not None and scores.after > scores.before
    room.adapted = base.adapted(features, poses).to_bytes() if is_better else b""
    room.scores = scores and {
        "labels": len(rows),
        "before": scores.before,
        "after": scores.after,
        "recall": {pose.name: share for pose, share in scores.recall.items()},
    }
    with transaction.atomic():
        # The fit ran outside the transaction, and someone may have withdrawn meanwhile.
        if with_posture().filter(pk__in=students.tolist()).count() < len(set(students)):
            return retrain(room)
        RoomPoses.objects.filter(pk=room.pk, model=room.model).update(
            adapted=room.adapted, scores=room.scores
        )
        room.trained_on.set(set(students.tolist()) if is_better else [])
    return None


def _labelled(room: RoomPoses) -> QuerySet[PoseCrop]:
    return crops_of(room).exclude(pose=None).order_by("-pk")[:MOST_LABELS]


def _unpacked(features: Iterable[bytes | memoryview], classifier: PoseClassifier) -> np.ndarray:
    return np.frombuffer(b"".join(features), "<f2").reshape(-1, len(classifier.weights))
