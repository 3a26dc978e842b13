"""Joins tracklets into people, the surest join first, so that nobody is ever in two places."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reid.appearance import unit
from reid.relations import Relations
from reid.whitening import sums_by

NAMELESS = -1
# Tracklets are taken this many at a time, in order, which keeps a long lesson's cost linear.
BLOCK = 1000
SAME_LOOK = 0.5
LOOK_WEIGHT = 10
WORST_LOOK = -3.0
BOND_WEIGHT = 1.0
# A long record survives a few wrong frames. A short one does not survive one.
FORGIVEN_SHARE = 0.01
CLASH_WEIGHT = 3.0


@dataclass(frozen=True)
class Pieces:
    """The tracklets to be joined."""

    looks: np.ndarray  # the sum of each one's unit features
    lengths: np.ndarray  # in frames
    names: np.ndarray  # an enrolled person's number, or NAMELESS
    relations: Relations


def group(pieces: Pieces) -> np.ndarray:
    """A person's number for each tracklet."""
    count = len(pieces.lengths)
    groups = np.arange(count)
    for name in np.unique(pieces.names[pieces.names != NAMELESS]):
        groups[pieces.names == name] = np.argmax(pieces.names == name)
    for start in range(0, count, BLOCK):
        lengths = np.bincount(groups[:start], pieces.lengths[:start])
        longest = np.argsort(-lengths)[: min(BLOCK // 2, np.count_nonzero(lengths))]
        active = np.union1d(longest, groups[start : start + BLOCK])
        members = np.flatnonzero(np.isin(groups, active))
        local = np.searchsorted(active, groups[members])
        groups[members] = active[_Block(pieces, members, local).joined()[local]]
    return np.unique(groups, return_inverse=True)[1]


class _Block:
    def __init__(self, pieces: Pieces, members: np.ndarray, groups: np.ndarray) -> None:
        count = groups.max() + 1
        self.looks = sums_by(groups, pieces.looks[members], count)
        self.directions = unit(self.looks)
        self.lengths = np.bincount(groups, pieces.lengths[members])
        self.names = np.full(count, NAMELESS)
        np.maximum.at(self.names, groups, pieces.names[members])
        self.clashes, self.bonds = np.zeros((2, count, count))
        for combine, total, matrix in (
            (np.add, self.clashes, pieces.relations.clashes),
            (np.maximum, self.bonds, pieces.relations.bonds),
        ):
            pairs = sparse.coo_array(matrix[members][:, members])
            combine.at(total, (groups[pairs.row], groups[pairs.col]), pairs.data)
        self.owners = np.arange(count)

    def joined(self) -> np.ndarray:
        """For each group, the one that it ends up in."""
        evidence = np.array([self._evidence(index) for index in range(len(self.owners))])
        while True:
            kept, gone = divmod(int(evidence.argmax()), len(evidence))
            if evidence[kept, gone] <= 0:
                return self.owners
            self._join(kept, gone)
            evidence[gone] = evidence[:, gone] = -np.inf
            evidence[kept] = evidence[:, kept] = self._evidence(kept)

    def _evidence(self, index: int) -> np.ndarray:
        look = LOOK_WEIGHT * (self.directions @ self.directions[index] - SAME_LOOK)
        forgiven = 0.3 + FORGIVEN_SHARE * np.minimum(self.lengths, self.lengths[index])
        clash = CLASH_WEIGHT * self.clashes[index] / forgiven
        evidence = look.clip(WORST_LOOK) + BOND_WEIGHT * self.bonds[index] - clash
        if self.names[index] != NAMELESS:
            evidence[self.names != NAMELESS] = -np.inf
        evidence[self.lengths == 0] = evidence[index] = -np.inf
        return evidence

    def _join(self, kept: int, gone: int) -> None:
        self.owners[self.owners == gone] = kept
        self.looks[kept] += self.looks[gone]
        self.directions[kept] = unit(self.looks[kept])
        self.lengths[kept], self.lengths[gone] = self.lengths[kept] + self.lengths[gone], 0
        self.names[kept] = max(self.names[kept], self.names[gone])
        self.clashes[kept] = self.clashes[:, kept] = self.clashes[kept] + self.clashes[gone]
        self.bonds[kept] = self.bonds[:, kept] = np.maximum(self.bonds[kept], self.bonds[gone])
