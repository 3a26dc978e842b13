"""Joins tracks into people, the surest join first, so that nobody is ever in two places."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reid.arrays import sums_by, unit
from reid.geometry.boxes import iou

NAMELESS = -1
# Trails are taken this many at a time, in order, which keeps a long lesson's cost linear.
BLOCK = 500
SAME_LOOK = 0.45
LOOK_WEIGHT = 10
BEST_LOOK = 3.0
# A seated person looks as much like their seat as like themselves, so a change of look says less.
WORST_LOOK, WORST_SEATED_LOOK = -8.0, -2.0
WORST_FOLLOWED_LOOK = -1.2
FOLLOWED = 0.5
SEATS_WAIT = 0.03
SEATED_SHARE = 0.5
MOST_APART = 2.5
SEAT_WEIGHT = 8
MOST_BONDS = 6
SAME_SEAT = 0.3
# A long record survives a few wrong frames. A short one does not survive one.
FORGIVEN_SHARE = 0.1
CLASH_WEIGHT = 3.0
FORBIDDEN = 1e9


@dataclass(frozen=True)
class Pieces:
    """The runs to be joined."""

    looks: np.ndarray  # the sum of each one's unit embeddings
    lengths: np.ndarray  # in frames
    is_stationary: np.ndarray  # frames at rest
    seats: np.ndarray  # the box in which each is_stationary the longest
    seated: np.ndarray  # for how many frames
    names: np.ndarray  # for a marked piece, the number of one that has the same key; else NAMELESS
    clashes: sparse.csr_array
    bonds: sparse.csr_array
    frames: int  # in which anybody was seen


def group(pieces: Pieces) -> np.ndarray:
    """A person's number for each piece."""
    groups = np.where(pieces.names == NAMELESS, np.arange(len(pieces.names)), pieces.names)
    for start in range(0, len(groups), BLOCK):
        lengths = np.bincount(groups[:start], pieces.lengths[:start])
        longest = np.argsort(-lengths)[: min(BLOCK // 2, np.count_nonzero(lengths))]
        active = np.unique([*longest, *groups[start : start + BLOCK], *groups[pieces.names != NAMELESS]])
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
        self.frames = pieces.frames
        self.is_stationary = np.bincount(groups, pieces.is_stationary[members])
        self.names = np.full(count, NAMELESS)
        np.maximum.at(self.names, groups, pieces.names[members])
        self.clashes, self.bonds, self.seats = np.zeros((3, count, count))
        for total, matrix in ((self.clashes, pieces.clashes), (self.bonds, pieces.bonds)):
            pairs = sparse.coo_array(matrix[members][:, members])
            np.add.at(total, (groups[pairs.row], groups[pairs.col]), pairs.data)
        seated = members[pieces.seated[members] > 0]
        seated = seated[np.argsort(-pieces.seated[seated])[: 2 * BLOCK]]
        owners = groups[np.searchsorted(members, seated)]
        # A seat says little about someone who only paused there.
        firmness = np.minimum(pieces.seated[seated] / 40, 1) ** 0.5
        sharing = (iou(pieces.seats[seated], pieces.seats[seated]) - SAME_SEAT) * np.maximum.outer(
            firmness, firmness
        )
        one, other = np.nonzero(sharing > 0)
        np.maximum.at(
            self.seats, (owners[one], owners[other]), SEAT_WEIGHT * sharing[one, other].clip(max=0.35)
        )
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
        is_seated = self.is_stationary > SEATED_SHARE * self.lengths
        either_sits = is_seated | is_seated[index]
        was_followed = self.bonds[index] > FOLLOWED
        worst = np.where(
            either_sits, np.where(was_followed, WORST_FOLLOWED_LOOK, WORST_SEATED_LOOK), WORST_LOOK
        )
        # Two people who are each there for long are seldom never there together.
        own, others = self.lengths[index] / self.frames, self.lengths / self.frames
        apart = -np.log(
            ((1 - own - others).clip(0.01) ** 2 / ((1 - own) * (1 - others)).clip(1e-4)).clip(max=1)
        )
        guess = (look.clip(max=BEST_LOOK) + apart.clip(max=MOST_APART)).clip(worst) + self.seats[index]
        forgiven = 0.3 + FORGIVEN_SHARE * np.minimum(self.lengths, self.lengths[index])
        clash = CLASH_WEIGHT * self.clashes[index] / forgiven
        bond = self.bonds[index].clip(max=MOST_BONDS)
        evidence = guess + bond - clash
        # Whoever takes a seat looks like whoever had it, so walks that were seen are joined before seats.
        evidence = np.where(
            is_seated & is_seated[index], np.minimum(evidence, bond + SEATS_WAIT * evidence), evidence
        )
        if self.names[index] != NAMELESS:
            evidence[self.names != NAMELESS] = -np.inf
        evidence[self.lengths == 0] = evidence[index] = -np.inf
        return evidence.astype(np.float32)

    def _join(self, kept: int, gone: int) -> None:
        self.owners[self.owners == gone] = kept
        self.looks[kept] += self.looks[gone]
        self.directions[kept] = unit(self.looks[kept])
        self.lengths[kept], self.lengths[gone] = self.lengths[kept] + self.lengths[gone], 0
        self.is_stationary[kept] += self.is_stationary[gone]
        self.names[kept] = max(self.names[kept], self.names[gone])
        self.clashes[kept] = self.clashes[:, kept] = self.clashes[kept] + self.clashes[gone]
        self.seats[kept] = self.seats[:, kept] = np.maximum(self.seats[kept], self.seats[gone])
        self.bonds[kept] = self.bonds[:, kept] = self.bonds[kept] + self.bonds[gone]
