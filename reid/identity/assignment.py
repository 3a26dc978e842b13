"""Identity assignment: clustering, then reassignment, from appearance, place, travel time and marks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reid.arrays import Groups, sums_by
from reid.geometry.views import View
from reid.identity.clustering import FORBIDDEN, UNMARKED, TrackSummaries, cluster
from reid.identity.confidence import confidences
from reid.identity.constraints import cannot_link_costs, impossible_jumps, link_affinities
from reid.identity.marks import Mark, Marked, cuts_between, locate
from reid.identity.reassignment import NOBODY, TrackletSummaries, reassign
from reid.identity.settling import settle
from reid.identity.switches import find_swaps, find_switches, swapped
from reid.identity.thresholds import IDENTITY
from reid.scanning.detections import Detections
from reid.tracking.tracks import Tracks, link_tracks
from reid.tracking.whitening import whitened


@dataclass(frozen=True, eq=False)
class Assignment:
    """Arrays have a row per detection. Identities are the people told apart, numbered by first appearance."""

    tracklets: np.ndarray
    identities: np.ndarray  # NOBODY for a stray box, or a duplicate on somebody
    confidences: np.ndarray  # 0 to 1; a ranking, not a calibrated probability
    is_marked: np.ndarray
    keys: list[str]  # per identity: the key of its marks, or ""
    denied: list[set[str]]  # per identity: the keys that it is said not to have

    def rows(self) -> list[np.ndarray]:
        """Each identity's detections."""
        order = np.argsort(self.identities, kind="stable")
        return np.split(order, np.searchsorted(self.identities[order], np.arange(len(self.keys))))[1:]


def build_tracks(detections: Detections, views: list[View]) -> Tracks:
    """The tracks to store.

    Names are worked out from them at every analysis. So a better method belongs here and not in
    `assign_identities`, where it would change lessons that are finished.
    """
    return settle(*unsettled_tracks(detections, views))


def unsettled_tracks(detections: Detections, views: list[View]) -> tuple[Tracks, np.ndarray]:
    """Tracks, cut at each identity switch that a first assignment brings to light; and its identities."""
    tracks = link_tracks(detections, views)
    return _Assigner(tracks, Marked({}, {})).cut_at_switches() if len(tracks) else (tracks, np.empty(0, int))


def assign_identities(tracks: Tracks, marks: Sequence[Mark] = ()) -> Assignment:
    if not len(tracks):
        return Assignment(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0, bool), [], [])
    return _Assigner(tracks, locate(tracks, marks)).assign()


