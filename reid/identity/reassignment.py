"""Greedy reassignment of each tracklet to the best identity that is free, with a softmax probability."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from reid.arrays import sums_by, unit
from reid.identity.thresholds import IDENTITY

NOBODY = -1
# Each tracklet is tried with only its best few identities.
CANDIDATES = 4


@dataclass(frozen=True)
class TrackletSummaries:
    """A row for each tracklet."""

    embeddings: np.ndarray  # the sum of its unit embeddings
    embedding_counts: np.ndarray  # how many were summed
    lengths: np.ndarray
    identities: np.ndarray  # as clustered, or NOBODY
    is_fixed: np.ndarray
    barred: list[tuple[np.ndarray, int]]  # which tracklets cannot be which identity
    cannot_link: sparse.csr_array
    affinities: sparse.csr_array


def reassign(tracklets: TrackletSummaries, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each tracklet's identity among `count`, and the probability of that."""
    evidence = _evidence(tracklets, count)
    cannot_link, identities = (
        tracklets.cannot_link,
        np.where(tracklets.is_fixed, tracklets.identities, NOBODY),
    )
    costs = cannot_link @ _one_hot(identities, count)
    # The cannot-link cost up to which an identity still counts as free.
    forgiven = 0.5 + 0.05 * tracklets.lengths
    choices = np.argsort(-evidence, axis=1)[:, :CANDIDATES]
    merits = np.take_along_axis(evidence, choices, axis=1)
    # Whoever has most to lose chooses first.
    for flat in np.argsort(-merits, axis=None)[: (merits > 0).sum()].tolist():
        tracklet, rank = divmod(flat, choices.shape[1])
        identity = choices[tracklet, rank]
        if (
            identities[tracklet] == NOBODY
            and not tracklets.is_fixed[tracklet]
            and costs[tracklet, identity] < forgiven[tracklet]
        ):
            identities[tracklet] = identity
            others = slice(*cannot_link.indptr[tracklet : tracklet + 2])
            costs[cannot_link.indices[others], identity] += cannot_link.data[others]
    is_free = (costs < forgiven[:, None]) | (identities[:, None] == np.arange(count))
    options = np.column_stack([np.where(is_free, evidence, evidence - 4), np.zeros(len(identities))])
    return identities, softmax(options, axis=1)[np.arange(len(identities)), identities]


def _evidence(tracklets: TrackletSummaries, count: int) -> np.ndarray:
    own = _one_hot(tracklets.identities, count)
    is_clustered = tracklets.identities != NOBODY
    totals = sums_by(tracklets.identities[is_clustered], tracklets.embeddings[is_clustered], count)
    directions = unit(tracklets.embeddings)
    similarity = directions @ unit(totals).T
    # A tracklet must not vouch for itself.
    others = totals[tracklets.identities[is_clustered]] - tracklets.embeddings[is_clustered]
    is_most = np.linalg.norm(others, axis=1) < np.linalg.norm(tracklets.embeddings[is_clustered], axis=1)
    similarity[own > 0] = np.where(is_most, 1, np.einsum("ij,ij->i", unit(others), directions[is_clustered]))
    weight = IDENTITY.appearance_weight * np.sqrt(tracklets.embedding_counts.clip(1, IDENTITY.max_embeddings))
    evidence = weight[:, None] * (similarity - IDENTITY.unknown_similarity) + IDENTITY.cluster_prior * own
    evidence += (tracklets.affinities @ own).clip(max=IDENTITY.max_affinity)
    for barred, identity in tracklets.barred:
        evidence[barred, identity] = -100
    return evidence


def _one_hot(identities: np.ndarray, count: int) -> np.ndarray:
    return (identities[:, None] == np.arange(count)).astype(np.float32)
