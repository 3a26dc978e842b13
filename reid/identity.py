"""Says who each sighting is, from appearance, place, travel time and the user's marks together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from reid.confidence import confidences
from reid.grouping import FORBIDDEN, NAMELESS, Pieces, group
from reid.marks import Mark, Marked, cuts_between, locate
from reid.polish import NOBODY, Tracklets, polish
from reid.relations import bonds, clashes, gaps_filled, leaps
from reid.runs import Runs
from reid.sightings import Sightings
from reid.switches import swapped, switches, uncrossed
from reid.trails import Trails, follow
from reid.views import View
from reid.whitening import sums_by, whitened

ROUNDS = 2
FEWEST_FRAMES = 12
GLIMPSE_FRAMES = 3
CLEAR_SCORE = 0.9
MOSTLY_SEATED = 0.7
# A box's height in widths, from which its person is standing in full view.
UPRIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Identities:
    """Arrays have one row per sighting. Figures are the people told apart, numbered by first appearance."""

    tracklets: np.ndarray
    figures: np.ndarray  # NOBODY for a stray box, or a second one on somebody
    confidences: np.ndarray  # 0 to 1; a ranking, not a calibrated probability
    is_marked: np.ndarray
    keys: list[str]  # per figure: the key of its marks, or ""
    denied: list[set[str]]  # per figure: the keys that it is said not to have

    def rows(self) -> list[np.ndarray]:
        """Each figure's sightings."""
        order = np.argsort(self.figures, kind="stable")
        return np.split(order, np.searchsorted(self.figures[order], np.arange(len(self.keys))))[1:]


def prepare(sightings: Sightings, views: list[View]) -> Trails:
    """Trails, cut wherever a nameless pass finds that one has run on to somebody else."""
    trails = follow(sightings, views)
    return _Naming(trails, Marked({}, {})).mended_trails() if len(trails) else trails


def identify(trails: Trails, marks: Sequence[Mark] = ()) -> Identities:
    if not len(trails):
        return Identities(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0, bool), [], [])
    naming = _Naming(trails, locate(trails, marks))
    return naming.finished(naming.grouped())


