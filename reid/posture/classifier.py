"""From a crop's features to its pose: a linear classifier that a room's own labels can adjust."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from threadpoolctl import ThreadpoolController

from reid.packing import pack, unpack
from reid.posture.kinds import Pose

FORMAT = 1
# On matrices this small, threads cost more than they save. Finding the libraries is slow, so it is done once.
_threads = cache(ThreadpoolController)


@dataclass(frozen=True, eq=False)
class PoseClassifier:
    weights: np.ndarray  # (d, poses)
    biases: np.ndarray  # (poses,)
    # How far labels may be expected to move a weight, as a standard deviation.
    freedom: float

    @classmethod
    def identity(cls) -> "PoseClassifier":
        """For features that are log probabilities already."""
        return cls(np.eye(len(Pose)), np.zeros(len(Pose)), 0.3)

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        return softmax(self._scores(features), axis=1)

    def adapted(self, features: np.ndarray, poses: np.ndarray) -> "PoseClassifier":
        """The nearest classifier that fits the labels. The fewer they are, the less it moves.

        Labels teach only how their poses differ, and not how common they are: a pose with few or
        none is not thereby made rare.
        """
        present, labels, counts = np.unique(np.asarray(poses, int), return_inverse=True, return_counts=True)
        if len(present) < 2:
            return self
        features = np.asarray(features, float)
        scores, truth = self._scores(features)[:, present] + np.log(counts), np.eye(len(present))[labels]
        centre = features.mean(axis=0)
        design = np.column_stack([self.freedom * (features - centre), np.ones(len(labels))])

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(scores + design @ flat.reshape(-1, len(present)), axis=1)
            return flat @ flat / 2 - (truth * logs).sum(), flat + (design.T @ (np.exp(logs) - truth)).ravel()

        with _threads().limit(limits=1, user_api="blas"):
            start = np.zeros(design.shape[1] * len(present))
            best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
        change = np.zeros((design.shape[1], len(Pose)))
        change[:, present] = best.reshape(-1, len(present))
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
