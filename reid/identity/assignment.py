"""Says who each detection is, from appearance, place, travel time and the user's marks together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reid.arrays import Groups, sums_by
from reid.geometry.views import View
from reid.identity.clustering import FORBIDDEN, NAMELESS, Pieces, group
from reid.identity.confidence import confidences
from reid.identity.constraints import bonds, clashes, gaps_filled, leaps
from reid.identity.marks import Mark, Marked, cuts_between, locate
from reid.identity.reassignment import NOBODY, Tracklets, polish
from reid.identity.switches import find_swaps, swapped, switches
from reid.scanning.detections import Detections
from reid.tracking.tracks import Tracks, link_tracks
from reid.tracking.whitening import whitened

ROUNDS = 2
FEWEST_FRAMES = 12
GLIMPSE_FRAMES = 3
CLEAR_SCORE = 0.9
MOSTLY_SEATED = 0.7
# A box's height in widths, from which its person is standing in full view.
UPRIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Assignment:
    """Arrays have one row per detection. Figures are the people told apart, numbered by first appearance."""

    tracklets: np.ndarray
    identities: np.ndarray  # NOBODY for a stray box, or a second one on somebody
    confidences: np.ndarray  # 0 to 1; a ranking, not a calibrated probability
    is_marked: np.ndarray
    keys: list[str]  # per identity: the key of its marks, or ""
    denied: list[set[str]]  # per identity: the keys that it is said not to have

    def rows(self) -> list[np.ndarray]:
        """Each identity's detections."""
        order = np.argsort(self.identities, kind="stable")
        return np.split(order, np.searchsorted(self.identities[order], np.arange(len(self.keys))))[1:]


def build_tracks(detections: Detections, views: list[View]) -> Tracks:
    """Trails, cut wherever a nameless pass finds that one has run on to somebody else."""
    tracks = link_tracks(detections, views)
    return _Naming(tracks, Marked({}, {})).mended_trails() if len(tracks) else tracks


def assign_identities(tracks: Tracks, marks: Sequence[Mark] = ()) -> Assignment:
    if not len(tracks):
        return Assignment(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0, bool), [], [])
    naming = _Naming(tracks, locate(tracks, marks))
    return naming.finished(naming.grouped())


