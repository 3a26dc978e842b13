"""Leave-one-room-out cross-validation of each posture method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from reid.posture.augmentation import MOST_ALIKE
from reid.posture.dataset import DatasetError, Example
from reid.posture.methods import Method, learning_curve
from reid.posture.paper.training import train

SUBSPACES = (5, 10, 20, 30, 40, 50)
MEASURES = ["accuracy", "balanced_accuracy", "mae", "mre", "mse"]
# On fixed features, training the fusion five times as long gains 0.02 or so at most.
SUBSPACE_EPOCHS = 6
COMPONENTS = 256


@dataclass(frozen=True)
class Comparison:
    """Each table has the method, the room left out and the MEASURES."""

    methods: pd.DataFrame
    convergence: pd.DataFrame  # and the epoch
    subspaces: pd.DataFrame  # and their number


def measures(log_probabilities: np.ndarray, poses: np.ndarray) -> dict[str, float]:
    """MAE and MSE compare probabilities with the truth as 0 or 1; MRE, how often each pose is answered.

    All are over the poses that the room has.
    """
    present, counts = np.unique(poses, return_counts=True)
    truth = poses[:, None] == present
    answered = log_probabilities.argmax(axis=1)[:, None] == present
    errors = np.exp(log_probabilities[:, present]) - truth
    hits = (truth & answered).sum(axis=0)
    values = [
        hits.sum() / len(poses),
        np.mean(hits / counts),
        np.abs(errors).mean(),
        np.mean(np.abs(answered.sum(axis=0) - counts) / counts),
        np.square(errors).mean(),
    ]
    return dict(zip(MEASURES, map(float, values), strict=True))


def check_rooms(poses: np.ndarray, rooms: np.ndarray) -> None:
    if len(set(rooms)) < 2:
        raise DatasetError(f"Each room is left out in turn, so two are needed, and there is only {rooms[0]}.")
    for room in np.unique(rooms):
        if len(set(poses[rooms != room])) < 2:
            raise DatasetError(f"Without the room {room}, only one pose is left to train on. Two are needed.")


def sampled(examples: Sequence[Example]) -> list[Example]:
    """A fixed sample, in order, with at most MOST_ALIKE of one pose in one room."""
    shuffled = pd.DataFrame([(each.room, each.pose) for each in examples]).sample(frac=1, random_state=0)
    return [examples[row] for row in sorted(shuffled.groupby([0, 1]).head(MOST_ALIKE).index)]


def compare(
    methods: Mapping[str, Method],
    poses: np.ndarray,
    rooms: np.ndarray,
    on_trial_done: Callable[[], object] = lambda: None,
) -> Comparison:
    tables: dict[str, list[dict]] = {"methods": [], "convergence": [], "subspaces": []}
    for name, method in methods.items():
        for room in np.unique(rooms):
            for table, row in _trial(method, poses, rooms == room):
                tables[table].append({"method": name, "room": room, **row})
            on_trial_done()
    return Comparison(**{table: pd.DataFrame(rows) for table, rows in tables.items()})


def _trial(method: Method, poses: np.ndarray, held: np.ndarray) -> Iterator[tuple[str, dict]]:
    outcome = method(held)
    yield "methods", measures(outcome.answers, poses[held])
    features = _reduced(outcome.features, held)
    curve = outcome.curve or learning_curve(features, poses, held)[1]
    for epoch, answers in enumerate(curve, 1):
        yield "convergence", {"epoch": epoch, **measures(answers, poses[held])}
    for count in SUBSPACES:
        fused = train(features[~held], poses[~held], count, epochs=SUBSPACE_EPOCHS)
        yield (
            "subspaces",
            {"subspaces": count, **measures(fused.log_probabilities(features[held]), poses[held])},
        )


def _reduced(features: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Every method reaches the fusion with as many features, on one scale."""
    scaled = StandardScaler().fit(features[~held]).transform(features)
    pca = PCA(min(COMPONENTS, *scaled[~held].shape), svd_solver="randomized", random_state=0)
    with np.errstate(invalid="ignore"):  # Crops that are all alike have no variance to explain.
        reduced = pca.fit(scaled[~held]).transform(scaled)
    return reduced / (reduced[~held].std() or 1)
