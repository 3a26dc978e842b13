"""Refines identities by the seats that they keep over a whole lesson: hard expectation-maximisation.

Tracking looks a few seconds ahead, so in a long lesson it slips between neighbours whose boxes overlap, and
odd boxes add up to identities of their own. Here each identity's seat and appearance are learned from all of
the video, and each frame's boxes are then matched to them one to one.
"""

import itertools

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from reid.arrays import Groups, sums_by, unit
from reid.geometry.boxes import corners
from reid.identity.homes import NO_HOME, Home, find_homes, find_unclaimed_seats, find_walks
from reid.identity.reassignment import NOBODY
from reid.identity.relinking import relinked
from reid.identity.switches import find_swaps, swapped
from reid.identity.thresholds import IDENTITY
from reid.tracking.thresholds import TRACKING
from reid.tracking.tracks import Tracks
from reid.tracking.whitening import whitened

IMPOSSIBLE = -1e3


def settle(tracks: Tracks, identities: np.ndarray) -> Tracks:
    """Tracks that are cut, joined and flagged so that clustering them finds the refined identities."""
    if not (identities != NOBODY).any():
        return tracks
    settler = _Settler(tracks, identities)
    if not settler.homes:
        return tracks
    settler.undo_swaps()
    for _ in range(IDENTITY.settling_rounds):
        settler.add_hidden_pupils()
        settler.rematch()
    # Only now, since two neighbours who are still mixed up look like one person found twice.
    for _ in range(IDENTITY.dissolving_rounds):
        settler.rematch(dissolved=settler.spurious())
    is_moved = (settler.identities != identities) & (settler.identities != NOBODY)
    probabilities = np.where(is_moved, settler.probabilities[settler.pieces.numbers], 1)
    return relinked(tracks, settler.identities, settler.home_numbers, probabilities)


