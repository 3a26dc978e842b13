"""Gives each tracklet its final person, now that everyone's look is known, and says how sure that is."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from reid.arrays import sums_by, unit

NOBODY = -1
# Evidence for each unit of likeness above what it takes to be anyone, for a single description.
LOOK_WEIGHT = 10
ANYONE = 0.25
MOST_DESCRIPTIONS = 9
GROUPED = 2.5
CANDIDATES = 4


@dataclass(frozen=True)
class Tracklets:
    looks: np.ndarray  # the sum of each one's unit embeddings
    descriptions: np.ndarray  # how many were summed
    lengths: np.ndarray
    people: np.ndarray  # as grouped, or NOBODY
    is_fixed: np.ndarray
    barred: list[tuple[np.ndarray, int]]  # which tracklets cannot be which person
    clashes: sparse.csr_array
    bonds: sparse.csr_array


def polish(tracklets: Tracklets, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each tracklet's person among `count`, and the chance of that."""
    evidence = _evidence(tracklets, count)
    clashes, people = tracklets.clashes, np.where(tracklets.is_fixed, tracklets.people, NOBODY)
    taken = clashes @ _one_hot(people, count)
    forgiven = 0.5 + 0.05 * tracklets.lengths
    choices = np.argsort(-evidence, axis=1)[:, :CANDIDATES]
    merits = np.take_along_axis(evidence, choices, axis=1)
    # Whoever has most to lose chooses first.
    for flat in np.argsort(-merits, axis=None)[: (merits > 0).sum()].tolist():
        tracklet, rank = divmod(flat, choices.shape[1])
        person = choices[tracklet, rank]
        if (
            people[tracklet] == NOBODY
            and not tracklets.is_fixed[tracklet]
            and taken[tracklet, person] < forgiven[tracklet]
        ):
            people[tracklet] = person
            others = slice(*clashes.indptr[tracklet : tracklet + 2])
            taken[clashes.indices[others], person] += clashes.data[others]
    is_free = (taken < forgiven[:, None]) | (people[:, None] == np.arange(count))
    options = np.column_stack([np.where(is_free, evidence, evidence - 4), np.zeros(len(people))])
    return people, softmax(options, axis=1)[np.arange(len(people)), people]


def _evidence(tracklets: Tracklets, count: int) -> np.ndarray:
    own = _one_hot(tracklets.people, count)
    is_grouped = tracklets.people != NOBODY
    totals = sums_by(tracklets.people[is_grouped], tracklets.looks[is_grouped], count)
    directions = unit(tracklets.looks)
    likeness = directions @ unit(totals).T
    # A tracklet must not vouch for itself.
    others = totals[tracklets.people[is_grouped]] - tracklets.looks[is_grouped]
    is_most = np.linalg.norm(others, axis=1) < np.linalg.norm(tracklets.looks[is_grouped], axis=1)
    likeness[own > 0] = np.where(is_most, 1, np.einsum("ij,ij->i", unit(others), directions[is_grouped]))
    weight = LOOK_WEIGHT * np.sqrt(np.minimum(tracklets.descriptions, MOST_DESCRIPTIONS).clip(1))
    evidence = weight[:, None] * (likeness - ANYONE) + GROUPED * own + (tracklets.bonds @ own).clip(max=6)
    for barred, person in tracklets.barred:
        evidence[barred, person] = -100
    return evidence


def _one_hot(people: np.ndarray, count: int) -> np.ndarray:
    return (people[:, None] == np.arange(count)).astype(np.float32)
