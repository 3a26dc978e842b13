"""Which crops to ask a teacher about, and what their labels were worth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import GroupKFold

from reid.posture.classifier import PoseClassifier
from reid.posture.kinds import Pose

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
    """Rows of `features`, the most useful first."""
    ranked = np.sort(classifier.probabilities(features), axis=1)
    return np.argsort(ranked[:, -1] - ranked[:, -2])[:count]


def held_out(
    base: PoseClassifier, features: np.ndarray, poses: np.ndarray, groups: Sequence | np.ndarray
) -> HeldOut | None:
    """None until there are enough labels, of two poses and two groups at the least."""
    features, poses = np.asarray(features), np.asarray(poses, int)
    counted = [pose for pose in Pose if (poses == pose).sum() >= FEWEST_OF_A_POSE]
    folds = min(FOLDS, len(set(groups)))
    if len(poses) < FEWEST_LABELS or len(counted) < 2 or folds < 2:
        return None
    answers = np.empty_like(poses)
    for learned, tested in GroupKFold(folds).split(features, groups=groups):
        adapted = base.adapted(features[learned], poses[learned])
        answers[tested] = adapted.probabilities(features[tested]).argmax(axis=1)
    before, after = (
        {pose: float((given[poses == pose] == pose).mean()) for pose in counted}
        for given in (base.probabilities(features).argmax(axis=1), answers)
    )
    return HeldOut(float(np.mean([*before.values()])), float(np.mean([*after.values()])), after)
