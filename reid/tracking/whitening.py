"""Within-class covariance normalisation (WCCN), which adapts embeddings to one video with no labels.

Whatever varies within a tracklet is pose, light or background, so those directions are turned down.
"""

import numpy as np

from reid.arrays import sums_by, unit
from reid.tracking.thresholds import TRACKING

DIMENSIONS = 192
MOST_SAMPLES = 10_000


def pca(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """PCA. Gives the projected embeddings, and rows that hold their mean and then the components."""
    if not len(embeddings):
        return np.empty((0, DIMENSIONS), np.float32), np.zeros((DIMENSIONS + 1, embeddings.shape[1]))
    sample = embeddings[:: len(embeddings) // MOST_SAMPLES + 1].astype(np.float32)
    mean = sample.mean(axis=0)
    spread = (sample - mean).T @ (sample - mean)
    directions = np.linalg.eigh(spread)[1][:, -DIMENSIONS:]
    blocks = np.array_split(embeddings, len(embeddings) // MOST_SAMPLES + 1)
    return np.vstack([(block - mean) @ directions for block in blocks]), np.vstack([mean, directions.T])


def whitened(embeddings: np.ndarray, groups: np.ndarray, solo_share: float) -> np.ndarray:
    """Unit vectors in which each group's members lie close. `groups` numbers the rows that `pca` gave.

    Centring takes out all that a lone person's crops have in common, so some is put back. `solo_share`
    says how far the video seems to be of one person.
    """
    sphered = embeddings @ whitening(embeddings, groups)
    common = np.sqrt(TRACKING.solo_variance * solo_share * np.square(sphered).sum(axis=1).mean() + 1e-12)
    return unit(np.column_stack([sphered, np.full(len(sphered), common, sphered.dtype)]))


def sameness(embeddings: np.ndarray, tracklets: np.ndarray) -> float:
    """1 where tracklets differ as little as one person's do, and 0 where they differ as two people's do."""
    counts = np.bincount(tracklets)
    is_long = counts >= 6
    if not is_long.any():
        return 1.0
    means = sums_by(tracklets, embeddings, len(counts))[is_long] / counts[is_long, None]
    between = np.average(np.square(means).sum(axis=1), weights=counts[is_long])
    total = np.square(embeddings).sum(axis=1).mean() + 1e-12
    return float(np.interp(between / total, TRACKING.one_or_two_people, (1, 0)))


def share_alone(times: np.ndarray, scores: np.ndarray) -> float:
    """0 to 1: how far the frames hold just one confident detection."""
    crowd = np.unique(times[scores > 0.97], return_counts=True)[1]
    return float((crowd == 1).mean() ** 2) if len(crowd) else 0.0


def whitening(embeddings: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The matrix that makes the scatter within groups a sphere."""
    counts = np.bincount(groups)
    residuals = embeddings - (sums_by(groups, embeddings, len(counts)) / counts.clip(1)[:, None])[groups]
    scatter = residuals.T @ residuals
    if np.trace(scatter) < 1e-9:
        return np.eye(len(scatter), dtype=np.float32)
    sphere = np.eye(len(scatter)) * np.trace(scatter) / len(scatter)
    examples = len(groups) - np.count_nonzero(counts)
    shrinkage = max(TRACKING.shrinkage * len(scatter) / (len(scatter) + examples), TRACKING.min_shrinkage)
    # Not SciPy's, whose default method can fail on the many equal eigenvalues of a short clip.
    values, vectors = np.linalg.eigh((1 - shrinkage) * scatter + shrinkage * sphere)
    return (vectors / np.sqrt(values)).astype(np.float32)
