"""Each room left out in turn, and ways to part it into examples to label and examples to test on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.cluster import KMeans

from reid.posture import training
from reid.posture.classifier import PoseClassifier
from reid.posture.dataset import Example
from reid.posture.head import Head
from reid.posture.kinds import Pose

POSES = [pose for pose in Pose if pose != Pose.CANNOT_TELL]
LABELS_A_POSE, DRAWS = 50, 3
SCENES, FEWEST_ON_A_SIDE = 16, 8


@dataclass(frozen=True, eq=False)
class Room:
    """A room, and our model as fitted without it."""

    name: str
    rows: np.ndarray  # among all the examples
    examples: list[Example]
    poses: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]  # rows of this room: to label from, and to test on
    head: Head
    features: np.ndarray

    def score(self, classifier: PoseClassifier, rows: np.ndarray | slice = slice(None)) -> float:
        return balanced_accuracy(
            classifier.probabilities(self.features[rows]).argmax(axis=1), self.poses[rows]
        )

    def learned(self, rows: np.ndarray) -> PoseClassifier:
        return self.head.classifier.adapted(self.features[rows], self.poses[rows])


def leave_out(examples: Sequence[Example], training_set: training.TrainingSet) -> Iterator[Room]:
    for name in sorted({example.room for example in examples}):
        rows = np.flatnonzero([example.room == name for example in examples])
        own, poses = (
            [examples[row] for row in rows.tolist()],
            training_set.poses[training_set.unaltered[rows]],
        )
        groups = scenes(own)
        splits = [halves(groups, poses, seed) for seed in range(DRAWS)]
        head = training.fit(training_set, np.flatnonzero(training_set.rooms != name))
        features = training.features_of(head.pooling, training_set.tokens, training_set.unaltered[rows])
        yield Room(name, rows, own, poses, splits, head, features)


def balanced_accuracy(answers: np.ndarray, poses: np.ndarray) -> float:
    """The mean recall of the four poses. "Cannot tell" is a wrong answer."""
    return float(np.mean([(answers[poses == pose] == pose).mean() for pose in POSES if pose in poses]))


def scenes(examples: Sequence[Example]) -> np.ndarray:
    """The stills come shuffled, so those taken moments apart are found by their looks."""
    images, rows = np.unique([str(example.image) for example in examples], return_inverse=True)
    small = (np.asarray(cv2.imread(image, cv2.IMREAD_REDUCED_GRAYSCALE_8)) for image in images)
    thumbnails = np.array(
        [cv2.resize(each, (64, 36), interpolation=cv2.INTER_AREA).ravel() for each in small]
    )
    return KMeans(SCENES, n_init=3, random_state=0).fit_predict(thumbnails.astype(float))[rows]


def columns(examples: Sequence[Example]) -> np.ndarray:
    """Quarters of the picture from left to right, which mostly hold different pupils."""
    middles = np.array([example.box[0] + example.box[2] / 2 for example in examples])
    return np.digitize(middles, np.percentile(middles, [25, 50, 75]))


def halves(groups: np.ndarray, poses: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of half the groups, and the other rows. Both hold some of every pose, if any halves do."""
    random, names = np.random.RandomState(seed), np.unique(groups)
    for _ in range(100):
        is_first = np.isin(groups, random.permutation(names)[::2])
        counts = [(poses[side] == pose).sum() for side in (is_first, ~is_first) for pose in POSES]
        if min(counts) >= FEWEST_ON_A_SIDE:
            break
    return random.permutation(np.flatnonzero(is_first)), np.flatnonzero(~is_first)


def labels_from(rows: np.ndarray, poses: np.ndarray) -> np.ndarray:
    return np.concatenate([rows[poses[rows] == pose][:LABELS_A_POSE] for pose in POSES])
