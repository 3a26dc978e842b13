"""From a crop's features to its pose: a linear classifier that a room's own labels can adjust."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from reid.packing import pack, unpack
from reid.posture.kinds import Pose

FORMAT = 1


@dataclass(frozen=True, eq=False)
class PoseClassifier:
    weights: np.ndarray  # (d, poses)
    biases: np.ndarray  # (poses,)
    # How far labels may be expected to move a weight, as a standard deviation.
    freedom: float = 0.1

    @classmethod
    def identity(cls) -> "PoseClassifier":
        """For features that are log probabilities already."""
        return cls(np.eye(len(Pose)), np.zeros(len(Pose)))

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return softmax(self._scores(features), axis=1)

    def adapted(self, features: np.ndarray, poses: np.ndarray) -> "PoseClassifier":
        """The nearest classifier that fits the labels. The fewer they are, the less it moves."""
        poses = np.asarray(poses, int)
        if not len(poses):
            return self
        features = np.asarray(features, float)
        scores, truth = self._scores(features), np.eye(len(Pose))[poses]
        centre = features.mean(axis=0)
        design = np.column_stack([self.freedom * (features - centre), np.ones(len(poses))])

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(scores + design @ flat.reshape(-1, len(Pose)), axis=1)
            return flat @ flat / 2 - (truth * logs).sum(), flat + (design.T @ (np.exp(logs) - truth)).ravel()

        change = minimize(loss, np.zeros(design.shape[1] * len(Pose)), jac=True, method="L-BFGS-B").x
        change = change.reshape(-1, len(Pose))
        step = self.freedom * change[:-1]
        return replace(self, weights=self.weights + step, biases=self.biases + change[-1] - centre @ step)

    def to_bytes(self) -> bytes:
        return pack(FORMAT, weights=self.weights, biases=self.biases, freedom=self.freedom)

    @classmethod
    def from_bytes(cls, data: bytes) -> "PoseClassifier":
        arrays = unpack(FORMAT, bytes(data))
        return cls(arrays["weights"], arrays["biases"], float(arrays["freedom"]))

    def _scores(self, features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.empty((0, len(Pose)))
        return np.asarray(features, np.float32) @ self.weights.astype(np.float32) + self.biases
