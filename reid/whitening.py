"""Adapts features to one video, with no labels.

Whatever varies within a tracklet is pose, light or background, so those directions are turned down.
"""

import numpy as np
from scipy import linalg, sparse

from reid.appearance import unit

DIMENSIONS = 128
SHRINKAGE = 0.5
MOST_SAMPLES = 20_000


def centred(features: np.ndarray) -> np.ndarray:
    """The features' main directions about their mean."""
    sample = features[:: len(features) // MOST_SAMPLES + 1].astype(np.float32)
    mean = sample.mean(axis=0)
    spread = (sample - mean).T @ (sample - mean)
    directions = linalg.eigh(spread)[1][:, -DIMENSIONS:]
    blocks = np.array_split(features, len(features) // MOST_SAMPLES + 1)
    return np.vstack([(block - mean) @ directions for block in blocks])


def whitened(features: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Unit vectors in which each group's members lie close. `groups` numbers the centred features."""
    counts = np.bincount(groups)
    residuals = features - (sums_by(groups, features, len(counts)) / counts.clip(1)[:, None])[groups]
    scatter = residuals.T @ residuals
    if np.trace(scatter) < 1e-9:
        return unit(features)
    identity = np.eye(len(scatter)) * np.trace(scatter) / len(scatter)
    values, vectors = linalg.eigh((1 - SHRINKAGE) * scatter + SHRINKAGE * identity)
    return unit(features @ (vectors / np.sqrt(values))).astype(np.float32)


def sums_by(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    members = np.ones(len(groups), values.dtype), (groups, np.arange(len(groups)))
    return sparse.csr_array(members, shape=(count, len(groups))) @ values