class _Naming:
    def __init__(self, tracks: Tracks, marked: Marked) -> None:
        self.tracks, self.marked = tracks, marked
        # The first detection of each description stands for it, however long it was carried.
        self._used, self._described = np.unique(tracks.embedding_rows, return_index=True)
        self.looks = np.zeros((len(tracks.embeddings), tracks.embeddings.shape[1] + 1), np.float32)
        self._adapt_looks(tracks.ids)
        self.is_cut = cuts_between(tracks, marked, self.looks)
        self.runs = Groups(tracks.ids).cut_before(self.is_cut)
        self.tracklets = Groups(Groups(tracks.tracklets).numbers * len(self.runs) + self.runs.numbers)
        self.is_marked = np.zeros(len(tracks), bool)
        self.is_marked[list(marked.claims)] = True

    def mended_trails(self) -> Tracks:
        # Looks adapted to identities that mix two people would hide just what tells those two apart.
        tracks, runs, looks = self.tracks, self.runs, self.looks.copy()
        identities = self.finished(self.grouped()).identities
        people = Groups(identities)
        is_walker = (people.mean(tracks.is_stationary) <= MOSTLY_SEATED)[people.numbers]
        walking = np.sort(self._described[is_walker[self._described]])
        looks = looks[tracks.embedding_rows[walking]]
        for swap in find_swaps(
            looks, tracks.times[walking], tracks.stabilised_boxes[walking], identities[walking]
        ):
            identities = swapped(identities, tracks.times, *swap)
        known = runs.order[identities[runs.order] != NOBODY]
        is_cut = np.zeros(len(tracks), bool)
        is_cut[known[1:]] = np.diff(identities[known]) != 0
        is_cut[walking] |= switches(looks, Groups(runs.numbers[walking]), identities[walking])
        rows = tracks.associations[:, :2].astype(int)
        earlier, later = identities[rows].T
        holds = (earlier == later) | (earlier == NOBODY) | (later == NOBODY)
        holds &= ~is_cut[rows[:, 1]] | (runs.numbers[rows[:, 0]] != runs.numbers[rows[:, 1]])
        cut = runs.cut_before(is_cut).numbers.astype(np.int32)
        return replace(tracks, ids=cut, associations=tracks.associations[holds])

    def grouped(self) -> Groups:
        pieces, numbers = self._pieces(), self.runs.numbers
        for _ in range(ROUNDS):
            groups = group(replace(pieces, looks=self._summed_looks(self.runs)))
            self._adapt_looks(groups[numbers])
        grouped = Groups(groups[numbers])
        spoken_for = grouped.numbers[[*self.marked.claims, *self.marked.denials]]
        return gaps_filled(self.tracks, grouped, ~np.isin(np.arange(len(grouped)), spoken_for))

    def finished(self, groups: Groups) -> Assignment:
        tracks, tracklets, claims = self.tracks, self.tracklets, self.marked.claims
        is_person = groups.lengths >= min(FEWEST_FRAMES, groups.lengths.max() / 2)
        is_person |= groups.mean(self.is_marked) > 0
        grouped = np.where(is_person, np.cumsum(is_person) - 1, NOBODY)[groups.numbers]
        holders = {mark.key: grouped[row] for row, mark in claims.items()}
        chosen, chances = polish(self._tracklets(grouped[tracklets.firsts], holders), is_person.sum())
        people, sureness = chosen[tracklets.numbers], chances[tracklets.numbers]

        # What nobody else has claimed of a small group is someone who was only there for a moment.
        is_left = (chosen[tracklets.numbers] == NOBODY) & (grouped == NOBODY)
        is_clear = is_left & (tracks.scores > CLEAR_SCORE) & (tracks.occlusions < 0.5)
        is_glimpse = is_clear & (np.bincount(groups.numbers, is_clear)[groups.numbers] >= GLIMPSE_FRAMES)
        people[is_glimpse], sureness[is_glimpse] = is_person.sum() + groups.numbers[is_glimpse], 0.5
        people[_second_boxes(tracks, people, self.is_marked, sureness * tracks.scores, tracklets)] = NOBODY
        people[leaps(tracks, people, self.is_marked)] = NOBODY
        shown = people != NOBODY
        identities = Groups(people[shown])
        key_of = {person: key for key, person in holders.items()}
        keys = [key_of.get(person, "") for person in people[shown][identities.firsts]]
        people[shown] = identities.numbers
        denied: list[set[str]] = [set() for _ in keys]
        for row, refused in self.marked.denials.items():
            if shown[row]:
                denied[people[row]] |= refused
        sureness = confidences(tracks, tracklets, people, sureness, self.is_marked)
        return Assignment(tracklets.numbers, people, sureness, self.is_marked, keys, denied)

    def _adapt_looks(self, groups: np.ndarray) -> None:
        self.looks[self._used] = whitened(
            self.tracks.embeddings[self._used], groups[self._described], float(self.tracks.solo_share)
        )

    def _summed_looks(self, runs: Groups) -> np.ndarray:
        """A piece cut from a carried box has no description of its own, so each also counts its first."""
        own = sums_by(runs.numbers[self._described], self.looks[self._used], len(runs))
        return own + 0.01 * self.looks[self.tracks.embedding_rows[runs.firsts]]

    def _pieces(self) -> Pieces:
        tracks, runs, tracklets = self.tracks, self.runs, self.tracklets
        names, holders = np.full(len(runs), NAMELESS), dict[str, int]()
        for row, mark in self.marked.claims.items():
            names[runs.numbers[row]] = holders.setdefault(mark.key, runs.numbers[row])
        barred = np.array(self._barred(holders), int).reshape(-1, 2)
        forbidden = sparse.csr_array(
            (np.full(len(barred), FORBIDDEN), barred.T), shape=(len(runs), len(runs))
        )
        # People take turns to stand in one place, at the board say, so only a seat tells who someone is.
        heights = tracklets.mean(tracks.boxes[:, 3] / tracks.boxes[:, 2])
        sits = tracks.is_stationary & (heights < UPRIGHT)[tracklets.numbers]
        resting = np.flatnonzero(sits[tracklets.firsts])
        resting = resting[np.argsort(tracklets.lengths[resting])]
        owners, seats, seated = (
            runs.numbers[tracklets.firsts[resting]],
            np.ones((len(runs), 4)),
            np.zeros(len(runs)),
        )
        # The longest is written last.
        seats[owners] = np.column_stack([tracklets.mean(side) for side in tracks.stabilised_boxes.T])[resting]
        seated[owners] = tracklets.lengths[resting]
        return Pieces(
            looks=np.empty(0),
            lengths=runs.lengths,
            is_stationary=np.bincount(runs.numbers, sits),
            seats=seats,
            seated=seated,
            names=names,
            clashes=clashes(tracks, runs) + forbidden + forbidden.T,
            bonds=bonds(tracks, runs, self.is_cut),
            frames=len(np.unique(tracks.times)),
        )

    def _tracklets(self, people: np.ndarray, holders: dict[str, int]) -> Tracklets:
        tracks, tracklets = self.tracks, self.tracklets
        runs, groups = self.runs.numbers[tracklets.firsts], Groups(people[tracklets.numbers])
        # In a seat, the place and the way there say more than the look does.
        is_seated = (groups.mean(tracks.is_stationary) > MOSTLY_SEATED)[groups.numbers[tracklets.firsts]] & (
            people != NOBODY
        )
        return Tracklets(
            looks=self._summed_looks(tracklets),
            descriptions=np.bincount(tracklets.numbers[self._described], minlength=len(tracklets)),
            lengths=tracklets.lengths,
            people=people,
            is_fixed=is_seated | (tracklets.mean(self.is_marked) > 0),
            barred=[(runs == run, person) for run, person in self._barred(holders)],
            clashes=clashes(tracks, tracklets),
            bonds=bonds(tracks, tracklets, self.is_cut),
        )

    def _barred(self, holders: dict[str, int]) -> list[tuple[int, int]]:
        """Each run that is denied a key, with that key's holder."""
        return [
            (self.runs.numbers[row], holders[key])
            for row, keys in self.marked.denials.items()
            for key in keys & holders.keys()
        ]


def _second_boxes(
    tracks: Tracks, people: np.ndarray, is_marked: np.ndarray, sureness: np.ndarray, tracklets: Groups
) -> np.ndarray:
    """Never one person twice in a frame: the marked, surer and longer record keeps its box."""
    merit = 2 * is_marked + sureness * np.minimum(tracklets.lengths / 20, 1)[tracklets.numbers] ** 0.3
    best_first = np.lexsort((-merit, people, tracks.times))
    return best_first[1:][(np.diff(people[best_first]) == 0) & (np.diff(tracks.times[best_first]) == 0)]
