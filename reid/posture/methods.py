"""The five compared methods behind one call: train without the held-out examples, and answer for them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from reid.models import store
from reid.models.loading import DEFAULT_EMBEDDER
from reid.posture import training
from reid.posture.backbone import Backbone
from reid.posture.baselines import PAPER, Baseline, Fitted
from reid.posture.dataset import Example
from reid.posture.paper.model import Model
from reid.posture.paper.training import train

_BATCH = 64


@dataclass(frozen=True)
class Outcome:
    answers: np.ndarray  # log-probabilities, for the held-out examples
    features: np.ndarray  # for every example
    curve: Sequence[np.ndarray] = ()  # the answers after each epoch, where the method records them


Method = Callable[[np.ndarray], Outcome]


def our_method(examples: Sequence[Example]) -> Method:
    """Fitted afresh each time: the shipped coefficients have seen all of ClaBehavior's rooms."""
    backbone = Backbone(store.named(DEFAULT_EMBEDDER, "DESKROUND_EMBEDDER"))
    return partial(_try_ours, training.TrainingSet.of(examples, backbone))


def other_methods(
    baselines: Sequence[Baseline], crops: Iterator[np.ndarray], poses: np.ndarray
) -> dict[str, Method]:
    batches = iter(lambda: list(islice(crops, _BATCH)), [])
    features = zip(*([each.features(batch) for each in baselines] for batch in batches), strict=True)
    methods: dict[str, Method] = {}
    for baseline, rows in zip(baselines, features, strict=True):
        attempt = _try_paper if baseline.name == PAPER else partial(try_linear, baseline.fit)
        methods[baseline.name] = partial(attempt, np.concatenate(rows), poses)
    return methods


def learning_curve(rows: np.ndarray, poses: np.ndarray, held: np.ndarray) -> tuple[Model, list[np.ndarray]]:
    curve: list[np.ndarray] = []
    model = train(
        rows[~held], poses[~held], after_epoch=lambda now: curve.append(now.log_probabilities(rows[held]))
    )
    return model, curve


def try_linear(
    fit: Callable[[np.ndarray, np.ndarray], Fitted], rows: np.ndarray, poses: np.ndarray, held: np.ndarray
) -> Outcome:
    return Outcome(fit(rows[~held], poses[~held]).log_probabilities(rows[held]), rows)


def _try_paper(rows: np.ndarray, poses: np.ndarray, held: np.ndarray) -> Outcome:
    model, curve = learning_curve(rows, poses, held)
    return Outcome(curve[-1], model.features(rows), curve)


def _try_ours(training_set: training.TrainingSet, held: np.ndarray) -> Outcome:
    is_held_crop = np.isin(training_set.rooms, training_set.rooms[training_set.unaltered[held]])
    head = training.fit(training_set, np.flatnonzero(~is_held_crop))
    features = training.features_of(head.pooling, training_set.tokens, training_set.unaltered)
    return Outcome(np.log(head.classifier.probabilities(features[held]).clip(1e-12)), features)
