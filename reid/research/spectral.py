"""The spectral embedding of He et al.'s affinity, which may be capped between boxes of one frame."""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from reid.arrays import Groups, unit

MOST_DENSE = 4000
LANDMARKS = 600
BLOCK = 4000
WIDTH = 0.35


def spectral_embedding(
    embeddings: np.ndarray,
    frames: np.ndarray,
    count: int,
    *,
    alpha: float = 1.0,
    width: float = WIDTH,
    most_dense: int = MOST_DENSE,
) -> np.ndarray:
    """Unit rows of the normalised affinity's first `count` eigenvectors. An `alpha` of 1 caps nothing.

    Sigma is `width` times the median distance between boxes. No box has an affinity with itself.
    """
    random = np.random.RandomState(0)
    landmarks = embeddings[random.permutation(len(embeddings))[:LANDMARKS]]
    distances = (2 - 2 * landmarks @ landmarks.T)[np.triu_indices(len(landmarks), 1)]
    variance = width**2 * max(float(np.median(distances)), 1e-4)
    if len(embeddings) <= most_dense:
        affinity = _gaussian(embeddings, embeddings, variance)
        np.minimum(affinity, alpha, out=affinity, where=frames[:, None] == frames)
        np.fill_diagonal(affinity, 0)
        scale = _scale(affinity.sum(axis=1))
        affinity *= scale[:, None] * scale
        return unit(linalg.eigh(affinity, subset_by_index=(len(embeddings) - count, len(embeddings) - 1))[1])

    # The whole affinity of a lesson would take 100 GB. It is factor @ factor.T, less a sparse excess.
    factor = _nystrom(embeddings, landmarks, variance)
    excess = _excess(factor, frames, alpha)

    def times_affinity(vector: np.ndarray) -> np.ndarray:
        return factor @ (vector @ factor) - excess @ vector

    scale = _scale(times_affinity(np.ones(len(embeddings), np.float32)))
    normalised = LinearOperator(
        excess.shape, lambda vector: scale * times_affinity(scale * vector.ravel()), dtype=np.float32
    )
    start = random.standard_normal(len(embeddings)).astype(np.float32)
    return unit(eigsh(normalised, count, which="LA", v0=start, tol=1e-4)[1])


def _gaussian(first: np.ndarray, second: np.ndarray, variance: float) -> np.ndarray:
    return np.exp((first @ second.T - 1).clip(max=0) / variance).astype(np.float32)


def _scale(degrees: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(degrees.clip(max(1e-3 * float(np.median(degrees)), 1e-20)))


def _nystrom(embeddings: np.ndarray, landmarks: np.ndarray, variance: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(_gaussian(landmarks, landmarks, variance).astype(float))
    kept = values > 1e-5 * values[-1]
    root = (vectors[:, kept] / np.sqrt(values[kept])).astype(np.float32)
    factor = np.empty((len(embeddings), root.shape[1]), np.float32)
    for start in range(0, len(embeddings), BLOCK):
        factor[start : start + BLOCK] = (
            _gaussian(embeddings[start : start + BLOCK], landmarks, variance) @ root
        )
    return factor


def _excess(factor: np.ndarray, frames: np.ndarray, alpha: float) -> sparse.csr_array:
    """By how much each pair in one frame is above `alpha`, and each box with itself above 0."""
    runs, blocks = Groups(frames), []
    for rows in runs.rows:
        affinity = factor[rows] @ factor[rows].T
        blocks.append(np.where(np.eye(len(rows), dtype=bool), affinity, (affinity - alpha).clip(0)))
    places = np.argsort(runs.order)
    return sparse.csr_array(sparse.block_diag(blocks, "csr"))[places][:, places]