class _Assigner:
    def __init__(self, tracks: Tracks, marked: Marked) -> None:
        self.tracks, self.marked = tracks, marked
        # The first detection with each embedding stands for it, however long it was carried over.
        self._used, self._embedded = np.unique(tracks.embedding_rows, return_index=True)
        self.embeddings = np.zeros((len(tracks.embeddings), tracks.embeddings.shape[1] + 1), np.float32)
        self._whiten(tracks.ids)
        self.is_cut = cuts_between(tracks, marked, self.embeddings)
        self.by_track = Groups(tracks.ids).cut_before(self.is_cut)
        self.tracklets = Groups(Groups(tracks.tracklets).numbers * len(self.by_track) + self.by_track.numbers)
        self.is_marked = np.zeros(len(tracks), bool)
        self.is_marked[list(marked.claims)] = True

    def assign(self) -> Assignment:
        tracks, tracklets, clusters = self.tracks, self.tracklets, self._clustered()
        is_identity = clusters.lengths >= min(IDENTITY.min_frames, clusters.lengths.max() / 2)
        is_identity &= clusters.mean(tracks.is_stray) < 0.5
        is_identity |= clusters.mean(self.is_marked) > 0
        count = is_identity.sum()
        clustered = np.where(is_identity, np.cumsum(is_identity) - 1, NOBODY)[clusters.numbers]
        holders = {mark.key: clustered[row] for row, mark in self.marked.claims.items()}
        summaries = self._tracklet_summaries(clustered[tracklets.firsts], holders)
        identities, probabilities = (each[tracklets.numbers] for each in reassign(summaries, count))

        # What nobody else has claimed of a small cluster is someone who was only there for a moment.
        is_clear = (identities == NOBODY) & (clustered == NOBODY) & ~tracks.is_stray
        is_clear &= (tracks.scores > IDENTITY.glimpse_score) & (tracks.occlusions < 0.5)
        clear_frames = np.bincount(clusters.numbers, is_clear)[clusters.numbers]
        is_glimpse = is_clear & (clear_frames >= IDENTITY.min_glimpse_frames)
        identities[is_glimpse], probabilities[is_glimpse] = count + clusters.numbers[is_glimpse], 0.5

        merits = 2 * self.is_marked + probabilities * tracks.scores
        identities[_duplicates(tracks.times, identities, merits)] = NOBODY
        identities[impossible_jumps(tracks, identities, self.is_marked)] = NOBODY
        return self._numbered(identities, probabilities, holders)

    def cut_at_switches(self) -> tuple[Tracks, np.ndarray]:
        # Embeddings whitened by identities that mix two people would hide just what tells those two apart.
        tracks, by_track, embeddings = self.tracks, self.by_track, self.embeddings.copy()
        identities = self.assign().identities
        by_identity = Groups(identities)
        is_walker = (by_identity.mean(tracks.is_stationary) <= IDENTITY.fixed_share)[by_identity.numbers]
        walking = np.sort(self._embedded[is_walker[self._embedded]])
        embeddings = embeddings[tracks.embedding_rows[walking]]
        for swap in find_swaps(
            embeddings, tracks.times[walking], tracks.stabilised_boxes[walking], identities[walking]
        ):
            identities = swapped(identities, tracks.times, *swap)
        known = by_track.order[identities[by_track.order] != NOBODY]
        is_cut = np.zeros(len(tracks), bool)
        is_cut[known[1:]] = np.diff(identities[known]) != 0
        is_cut[walking] |= find_switches(embeddings, Groups(by_track.numbers[walking]), identities[walking])
        rows = tracks.associations[:, :2].astype(int)
        earlier, later = identities[rows].T
        holds = (earlier == later) | (earlier == NOBODY) | (later == NOBODY)
        holds &= ~is_cut[rows[:, 1]] | (by_track.numbers[rows[:, 0]] != by_track.numbers[rows[:, 1]])
        cut = by_track.cut_before(is_cut).numbers.astype(np.int32)
        return replace(tracks, ids=cut, associations=tracks.associations[holds]), identities

    def _clustered(self) -> Groups:
        summaries = self._track_summaries()
        for _ in range(IDENTITY.rounds):
            summaries = replace(summaries, embeddings=self._summed_embeddings(self.by_track))
            clusters = cluster(summaries)[self.by_track.numbers]
            self._whiten(clusters)
        return Groups(clusters)

    def _numbered(
        self, identities: np.ndarray, probabilities: np.ndarray, holders: dict[str, int]
    ) -> Assignment:
        """With the identities numbered anew, by first appearance."""
        is_known = identities != NOBODY
        by_identity = Groups(identities[is_known])
        key_of = {identity: key for key, identity in holders.items()}
        keys = [key_of.get(identity, "") for identity in identities[is_known][by_identity.firsts]]
        identities[is_known] = by_identity.numbers
        denied: list[set[str]] = [set() for _ in keys]
        for row, refused in self.marked.denials.items():
            if is_known[row]:
                denied[identities[row]] |= refused
        trust = confidences(self.tracks, self.tracklets, identities, probabilities, self.is_marked)
        return Assignment(self.tracklets.numbers, identities, trust, self.is_marked, keys, denied)

    def _whiten(self, groups: np.ndarray) -> None:
        self.embeddings[self._used] = whitened(
            self.tracks.embeddings[self._used], groups[self._embedded], float(self.tracks.solo_share)
        )

    def _summed_embeddings(self, groups: Groups) -> np.ndarray:
        """A group cut from a carried-over box has no embedding of its own, so each also counts its first."""
        own = sums_by(groups.numbers[self._embedded], self.embeddings[self._used], len(groups))
        return own + 0.01 * self.embeddings[self.tracks.embedding_rows[groups.firsts]]

    def _track_summaries(self) -> TrackSummaries:
        tracks, by_track, tracklets, count = self.tracks, self.by_track, self.tracklets, len(self.by_track)
        marks, holders = np.full(count, UNMARKED), dict[str, int]()
        for row, mark in self.marked.claims.items():
            marks[by_track.numbers[row]] = holders.setdefault(mark.key, by_track.numbers[row])
        barred = np.array(self._barred(holders), int).reshape(-1, 2)
        forbidden = sparse.csr_array((np.full(len(barred), FORBIDDEN), barred.T), shape=(count, count))
        # People take turns to stand in one place, at the board say, so only a seat tells who someone is.
        aspects = tracklets.mean(tracks.boxes[:, 3] / tracks.boxes[:, 2])
        sits = tracks.is_stationary & (aspects < IDENTITY.standing_aspect)[tracklets.numbers]
        seated = np.flatnonzero(sits[tracklets.firsts])
        # A track's longest seated tracklet is written last, and so gives its seat.
        seated = seated[np.argsort(tracklets.lengths[seated])]
        owners = by_track.numbers[tracklets.firsts[seated]]
        seats, frames_in_seat = np.ones((count, 4)), np.zeros(count)
        seats[owners] = np.column_stack([tracklets.mean(side) for side in tracks.stabilised_boxes.T])[seated]
        frames_in_seat[owners] = tracklets.lengths[seated]
        return TrackSummaries(
            embeddings=np.empty(0),  # They change with each round's whitening.
            lengths=by_track.lengths,
            seated_frames=np.bincount(by_track.numbers, sits),
            seats=seats,
            frames_in_seat=frames_in_seat,
            marks=marks,
            is_stray=tracks.is_stray[by_track.firsts],
            cannot_link=cannot_link_costs(tracks, by_track) + forbidden + forbidden.T,
            affinities=link_affinities(tracks, by_track, self.is_cut),
            frame_count=len(np.unique(tracks.times)),
        )

    def _tracklet_summaries(self, identities: np.ndarray, holders: dict[str, int]) -> TrackletSummaries:
        tracks, tracklets = self.tracks, self.tracklets
        track_of, by_identity = self.by_track.numbers[tracklets.firsts], Groups(identities[tracklets.numbers])
        stationary_shares = by_identity.mean(tracks.is_stationary)[by_identity.numbers[tracklets.firsts]]
        is_seated = (stationary_shares > IDENTITY.fixed_share) & (identities != NOBODY)
        return TrackletSummaries(
            embeddings=self._summed_embeddings(tracklets),
            embedding_counts=np.bincount(tracklets.numbers[self._embedded], minlength=len(tracklets)),
            lengths=tracklets.lengths,
            identities=identities,
            is_fixed=is_seated | tracks.is_stray[tracklets.firsts] | (tracklets.mean(self.is_marked) > 0),
            barred=[(track_of == track, identity) for track, identity in self._barred(holders)],
            cannot_link=cannot_link_costs(tracks, tracklets),
            affinities=link_affinities(tracks, tracklets, self.is_cut),
        )

    def _barred(self, holders: dict[str, int]) -> list[tuple[int, int]]:
        """Each track that is denied a key, with that key's holder."""
        return [
            (self.by_track.numbers[row], holders[key])
            for row, keys in self.marked.denials.items()
            for key in keys & holders.keys()
        ]


def _duplicates(times: np.ndarray, identities: np.ndarray, merits: np.ndarray) -> np.ndarray:
    """An identity has one box in a frame: these are the rows of all but its best."""
    best_first = np.lexsort((-merits, identities, times))
    return best_first[1:][(np.diff(identities[best_first]) == 0) & (np.diff(times[best_first]) == 0)]
