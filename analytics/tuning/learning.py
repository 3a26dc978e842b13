"""Fits the logistic classifier to an observer's log, and picks its threshold by F1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from analytics.classifier import FEATURES, Classifier, pair_features
from analytics.detectors import Detector, Method
from analytics.stops import StopParameters
from analytics.surroundings import Surroundings
from analytics.thresholds import TUNING, VISITS
from analytics.tuning.counting import ObservedVisits
from analytics.tuning.search import count_detector, score_of

_THRESHOLDS = [hundredths / 100 for hundredths in range(10, 91, 5)]


def learn(
    logs: Sequence[ObservedVisits], parameters: StopParameters, *, without_fold: int | None
) -> Detector | None:
    """None where there are too few pairs that were a visit, or that were not."""
    finder = Detector(parameters)
    examples = [
        _examples(log, finder.surroundings(log.lesson, teacher), without_fold)
        for log in logs
        for teacher in log.lesson.teachers
    ]
    features = np.column_stack([np.concatenate([each[name] for each, _ in examples]) for name in FEATURES])
    labels = np.concatenate([labels for _, labels in examples])
    if min(labels.sum(), (~labels).sum()) < TUNING.fewest_examples:
        return None
    scaler = StandardScaler().fit(features)
    model = LogisticRegression(C=0.5, max_iter=1000).fit(scaler.transform(features), labels)
    weights = model.coef_[0] / scaler.scale_
    intercept = float(model.intercept_[0] - weights @ scaler.mean_)
    fitted = Classifier(dict(zip(FEATURES, weights.tolist(), strict=True)), intercept, threshold=0.5)

    detector = Detector(replace(parameters, range=VISITS.farthest_metres), Method.CLASSIFIER, fitted)
    counts = count_detector(logs, detector, [1 - threshold for threshold in _THRESHOLDS])
    training = np.delete(counts, [] if without_fold is None else [without_fold], axis=0).sum(axis=0)
    best = max(range(len(_THRESHOLDS)), key=lambda index: score_of(training[index]).f1)
    return replace(detector, classifier=replace(fitted, threshold=_THRESHOLDS[best]))


def _examples(
    log: ObservedVisits, around: Surroundings, without_fold: int | None
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    stops, distances = around.stops, around.of_students(around.distances)
    labels = np.zeros(distances.shape, bool)
    for named, first, last in zip(log.named, *log.runs(stops), strict=True):
        labels[first:last] |= named
    is_training = log.is_observed(stops) & (log.folds.of(log.lesson, stops[:, 0]) != without_fold)
    is_example = (distances <= VISITS.farthest_metres) & is_training[:, None]
    features = {
        name: around.of_students(values)[is_example] for name, values in pair_features(around).items()
    }
    return features, labels[is_example]
