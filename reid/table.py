"""The people of a video as one flat table: what `tracks.csv` holds, and what the benchmarks score."""

from dataclasses import dataclass

import numpy as np

from reid.identity.people import Basis, People
from reid.posture.kinds import Posture
from reid.posture.sampling import moments, sample_rows
from reid.posture.sequence import postures_of


@dataclass(frozen=True, eq=False)
class Table:
    """One row per box, in order of time."""

    times: np.ndarray
    tracklets: np.ndarray
    people: np.ndarray  # "" for nobody we know
    confidences: np.ndarray
    boxes: np.ndarray
    places: np.ndarray  # metres, or NaN

    def rows_by_person(self) -> dict[str, np.ndarray]:
        """By first appearance."""
        return {name: np.flatnonzero(self.people == name) for name in dict.fromkeys(self.people) if name}

    def posture_rows(self) -> np.ndarray:
        """The rows at which named people's posture is read, in order of time."""
        sampled = [rows[sample_rows(self.times[rows])] for rows in self.rows_by_person().values()]
        return np.sort(np.concatenate([np.empty(0, int), *sampled]))

    def postures(self, probabilities: np.ndarray) -> np.ndarray:
        """From the poses at `posture_rows`, each row's posture in its step. "" for nobody we know."""
        read, steps = self.posture_rows(), moments(self.times)
        names = np.full(len(self.times), "", object)
        for rows in self.rows_by_person().values():
            own = rows[sample_rows(self.times[rows])]
            found = postures_of(self.times[own], self.boxes[own], probabilities[np.searchsorted(read, own)])
            by_step = dict(zip(steps[own], map(Posture, found), strict=True))
            names[rows] = [by_step.get(step, Posture.CANNOT_TELL).name.lower() for step in steps[rows]]
        return names


def tabulate(people: People, *, is_enrolled: bool, walker: str = "") -> Table:
    """Without an enrolment, people are person-1, person-2 and so on. With one, anyone else has no name."""
    tracks, identities = people.tracks, people.assignment.identities
    names = names_of(people, is_enrolled=is_enrolled, walker=walker)
    # The last entry is for stray boxes, whose identity is -1.
    is_person = np.array([*(identity.basis != Basis.THING for identity in people.identities), False])
    # A stray box that lies on somebody is a duplicate on them. A clear one may be a stranger.
    is_stranger = (identities < 0) & (tracks.occlusions < 0.5) & (tracks.scores > 0.8)
    rows = is_person[identities] | (is_enrolled & is_stranger)
    return Table(
        times=tracks.times[rows],
        tracklets=people.assignment.tracklets[rows],
        people=np.array([*names, ""], object)[identities[rows]],
        confidences=people.confidences[rows],
        boxes=tracks.boxes[rows],
        places=people.places[rows],
    )


def names_of(people: People, *, is_enrolled: bool, walker: str = "") -> list[str]:
    """By identity, as the table has them."""
    names, count = [], 0
    for number, identity in enumerate(people.identities):
        count += identity.basis != Basis.THING
        names.append(
            (identity.key or (walker if number == people.walker else ""))
            if is_enrolled
            else f"person-{count}"
        )
    return names
