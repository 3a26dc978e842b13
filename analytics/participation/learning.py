"""Ridge-penalised least squares of the weights on a teacher's ratings: Liu's equation 20.

The fitted weights are used only if they beat the defaults on held-out lessons.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from analytics.participation.fusion import LEVELS, Weights, fused, levels
from analytics.thresholds import WEIGHT_LEARNING


@dataclass(frozen=True)
class Trial:
    """The errors are mean distances in levels, on lessons that were left out of the fit."""

    ratings: int
    lessons: int
    default_error: float | None = None
    learned_error: float | None = None


def learn(features: np.ndarray, ratings: np.ndarray, lessons: np.ndarray) -> tuple[Weights | None, Trial]:
    defaults = Weights()
    usable = ~np.isnan(fused(features, defaults))
    features, ratings = features[usable], ratings[usable]
    distinct, numbers = np.unique(lessons[usable], return_inverse=True)
    if len(ratings) < WEIGHT_LEARNING.fewest_ratings or len(distinct) < WEIGHT_LEARNING.fewest_lessons:
        return None, Trial(len(ratings), len(distinct))
    folds, held_out = numbers % WEIGHT_LEARNING.most_folds, np.empty(len(ratings))
    for fold in np.unique(folds):
        fitted = _fit(features[folds != fold], ratings[folds != fold])
        held_out[folds == fold] = levels(features[folds == fold], fitted)
    before, after = (float(np.abs(each - ratings).mean()) for each in (levels(features, defaults), held_out))
    is_better = after <= before - WEIGHT_LEARNING.least_gain
    return _fit(features, ratings) if is_better else None, Trial(len(ratings), len(distinct), before, after)


def _fit(features: np.ndarray, ratings: np.ndarray) -> Weights:
    defaults = Weights().to_vector()

    def errors(vector: np.ndarray) -> np.ndarray:
        on_scale = LEVELS * fused(features, Weights.from_vector(vector)) + 0.5
        return np.concatenate([on_scale - ratings, WEIGHT_LEARNING.pull * (vector - defaults)])

    # No weight changes its sign: a raised hand never comes to count against anyone.
    upper = [*np.full(len(defaults) - 3, 4.0), 1, 1, 1.5]
    return Weights.from_vector(least_squares(errors, defaults, bounds=(0.01, upper), xtol=1e-4).x.round(3))