class _Settler:
    def __init__(self, tracks: Tracks, identities: np.ndarray) -> None:
        self.tracks, self.count = tracks, identities.max() + 1
        self.is_walking = find_walks(tracks, identities)
        # A piece is a tracklet, parted where its track was cut or a walk begins or ends.
        self.pieces = pieces = Groups.crossed(tracks.tracklets, tracks.ids, self.is_walking)
        self.owners = _commonest(pieces, identities)
        self.probabilities = np.ones(len(pieces))
        self.boxes = np.column_stack([pieces.mean(side) for side in tracks.stabilised_boxes.T])
        self.frame_starts = np.flatnonzero(np.diff(tracks.times, prepend=-np.inf, append=np.inf))
        self.homes, self.home_numbers = find_homes(tracks, self.identities, self.is_walking)
        is_followed = np.bincount(tracks.tracklets)[tracks.tracklets] > TRACKING.stationary_frames
        self.moves = self.is_walking | (is_followed & ~tracks.is_stationary)

    @property
    def identities(self) -> np.ndarray:
        return self.owners[self.pieces.numbers]

    def undo_swaps(self) -> None:
        """Two who are each half of the other look alike on average, so matching alone cannot part them."""
        tracks, identities = self.tracks, self.identities
        used, embedded = np.unique(tracks.embedding_rows, return_index=True)
        embeddings = whitened(tracks.embeddings[used], tracks.tracklets[embedded], float(tracks.solo_share))
        # Pupils in uniform look like their seats, so a true change of seats would pass for a swap.
        movers = [
            one.identity
            for one, other in itertools.combinations(self.homes, 2)
            if one.identity == other.identity and one.distance_to(other) > IDENTITY.other_seat_sizes / 2
        ]
        kept = np.flatnonzero(~np.isin(identities[embedded], movers))
        kept = kept[np.argsort(embedded[kept])]
        rows = embedded[kept]
        is_home = self.home_numbers[rows] != NO_HOME
        for swap in find_swaps(
            embeddings[kept],
            tracks.times[rows],
            tracks.stabilised_boxes[rows],
            identities[rows],
            only_at=is_home,
        ):
            identities = swapped(identities, tracks.times, *swap)
        self.owners = _commonest(self.pieces, identities)

    def add_hidden_pupils(self) -> None:
        for rows in find_unclaimed_seats(self.tracks, self.identities):
            self.owners[self.pieces.numbers[rows]] = self.count
            self.count += 1
        self.homes, self.home_numbers = find_homes(self.tracks, self.identities, self.is_walking)

    def spurious(self) -> np.ndarray:
        """Rare identities that are seldom clear, or that are pupils in an odd pose; and second boxes."""
        tracks, is_rare = self.tracks, self._rare()
        # The detector is seldom sure of someone who is half out of the picture.
        gaps = np.abs(corners(tracks.boxes) - [0, 0, *tracks.frame_size]).min(axis=1)
        is_sure = (tracks.scores > IDENTITY.glimpse_score) | (gaps < 0.1 * tracks.boxes[:, 2])
        is_sure[tracks.duplicates] = False
        is_unclear = self._means(is_sure & (tracks.occlusions < 0.5)) <= IDENTITY.min_clear_share
        is_taken = self._matched(np.where(is_rare, IMPOSSIBLE, self._evidence())) != NOBODY
        is_explained = self._means(is_taken[self.pieces.numbers]) > IDENTITY.explained_share
        return np.flatnonzero((is_rare & (is_unclear | is_explained)) | self._doubles())

    def rematch(self, dissolved: np.ndarray | None = None) -> None:
        evidence = self._evidence()
        if dissolved is not None:
            evidence[:, dissolved] = IMPOSSIBLE
        self.owners = self._matched(evidence)
        options = np.column_stack([evidence, np.zeros(len(evidence))])
        self.probabilities = softmax(options, axis=1)[np.arange(len(options)), self.owners]
        self.homes, self.home_numbers = find_homes(self.tracks, self.identities, self.is_walking)

    def _evidence(self) -> np.ndarray:
        """By piece and identity. A piece stays, or goes to someone whose home it is in, or to a walker."""
        pieces, appearance = self.pieces, self._appearance()
        place = np.full(appearance.shape, IMPOSSIBLE)
        for number, home in enumerate(self.homes):
            kept = self._is_kept(number, home) & ~self.is_walking[pieces.firsts]
            place[kept, home.identity] = home.evidence(self.boxes[kept])
        evidence = np.where(place > IDENTITY.min_home_evidence, appearance + place, IMPOSSIBLE)
        is_resident = self._residents()
        # Indexing by NOBODY gives the appended entry.
        to_walkers = np.ix_(np.append(is_resident, True)[self.owners], ~is_resident & ~self._rare())
        evidence[to_walkers] = np.maximum(
            evidence[to_walkers], appearance[to_walkers] - IDENTITY.cluster_prior
        )
        own = np.flatnonzero(self.owners != NOBODY), self.owners[self.owners != NOBODY]
        evidence[own] = (appearance[own] + place[own].clip(0)).clip(IDENTITY.min_owner_evidence)
        # Someone who keeps their seat does not turn up elsewhere without a walk.
        firsts = pieces.firsts[own[0]]
        is_leap = is_resident[own[1]] & (self.home_numbers[firsts] != NO_HOME) & ~self.moves[firsts]
        is_leap &= place[own] < IDENTITY.far_evidence
        evidence[own] = np.where(is_leap, appearance[own] + IDENTITY.far_evidence, evidence[own])
        evidence[own] += IDENTITY.max_affinity * self.is_walking[firsts]
        return evidence

    def _appearance(self) -> np.ndarray:
        tracks, pieces, identities = self.tracks, self.pieces, self.identities
        used, embedded, inverse = np.unique(tracks.embedding_rows, return_index=True, return_inverse=True)
        groups = np.where(identities == NOBODY, self.count + pieces.numbers, identities)
        embeddings = whitened(tracks.embeddings[used], groups[embedded], float(tracks.solo_share))
        sums = sums_by(pieces.numbers[embedded], embeddings, len(pieces))
        directions = unit(sums + 0.01 * embeddings[inverse[pieces.firsts]])
        owned = np.flatnonzero(self.owners != NOBODY)
        totals = sums_by(self.owners[owned], sums[owned], self.count)
        similarity = directions @ unit(totals).T
        # A piece must not vouch for itself, unless it is most of its identity.
        others = totals[self.owners[owned]] - sums[owned]
        is_lesser = np.linalg.norm(others, axis=1) > np.linalg.norm(sums[owned], axis=1)
        owned, others = owned[is_lesser], others[is_lesser]
        similarity[owned, self.owners[owned]] = np.einsum("ij,ij->i", unit(others), directions[owned])
        counts = np.bincount(pieces.numbers[embedded], minlength=len(pieces)).clip(1, IDENTITY.max_embeddings)
        return (
            IDENTITY.appearance_weight * np.sqrt(counts)[:, None] * (similarity - IDENTITY.unknown_similarity)
        )

    def _is_kept(self, number: int, home: Home) -> np.ndarray:
        """The pieces at whose time this home is the nearest, in time, of its identity's.

        A pupil who comes to a seat after another has left it for good is not taken for them.
        """
        own = [index for index, each in enumerate(self.homes) if each.identity == home.identity]
        rows, times = np.flatnonzero(np.isin(self.home_numbers, own)), self.tracks.times
        is_here, middles = self.home_numbers[rows] == number, self.pieces.mean(times)
        first, last = times[rows[is_here][[0, -1]]]
        is_vacant = (times[self.pieces.lasts] < first) | (times[self.pieces.firsts] > last)
        is_taken = is_vacant & (self.home_numbers[self.pieces.firsts] != NO_HOME)
        return (np.interp(middles, times[rows], is_here) > 0.5) & ~is_taken

    def _doubles(self) -> np.ndarray:
        """Identities that are a second box on someone who is seen more."""
        is_double, times = np.zeros(self.count, bool), self.tracks.times
        for (one, first), (other, second) in itertools.combinations(enumerate(self.homes), 2):
            # Two boxes on one person begin at one head, wherever they end.
            if first.distance_to(second) < IDENTITY.head_sizes:
                own, theirs = (times[self.home_numbers == number] for number in (one, other))
                if len(np.intersect1d(own, theirs)) > 0.5 * min(len(own), len(theirs)):
                    is_double[(first if len(own) < len(theirs) else second).identity] = True
        return is_double & self._residents()

    def _residents(self) -> np.ndarray:
        return self._means(self.home_numbers != NO_HOME) > IDENTITY.fixed_share

    def _rare(self) -> np.ndarray:
        """Identities that are seldom seen, and never seen to walk."""
        tracks, identities = self.tracks, self.identities
        lengths = np.bincount(identities[identities != NOBODY], minlength=self.count)
        is_rare = lengths < IDENTITY.rare_share * (len(self.frame_starts) - 1)
        is_rare &= self._means(self.moves & (tracks.scores > IDENTITY.glimpse_score)) == 0
        return is_rare

    def _means(self, values: np.ndarray) -> np.ndarray:
        """By identity, of a value for each detection."""
        numbers = self.identities + 1
        sums, lengths = (np.bincount(numbers, each, self.count + 1)[1:] for each in (values, None))
        return sums / lengths.clip(1)

    def _matched(self, evidence: np.ndarray) -> np.ndarray:
        """For each piece, the identity that it is matched to in most of its frames."""
        matches, gains = np.full(len(self.tracks), NOBODY), evidence.clip(0)
        for start, end in itertools.pairwise(self.frame_starts.tolist()):
            own = gains[self.pieces.numbers[start:end]]
            rows, columns = linear_sum_assignment(own, maximize=True)
            matches[start + rows] = np.where(own[rows, columns] > 0, columns, NOBODY)
        return _commonest(self.pieces, matches)


def _commonest(groups: Groups, identities: np.ndarray) -> np.ndarray:
    width = identities.max() + 2
    counts = np.bincount(groups.numbers * width + identities + 1, minlength=len(groups) * width)
    return counts.reshape(-1, width).argmax(axis=1) - 1
