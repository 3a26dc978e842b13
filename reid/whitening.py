"""Adapts features to one video, with no labels.

Whatever varies within a tracklet is pose, light or background, so those directions are turned down.
"""

import numpy as np
from scipy import linalg, sparse

from reid.appearance import unit

DIMENSIONS = 192
# How far the scatter is drawn towards a sphere when there are no examples; it falls as they grow.
SHRINKAGE = 0.4
MOST_SAMPLES = 10_000


def centred(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features along their main directions, and a basis: their mean, then those directions."""
    if not len(features):
        return np.empty((0, DIMENSIONS), np.float32), np.zeros((DIMENSIONS + 1, features.shape[1]))
    sample = features[:: len(features) // MOST_SAMPLES + 1].astype(np.float32)
    mean = sample.mean(axis=0)
    spread = (sample - mean).T @ (sample - mean)
    directions = linalg.eigh(spread, subset_by_index=(len(mean) - DIMENSIONS, len(mean) - 1))[1]
    blocks = np.array_split(features, len(features) // MOST_SAMPLES + 1)
    return np.vstack([(block - mean) @ directions for block in blocks]), np.vstack([mean, directions.T])


def whitened(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Unit vectors in which each group's members lie close. `groups` numbers the centred features."""
    return unit(features @ whitening(features, groups))


def whitening(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    counts = np.bincount(groups)
    residuals = features - (sums_by(groups, features, len(counts)) / counts.clip(1)[:, None])[groups]
    scatter = residuals.T @ residuals
    if np.trace(scatter) < 1e-9:
        return np.eye(len(scatter), dtype=np.float32)
    identity = np.eye(len(scatter)) * np.trace(scatter) / len(scatter)
    examples = len(groups) - np.count_nonzero(counts)
    shrinkage = max(SHRINKAGE * len(scatter) / (len(scatter) + examples), 0.03)
    values, vectors = linalg.eigh((1 - shrinkage) * scatter + shrinkage * identity)
    return (vectors / np.sqrt(values)).astype(np.float32)


def sums_by(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    members = np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))
    return sparse.csr_array(members, shape=(count, len(groups))) @ values
