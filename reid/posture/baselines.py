"""What our posture classifier is compared with: HOG, LBP, ResNet-50 and the paper's model.

Extract the crops' features once, then fit on some rows and predict others. The penalties were chosen on
ClaBehavior's held-out rooms, which favours the baselines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from reid.posture.crops import resized
from reid.posture.kinds import Pose
from reid.posture.paper import training
from reid.posture.paper.model import NEVER_TRAINED, Model
from reid.posture.paper.preprocessing import preprocess
from reid.posture.resnet import load_resnet

PAPER = "The paper's"
# Of the whole weight, what a room's own few labels get.
ROOM_SHARE = 0.3
LBP_CELLS, LBP_CODES = 6, 59


class Fitted(Protocol):
    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        """A column for each Pose."""

    def adapted(self, rows: np.ndarray, poses: np.ndarray) -> "Fitted":
        """Another model, which has also learnt these labels from the room that it will be used in."""


@dataclass(frozen=True)
class Baseline:
    name: str
    features: Callable[[Sequence[np.ndarray]], np.ndarray]  # `square_crop`'s crops to a row each
    fit: Callable[[np.ndarray, np.ndarray], Fitted]  # rows and their poses


def load_baselines() -> list[Baseline]:
    return [
        Baseline(
            PAPER, preprocess, lambda rows, poses: FittedPaper(rows, poses, training.train(rows, poses))
        ),
        Baseline("HOG", hog_features, fit_linear(3e-4)),
        Baseline("LBP", lbp_features, fit_linear(1e-3)),
        Baseline("ResNet-50", load_resnet(), fit_linear(3e-4)),
    ]


def hog_features(crops: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([hog(_grey(crop, 64), 9, (8, 8), (2, 2)) for crop in crops], np.float32)


def lbp_features(crops: Sequence[np.ndarray]) -> np.ndarray:
    """The square roots of the uniform patterns' counts, in each cell of a grid."""
    side = 12 * LBP_CELLS
    bands = np.arange(side) * LBP_CELLS // side
    starts = LBP_CODES * (LBP_CELLS * bands[:, None] + bands)
    codes = (local_binary_pattern(_grey(crop, side), 8, 2, "nri_uniform").astype(int) for crop in crops)
    counts = [np.bincount((starts + each).ravel(), minlength=LBP_CODES * LBP_CELLS**2) for each in codes]
    return np.sqrt(counts, dtype=np.float32)


def _grey(crop: np.ndarray, side: int) -> np.ndarray:
    return resized(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), side)


@dataclass(frozen=True)
class FittedPaper:
    rows: np.ndarray
    poses: np.ndarray
    model: Model

    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        return self.model.log_probabilities(rows)

    def adapted(self, rows: np.ndarray, poses: np.ndarray) -> Fitted:
        return replace(self, model=training.train_further(self.model, *_joined(self, rows, poses)))


@dataclass(frozen=True)
class FittedLinear:
    rows: np.ndarray
    poses: np.ndarray
    model: Pipeline

    def log_probabilities(self, rows: np.ndarray) -> np.ndarray:
        answers = np.full((len(rows), len(Pose)), NEVER_TRAINED)
        answers[:, self.model.classes_] = np.log(self.model.predict_proba(rows).clip(1e-12))
        return answers

    def adapted(self, rows: np.ndarray, poses: np.ndarray) -> Fitted:
        return replace(self, model=_logistic(self.model[-1].C, *_joined(self, rows, poses)))


def fit_linear(freedom: float) -> Callable[[np.ndarray, np.ndarray], Fitted]:
    return lambda rows, poses: FittedLinear(rows, poses, _logistic(freedom, rows, poses, _balanced(poses)))


def _logistic(freedom: float, rows: np.ndarray, poses: np.ndarray, weights: np.ndarray) -> Pipeline:
    model = make_pipeline(StandardScaler(), LogisticRegression(C=freedom, max_iter=1000))
    return model.fit(rows, poses, logisticregression__sample_weight=weights)


def _balanced(poses: np.ndarray) -> np.ndarray:
    return compute_sample_weight("balanced", poses)


def _joined(
    fitted: FittedPaper | FittedLinear, rows: np.ndarray, poses: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    boost = ROOM_SHARE / (1 - ROOM_SHARE) * len(fitted.poses) / len(poses)
    weights = np.concatenate([_balanced(fitted.poses), boost * _balanced(poses)])
    return np.concatenate([fitted.rows, rows]), np.concatenate([fitted.poses, poses]), weights
