"""Splits a set 6:2:2 so that nobody is on two sides."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from reid.research.errors import SetError
from reid.research.keys import numberings
from reid.research.samples import Sample, Split

ENOUGH_CLASSES = 5
PARTS = 3
HELD_OUT = 0.2


def split_samples(samples: Sequence[Sample], seed: int = 0) -> Split:
    """By class where there are five or more, and else by person. Classes that share a person count as one."""
    names, people = np.unique([sample.person for sample in samples], return_inverse=True)
    if len(names) < PARTS:
        raise SetError(f"A split takes at least three people, and the set has {len(names)}.")
    classes = np.unique([sample.school_class for sample in samples], return_inverse=True)[1]
    attends = sparse.csr_array((np.ones(len(samples)), (classes, people)))
    count, joined = connected_components(attends @ attends.T)
    renumbered = sorted(name for name, found in numberings(samples).items() if len(found) > 1)
    if renumbered and count < PARTS:
        raise SetError(
            f"The videos of {renumbered[0]} number their people afresh, so a split by person could put one "
            "child on both sides. Label people by name, say that the numbers hold for the whole class, "
            "or add videos until there are three classes."
        )
    by_class = count >= ENOUGH_CLASSES or bool(renumbered)
    units = joined[classes] if by_class else people
    sizes = np.bincount(units[np.unique(people, return_index=True)[1]])
    parts = _parts(sizes, seed)[units]
    test, validation, training = (
        [samples[row] for row in np.flatnonzero(parts == part).tolist()] for part in range(PARTS)
    )
    return Split(training, validation, test, "class" if by_class else "person")


def _parts(sizes: np.ndarray, seed: int) -> np.ndarray:
    """0 for test, 1 for validation and 2 for training: none empty, and as near 2:2:6 in people as can be."""
    order = np.random.RandomState(seed).permutation(len(sizes))
    shares = np.cumsum(sizes[order]) / sizes.sum()
    first = 1 + int(np.abs(shares[:-2] - HELD_OUT).argmin())
    second = first + 1 + int(np.abs(shares[first:-1] - shares[first - 1] - HELD_OUT).argmin())
    return np.searchsorted([first, second], np.argsort(order), side="right")