class _Naming:
    def __init__(self, trails: Trails, marked: Marked) -> None:
        self.trails, self.marked = trails, marked
        # The first sighting of each description stands for it, however long it was carried.
        self._used, self._described = np.unique(trails.feature_rows, return_index=True)
        self.looks = np.zeros((len(trails.features), trails.features.shape[1] + 1), np.float32)
        self._adapt_looks(trails.trails)
        self.is_cut = cuts_between(trails, marked, self.looks)
        self.runs = Runs(trails.trails).cut_before(self.is_cut)
        self.tracklets = Runs(Runs(trails.tracklets).numbers * len(self.runs) + self.runs.numbers)
        self.is_marked = np.zeros(len(trails), bool)
        self.is_marked[list(marked.claims)] = True

    def mended_trails(self) -> Trails:
        # Looks adapted to figures that mix two people would hide just what tells those two apart.
        trails, runs, looks = self.trails, self.runs, self.looks.copy()
        figures = self.finished(self.grouped()).figures
        people = Runs(figures)
        is_walker = (people.mean(trails.rests) <= MOSTLY_SEATED)[people.numbers]
        walking = np.sort(self._described[is_walker[self._described]])
        looks = looks[trails.feature_rows[walking]]
        for swap in uncrossed(looks, trails.times[walking], trails.steady_boxes[walking], figures[walking]):
            figures = swapped(figures, trails.times, *swap)
        known = runs.order[figures[runs.order] != NOBODY]
        is_cut = np.zeros(len(trails), bool)
        is_cut[known[1:]] = np.diff(figures[known]) != 0
        is_cut[walking] |= switches(looks, Runs(runs.numbers[walking]), figures[walking])
        rows = trails.handovers[:, :2].astype(int)
        earlier, later = figures[rows].T
        holds = (earlier == later) | (earlier == NOBODY) | (later == NOBODY)
        holds &= ~is_cut[rows[:, 1]] | (runs.numbers[rows[:, 0]] != runs.numbers[rows[:, 1]])
        cut = runs.cut_before(is_cut).numbers.astype(np.int32)
        return replace(trails, trails=cut, handovers=trails.handovers[holds])

    def grouped(self) -> Runs:
        pieces, numbers = self._pieces(), self.runs.numbers
        for _ in range(ROUNDS):
            groups = group(replace(pieces, looks=self._summed_looks(self.runs)))
            self._adapt_looks(groups[numbers])
        grouped = Runs(groups[numbers])
        spoken_for = grouped.numbers[[*self.marked.claims, *self.marked.denials]]
        return gaps_filled(self.trails, grouped, ~np.isin(np.arange(len(grouped)), spoken_for))

    def finished(self, groups: Runs) -> Identities:
        trails, tracklets, claims = self.trails, self.tracklets, self.marked.claims
        is_person = groups.lengths >= min(FEWEST_FRAMES, groups.lengths.max() / 2)
        is_person |= groups.mean(self.is_marked) > 0
        grouped = np.where(is_person, np.cumsum(is_person) - 1, NOBODY)[groups.numbers]
        holders = {mark.key: grouped[row] for row, mark in claims.items()}
        chosen, chances = polish(self._tracklets(grouped[tracklets.firsts], holders), is_person.sum())
        people, sureness = chosen[tracklets.numbers], chances[tracklets.numbers]

        # What nobody else has claimed of a small group is someone who was only there for a moment.
        is_left = (chosen[tracklets.numbers] == NOBODY) & (grouped == NOBODY)
        is_clear = is_left & (trails.scores > CLEAR_SCORE) & (trails.covered < 0.5)
        is_glimpse = is_clear & (np.bincount(groups.numbers, is_clear)[groups.numbers] >= GLIMPSE_FRAMES)
        people[is_glimpse], sureness[is_glimpse] = is_person.sum() + groups.numbers[is_glimpse], 0.5
        people[_second_boxes(trails, people, self.is_marked, sureness * trails.scores, tracklets)] = NOBODY
        people[leaps(trails, people, self.is_marked)] = NOBODY
        shown = people != NOBODY
        figures = Runs(people[shown])
        key_of = {person: key for key, person in holders.items()}
        keys = [key_of.get(person, "") for person in people[shown][figures.firsts]]
        people[shown] = figures.numbers
        denied: list[set[str]] = [set() for _ in keys]
        for row, refused in self.marked.denials.items():
            if shown[row]:
                denied[people[row]] |= refused
        sureness = confidences(trails, tracklets, people, sureness, self.is_marked)
        return Identities(tracklets.numbers, people, sureness, self.is_marked, keys, denied)

    def _adapt_looks(self, groups: np.ndarray) -> None:
        self.looks[self._used] = whitened(
            self.trails.features[self._used], groups[self._described], float(self.trails.solitude)
        )

    def _summed_looks(self, runs: Runs) -> np.ndarray:
        """A piece cut from a carried box has no description of its own, so each also counts its first."""
        own = sums_by(runs.numbers[self._described], self.looks[self._used], len(runs))
        return own + 0.01 * self.looks[self.trails.feature_rows[runs.firsts]]

    def _pieces(self) -> Pieces:
        trails, runs, tracklets = self.trails, self.runs, self.tracklets
        names, holders = np.full(len(runs), NAMELESS), dict[str, int]()
        for row, mark in self.marked.claims.items():
            names[runs.numbers[row]] = holders.setdefault(mark.key, runs.numbers[row])
        barred = np.array(self._barred(holders), int).reshape(-1, 2)
        forbidden = sparse.csr_array(
            (np.full(len(barred), FORBIDDEN), barred.T), shape=(len(runs), len(runs))
        )
        # People take turns to stand in one place, at the board say, so only a seat tells who someone is.
        heights = tracklets.mean(trails.boxes[:, 3] / trails.boxes[:, 2])
        sits = trails.rests & (heights < UPRIGHT)[tracklets.numbers]
        resting = np.flatnonzero(sits[tracklets.firsts])
        resting = resting[np.argsort(tracklets.lengths[resting])]
        owners, seats, seated = (
            runs.numbers[tracklets.firsts[resting]],
            np.ones((len(runs), 4)),
            np.zeros(len(runs)),
        )
        # The longest is written last.
        seats[owners] = np.column_stack([tracklets.mean(side) for side in trails.steady_boxes.T])[resting]
        seated[owners] = tracklets.lengths[resting]
        return Pieces(
            looks=np.empty(0),
            lengths=runs.lengths,
            rests=np.bincount(runs.numbers, sits),
            seats=seats,
            seated=seated,
            names=names,
            clashes=clashes(trails, runs) + forbidden + forbidden.T,
            bonds=bonds(trails, runs, self.is_cut),
            frames=len(np.unique(trails.times)),
        )

    def _tracklets(self, people: np.ndarray, holders: dict[str, int]) -> Tracklets:
        trails, tracklets = self.trails, self.tracklets
        runs, groups = self.runs.numbers[tracklets.firsts], Runs(people[tracklets.numbers])
        # In a seat, the place and the way there say more than the look does.
        is_seated = (groups.mean(trails.rests) > MOSTLY_SEATED)[groups.numbers[tracklets.firsts]] & (
            people != NOBODY
        )
        return Tracklets(
            looks=self._summed_looks(tracklets),
            descriptions=np.bincount(tracklets.numbers[self._described], minlength=len(tracklets)),
            lengths=tracklets.lengths,
            people=people,
            is_fixed=is_seated | (tracklets.mean(self.is_marked) > 0),
            barred=[(runs == run, person) for run, person in self._barred(holders)],
            clashes=clashes(trails, tracklets),
            bonds=bonds(trails, tracklets, self.is_cut),
        )

    def _barred(self, holders: dict[str, int]) -> list[tuple[int, int]]:
        """Each run that is denied a key, with that key's holder."""
        return [
            (self.runs.numbers[row], holders[key])
            for row, keys in self.marked.denials.items()
            for key in keys & holders.keys()
        ]


def _second_boxes(
    trails: Trails, people: np.ndarray, is_marked: np.ndarray, sureness: np.ndarray, tracklets: Runs
) -> np.ndarray:
    """Never one person twice in a frame: the marked, surer and longer record keeps its box."""
    merit = 2 * is_marked + sureness * np.minimum(tracklets.lengths / 20, 1)[tracklets.numbers] ** 0.3
    best_first = np.lexsort((-merit, people, trails.times))
    return best_first[1:][(np.diff(people[best_first]) == 0) & (np.diff(trails.times[best_first]) == 0)]
