"""Proxemics among students: time in Hall's zones, the network of pairs, and groups over time."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from analytics.thresholds import PROXIMITY
from analytics.tracks import METRE_TOLERANCE, Floats, Integers, Track

_HALL_METRES = (PROXIMITY.intimate_metres, PROXIMITY.personal_metres)
_SECONDS_AT_ONCE = 300


class Cause(enum.IntEnum):
    SEATING = 0
    CHOICE = 1
    PASSING = 2


@dataclass(frozen=True)
class Pair:
    """Two students' seconds in each of Hall's zones, and their seconds near each other by cause."""

    first: int
    second: int
    intimate: int
    personal: int
    social: int
    by_seating: int
    by_choice: int
    in_passing: int


@dataclass(frozen=True)
class Company:
    """One student's seconds. Hall's distances are to the nearest classmate who was seen."""

    seen: int
    intimate: int
    personal: int
    social: int
    public: int
    by_seating: int
    by_choice: int
    alone: int
    unsure: int  # nobody was seen near, but the seat of someone unseen was


@dataclass(frozen=True)
class Gathering:
    start: float
    end: float
    students: list[int]
    is_by_choice: bool


@dataclass(frozen=True)
class Nearness:
    students: dict[int, Company]
    pairs: list[Pair]
    gatherings: list[Gathering]


class Encounters:
    """Every second in which two students were within social distance. Work grows with those alone."""

    def __init__(
        self,
        tracks: Mapping[int, Track],
        seats: Mapping[int, tuple[float, float]],
        other_seats: Sequence[tuple[float, float]] = (),
    ) -> None:
        """`seats` holds the untracked too, and `other_seats` those of students who may not be named."""
        self._students = sorted(student for student, track in tracks.items() if len(track))
        self._second, self._who, self._xy = _samples([tracks[student] for student in self._students])
        usual = [seats.get(student) or np.median(tracks[student].xy, axis=0) for student in self._students]
        usual_places = np.array(usual).reshape(-1, 2)
        self._is_away = np.hypot(*(self._xy - usual_places[self._who]).T) > PROXIMITY.at_seat_metres

        self._ours, self._theirs = self._close_samples().T
        metres = np.hypot(*(self._xy[self._ours] - self._xy[self._theirs]).T)
        self._band = np.searchsorted(_HALL_METRES, metres - METRE_TOLERANCE)
        self._pair = self._who[self._ours] * len(self._students) + self._who[self._theirs]
        self._cause = self._causes()
        unseen = [seat for student, seat in seats.items() if student not in self._students]
        self._is_near_unseen = self._near_unseen([*usual_places, *unseen, *other_seats])

    def within(self, start: float, end: float) -> Nearness:
        samples = (self._second >= start) & (self._second < end)
        close = samples[self._ours]
        return Nearness(self._companies(samples), self._pairs(close), self._gatherings(close, start, end))

    def _close_samples(self) -> Integers:
        """Pairs of samples from the same second that are close, by a k-d tree with time as a third axis."""
        points = np.column_stack([self._xy, self._second * 10 * PROXIMITY.social_metres])
        cuts = np.flatnonzero(np.diff(self._second // _SECONDS_AT_ONCE)) + 1
        return np.concatenate(
            [
                first
                + KDTree(part).query_pairs(PROXIMITY.social_metres + METRE_TOLERANCE, output_type="ndarray")
                for first, part in zip([0, *cuts], np.split(points, cuts), strict=True)
            ]
        )

    def _causes(self) -> Integers:
        """The `Cause` of each close pair of samples, or -1 where the two are close but not near."""
        is_near = self._band < 2
        causes = np.where(is_near, Cause.SEATING, -1)
        moved = np.flatnonzero(is_near & (self._is_away[self._ours] | self._is_away[self._theirs]))
        moved = moved[np.lexsort((self._second[self._ours[moved]], self._pair[moved]))]
        begins = np.diff(self._pair[moved], prepend=-1) != 0
        begins |= np.diff(self._second[self._ours[moved]], prepend=0) > PROXIMITY.longest_break_seconds + 1
        meeting = np.cumsum(begins)
        causes[moved] = np.where(
            np.bincount(meeting)[meeting] >= PROXIMITY.shortest_meeting_seconds, Cause.CHOICE, Cause.PASSING
        )
        return causes

    def _near_unseen(self, seats: Sequence[Floats | tuple[float, float]]) -> np.ndarray:
        """Which samples are near a seat whose owner is unseen. `seats` starts with the tracked students'."""
        is_near = np.zeros(len(self._xy), bool)
        tree = KDTree(self._xy)
        for owner, seat in enumerate(seats):
            near = np.array(tree.query_ball_point(seat, PROXIMITY.personal_metres), np.int64)
            is_near[near[~np.isin(self._second[near], self._second[self._who == owner])]] = True
        return is_near

    def _companies(self, samples: np.ndarray) -> dict[int, Company]:
        def marked(rows: np.ndarray) -> np.ndarray:
            marks = np.zeros(len(samples), bool)
            marks[self._ours[rows]] = marks[self._theirs[rows]] = True
            return marks

        intimate, near, social = (marked(self._band <= band) for band in range(3))
        columns = [
            *(samples, intimate, near & ~intimate, social & ~near, ~social),
            *(marked(self._cause == cause) for cause in (Cause.SEATING, Cause.CHOICE)),
            *(~near & ~self._is_near_unseen, ~near & self._is_near_unseen),
        ]
        counts = [
            np.bincount(self._who[samples & each], minlength=len(self._students)).tolist() for each in columns
        ]
        return {
            student: Company(*row) for student, *row in zip(self._students, *counts, strict=True) if row[0]
        }

    def _pairs(self, close: np.ndarray) -> list[Pair]:
        pairs, pair_of = np.unique(self._pair[close], return_inverse=True)
        kinds = [self._band[close] == band for band in range(3)] + [
            self._cause[close] == cause for cause in Cause
        ]
        counts = [np.bincount(pair_of[each], minlength=len(pairs)).tolist() for each in kinds]
        return [
            Pair(*(self._students[each] for each in divmod(pair, len(self._students))), *row)
            for pair, *row in zip(pairs.tolist(), *counts, strict=True)
        ]

    def _gatherings(self, close: np.ndarray, start: float, end: float) -> list[Gathering]:
        """Connected components of those near for half a window. A group that lasts spans several."""
        rows = np.flatnonzero(close & np.isin(self._cause, (Cause.SEATING, Cause.CHOICE)))
        if not len(rows):
            return []
        count = len(self._students)
        window = ((self._second[self._ours[rows]] - start) // PROXIMITY.window_seconds).astype(np.int64)
        links, link_of = np.unique(window * count**2 + self._pair[rows], return_inverse=True)
        seconds = np.bincount(link_of)
        is_chosen = 2 * np.bincount(link_of, self._cause[rows] == Cause.CHOICE) > seconds
        windows = links // count**2
        is_joined = 2 * seconds >= np.minimum(
            PROXIMITY.window_seconds, end - start - windows * PROXIMITY.window_seconds
        )
        # A node is a student in a window.
        ours, theirs = (windows * count + who for who in np.divmod(links % count**2, count))
        size = int(windows.max() + 1) * count
        graph = coo_array((seconds[is_joined], (ours[is_joined], theirs[is_joined])), shape=(size, size))
        component = connected_components(graph, directed=False)[1]
        chosen = set(component[ours[is_joined & is_chosen]].tolist())
        members: dict[int, list[int]] = {}
        for node in np.union1d(ours[is_joined], theirs[is_joined]).tolist():
            members.setdefault(int(component[node]), []).append(node)

        spells: dict[tuple[tuple[int, ...], bool], list[list[int]]] = {}
        for label, nodes in members.items():
            at, key = (
                nodes[0] // count,
                (tuple(self._students[node % count] for node in nodes), label in chosen),
            )
            own = spells.setdefault(key, [])
            if own and own[-1][1] == at:
                own[-1][1] += 1
            else:
                own.append([at, at + 1])
        gatherings = [
            Gathering(
                start + first * PROXIMITY.window_seconds,
                min(end, start + last * PROXIMITY.window_seconds),
                list(students),
                is_by_choice,
            )
            for (students, is_by_choice), own in spells.items()
            for first, last in own
        ]
        return sorted(gatherings, key=lambda each: each.start)


def _samples(tracks: Sequence[Track]) -> tuple[Floats, Integers, Floats]:
    """Each sample's whole second, track and place, in order of second and then of track."""
    parts = [np.empty((0, 4))]
    for who, track in enumerate(tracks):
        seconds, rows = np.unique(np.floor(track.times), return_index=True)
        parts.append(np.column_stack([seconds, np.full(len(rows), who), track.xy[rows]]))
    samples = np.concatenate(parts)
    samples = samples[np.argsort(samples[:, 0], kind="stable")]
    return samples[:, 0], samples[:, 1].astype(np.int64), samples[:, 2:]
