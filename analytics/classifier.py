"""Logistic regression for the chance that an observer would log a stop as a visit to a student."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from analytics.surroundings import Surroundings
from analytics.thresholds import VISITS
from analytics.tracks import Floats

# In metres and seconds. Stored weights were fitted with these, so they are no thresholds to adjust.
_ARMS_LENGTH, _BRIEF = 1.0, 6
# Stored classifiers go by these names, so a feature that changes its meaning needs a new one.
FEATURES = (
    *("distance", "distance_past_1m", "nearest_distance", "nearest_distance_past_1m", "is_nearest"),
    *("is_group_mate", "is_next_to_nearest", "distance_from_nearest", "log_seconds", "is_brief"),
    *("faced", "nearest_faced", "best_faced_within_1m", "approached"),
    *("group_mate_in_group_work", "neighbour_in_group_work"),
)


@dataclass(frozen=True)
class Classifier:
    """A stop is a visit to each student whose probability is at least `threshold`."""

    weights: Mapping[str, float]
    intercept: float
    threshold: float

    def __post_init__(self) -> None:
        numbers = np.array([*dict(self.weights).values(), self.intercept, self.threshold], np.float64)
        if set(self.weights) != set(FEATURES) or not np.isfinite(numbers).all():
            raise ValueError("A classifier needs a finite weight for each feature.")

    def probabilities(self, around: Surroundings) -> Floats:
        features = pair_features(around)
        logits = self.intercept + sum(self.weights[name] * features[name] for name in FEATURES)
        return np.where(around.distances <= VISITS.farthest_metres, expit(logits), 0.0)


def pair_features(around: Surroundings) -> dict[str, Floats]:
    """Each feature, as an array with a row for each stop and a column for each student."""
    distance = around.distances.clip(max=VISITS.farthest_metres)
    nearest = around.nearest_distance.clip(max=VISITS.farthest_metres)
    is_nearest = around.is_nearest
    is_group_mate = around.is_in_nearest_group & ~is_nearest
    places = around.places.clip(-1e6, 1e6)
    nearest_place = (places * is_nearest[..., None]).sum(axis=1, keepdims=True)
    from_nearest = np.linalg.norm(places - nearest_place, axis=2).clip(max=VISITS.farthest_metres)
    is_next_to_nearest = (from_nearest <= _ARMS_LENGTH) & ~is_nearest
    seconds = around.stops[:, 1:2] - around.stops[:, :1]
    middles = around.stops[:, :2].mean(axis=1, keepdims=True)
    in_group_work = np.zeros_like(middles, bool)
    for start, end in around.lesson.group_work:
        in_group_work |= (middles >= start) & (middles < end)
    faced, approached = np.nan_to_num(around.sensed_cosines), np.nan_to_num(around.approach_cosines)
    features = {
        "distance": distance,
        "distance_past_1m": (distance - _ARMS_LENGTH).clip(0),
        "nearest_distance": nearest,
        "nearest_distance_past_1m": (nearest - _ARMS_LENGTH).clip(0),
        "is_nearest": is_nearest,
        "is_group_mate": is_group_mate,
        "is_next_to_nearest": is_next_to_nearest,
        "distance_from_nearest": from_nearest,
        "log_seconds": np.log1p(seconds),
        "is_brief": seconds < _BRIEF,
        "faced": faced,
        "nearest_faced": (faced * is_nearest).sum(axis=1, keepdims=True),
        "best_faced_within_1m": np.where(distance <= _ARMS_LENGTH, faced, 0).max(
            axis=1, initial=0, keepdims=True
        ),
        "approached": approached,
        "group_mate_in_group_work": is_group_mate & in_group_work,
        "neighbour_in_group_work": is_next_to_nearest & in_group_work,
    }
    return {name: np.broadcast_to(values * 1.0, distance.shape) for name, values in features.items()}
