"""Constrained agglomerative clustering of tracks into identities, with cannot-link costs.

The pair with the most evidence is merged first, until no pair has any left.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from reid.arrays import sums_by, unit
from reid.geometry.boxes import iou
from reid.identity.thresholds import IDENTITY

UNMARKED = -1
# Tracks are taken this many at a time, in order, which keeps a long lesson's cost linear.
BLOCK = 500
# A cannot-link cost that nothing outweighs.
FORBIDDEN = 1e9


@dataclass(frozen=True)
class TrackSummaries:
    """A row for each track."""

    embeddings: np.ndarray  # the sum of its unit embeddings
    lengths: np.ndarray  # in frames
    seated_frames: np.ndarray
    seats: np.ndarray  # the box in which it sits the longest
    frames_in_seat: np.ndarray  # in that box
    marks: np.ndarray  # for a marked track, the number of the first with the same key; else UNMARKED
    is_stray: np.ndarray  # strays are merged only with one another
    cannot_link: sparse.csr_array
    affinities: sparse.csr_array
    frame_count: int  # of the whole video: the frames in which anybody was seen


def cluster(tracks: TrackSummaries) -> np.ndarray:
    """A cluster's number for each track."""
    is_marked = tracks.marks != UNMARKED
    clusters = np.where(is_marked, tracks.marks, np.arange(len(is_marked)))
    for start in range(0, len(clusters), BLOCK):
        lengths = np.bincount(clusters[:start], tracks.lengths[:start])
        longest = np.argsort(-lengths)[: min(BLOCK // 2, np.count_nonzero(lengths))]
        active = np.unique([*longest, *clusters[start : start + BLOCK], *clusters[is_marked]])
        members = np.flatnonzero(np.isin(clusters, active))
        local = np.searchsorted(active, clusters[members])
        clusters[members] = active[_Block(tracks, members, local).merged()[local]]
    return np.unique(clusters, return_inverse=True)[1]


class _Block:
    """Some clusters, with dense matrices between them. `clusters` says which each of `members` is in."""

    def __init__(self, tracks: TrackSummaries, members: np.ndarray, clusters: np.ndarray) -> None:
        count = clusters.max() + 1
        self.embeddings = sums_by(clusters, tracks.embeddings[members], count)
        self.centroids = unit(self.embeddings)
        self.lengths = np.bincount(clusters, tracks.lengths[members])
        self.frame_count = tracks.frame_count
        self.seated_frames = np.bincount(clusters, tracks.seated_frames[members])
        self.is_stray = np.bincount(clusters, ~tracks.is_stray[members]) == 0
        self.marks = np.full(count, UNMARKED)
        np.maximum.at(self.marks, clusters, tracks.marks[members])
        self.cannot_link, self.affinities, self.shared_seat = np.zeros((3, count, count))
        for total, matrix in ((self.cannot_link, tracks.cannot_link), (self.affinities, tracks.affinities)):
            pairs = sparse.coo_array(matrix[members][:, members])
            np.add.at(total, (clusters[pairs.row], clusters[pairs.col]), pairs.data)
        seated = members[tracks.frames_in_seat[members] > 0]
        seated = seated[np.argsort(-tracks.frames_in_seat[seated])[: 2 * BLOCK]]
        owners = clusters[np.searchsorted(members, seated)]
        overlaps = iou(tracks.seats[seated], tracks.seats[seated]) - IDENTITY.same_seat_iou
        one, other = np.nonzero(overlaps > 0)
        evidence = IDENTITY.seat_weight * overlaps[one, other].clip(max=IDENTITY.max_seat_overlap)
        np.maximum.at(self.shared_seat, (owners[one], owners[other]), evidence)
        self.owners = np.arange(count)

    def merged(self) -> np.ndarray:
        """For each cluster, the one that it ends up in."""
        evidence = np.array([self._evidence(index) for index in range(len(self.owners))])
        while True:
            kept, gone = divmod(int(evidence.argmax()), len(evidence))
            if evidence[kept, gone] <= 0:
                return self.owners
            self._merge(kept, gone)
            evidence[gone] = evidence[:, gone] = -np.inf
            evidence[kept] = evidence[:, kept] = self._evidence(kept)

    def _evidence(self, index: int) -> np.ndarray:
        """For merging this cluster with each of the others."""
        is_seated = self.seated_frames > IDENTITY.seated_share * self.lengths
        affinity = self.affinities[index].clip(max=IDENTITY.max_affinity)
        was_followed = affinity > IDENTITY.followed_affinity
        floor = np.where(was_followed, IDENTITY.min_followed_appearance, IDENTITY.min_seated_appearance)
        floor[~(is_seated | is_seated[index])] = -np.inf
        similarity = self.centroids @ self.centroids[index]
        appearance = IDENTITY.appearance_weight * (similarity - IDENTITY.neutral_similarity)
        forgiven = 0.3 + IDENTITY.forgiven_share * np.minimum(self.lengths, self.lengths[index])
        cost = IDENTITY.cannot_link_weight * self.cannot_link[index] / forgiven
        evidence = (appearance + self._exclusion(index)).clip(floor) + self.shared_seat[index]
        evidence += affinity - cost
        # Whoever takes a seat looks like whoever had it, so walks that were seen are merged before seats.
        postponed = np.minimum(evidence, affinity + IDENTITY.seat_merge_priority * evidence)
        evidence = np.where(is_seated & is_seated[index], postponed, evidence)
        if self.marks[index] != UNMARKED:
            evidence[self.marks != UNMARKED] = -np.inf
        evidence[self.is_stray != self.is_stray[index]] = -np.inf
        evidence[self.lengths == 0] = evidence[index] = -np.inf
        return evidence.astype(np.float32)

    def _exclusion(self, index: int) -> np.ndarray:
        """How unlikely it is that two people, each there for this long, are never there together."""
        own, others = self.lengths[index] / self.frame_count, self.lengths / self.frame_count
        probability = (1 - own - others).clip(0.01) ** 2 / ((1 - own) * (1 - others)).clip(1e-4)
        return (-np.log(probability)).clip(0, IDENTITY.max_exclusion)

    def _merge(self, kept: int, gone: int) -> None:
        self.owners[self.owners == gone] = kept
        self.embeddings[kept] += self.embeddings[gone]
        self.centroids[kept] = unit(self.embeddings[kept])
        self.lengths[kept], self.lengths[gone] = self.lengths[kept] + self.lengths[gone], 0
        self.seated_frames[kept] += self.seated_frames[gone]
        self.marks[kept] = max(self.marks[kept], self.marks[gone])
        for matrix, combine in (
            (self.cannot_link, np.add),
            (self.affinities, np.add),
            (self.shared_seat, np.maximum),
        ):
            matrix[kept] = matrix[:, kept] = combine(matrix[kept], matrix[gone])
