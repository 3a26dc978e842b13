"""Active learning: which crops to ask a teacher about, and what their labels were worth."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reid.posture.classifier import PoseClassifier
from reid.posture.kinds import Pose

TURNS = 3 * [Pose.HAND_RAISED, Pose.TURNED, Pose.DOWN, Pose.FORWARD] + [Pose.CANNOT_TELL]
FEWEST_LABELS = 20
FEWEST_OF_A_POSE = 3
FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """Balanced accuracy on pupils whose labels were not learned from, over the poses in `recall`."""

    before: float
    after: float
    recall: dict[Pose, float]


def most_useful(
    classifier: PoseClassifier, features: np.ndarray, labelled_features: np.ndarray, count: int
) -> np.ndarray:
    """Rows of `features`, the most useful first.

    The poses take turns. Each offers the crop that it is least sure of, and that is unlike any
    labelled or offered already.
    """
    count = min(count, len(features))
    if count <= 0:
        return np.empty(0, int)
    features = np.asarray(features, np.float32)
    probabilities = classifier.probabilities(features)
    ranked, answers = np.sort(probabilities, axis=1), probabilities.argmax(axis=1)
    doubts = 1 - (ranked[:, -1] - ranked[:, -2])
    # Squared distances, capped so that an odd crop is worth no more than one that is merely new.
    novelties = np.full(len(features), features.var(axis=0).sum())
    if len(labelled_features):
        from sklearn.metrics import pairwise_distances_argmin_min  # a second to load, and seldom needed

        nearest = pairwise_distances_argmin_min(features, np.asarray(labelled_features, np.float32))[1]
        novelties = np.minimum(novelties, nearest**2)
    chosen: list[int] = []
    for pose in itertools.islice(itertools.cycle(TURNS), count):
        worth = doubts * novelties * np.where(answers == pose, 1, 0.1 * probabilities[:, pose])
        worth[chosen] = -1
        chosen.append(int(worth.argmax()))
        novelties = np.minimum(novelties, ((features - features[chosen[-1]]) ** 2).sum(axis=1))
    return np.array(chosen)


def held_out(
    base: PoseClassifier, features: np.ndarray, poses: np.ndarray, groups: Sequence | np.ndarray
) -> HeldOut | None:
    """None until there are enough labels, of two poses and two groups at the least."""
    features, poses = np.asarray(features), np.asarray(poses, int)
    counted = [pose for pose in Pose if (poses == pose).sum() >= FEWEST_OF_A_POSE]
    folds = min(FOLDS, len(set(groups)))
    if len(poses) < FEWEST_LABELS or len(counted) < 2 or folds < 2:
        return None
    from sklearn.model_selection import GroupKFold  # a second to load, and seldom needed

    answers = np.empty_like(poses)
    for learned, tested in GroupKFold(folds).split(features, groups=groups):
        adapted = base.adapted(features[learned], poses[learned])
        answers[tested] = adapted.probabilities(features[tested]).argmax(axis=1)
    before, after = (
        {pose: float((given[poses == pose] == pose).mean()) for pose in counted}
        for given in (base.probabilities(features).argmax(axis=1), answers)
    )
    return HeldOut(float(np.mean([*before.values()])), float(np.mean([*after.values()])), after)
