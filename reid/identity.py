"""Says who each sighting is, from appearance, place and travel time together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from reid.appearance import unit
from reid.enrolment import EnrolmentBox, enrolled_rows
from reid.grouping import NAMELESS, Pieces, group
from reid.relations import relate
from reid.sightings import Sightings
from reid.tracklets import link
from reid.whitening import centred, sums_by, whitened

ROUNDS = 3
SURE_SCORE = 0.95
FEWEST_FRAMES = 6


@dataclass(frozen=True, eq=False)
class Identities:
    """One row per sighting."""

    tracklets: np.ndarray  # numbered from 0 by first appearance
    people: np.ndarray  # a name or a label; "" for nobody
    confidences: np.ndarray  # 0 to 1, and 0 for nobody; a ranking, not a calibrated probability
    spurious: np.ndarray  # a thing, or a second box on somebody

    def rows_by_person(self) -> dict[str, np.ndarray]:
        """Each name's rows, by first appearance."""
        rows: dict[str, list[int]] = {}
        for row, person in enumerate(self.people.tolist()):
            rows.setdefault(person, []).append(row)
        return {person: np.array(own) for person, own in rows.items() if person}


def identify(sightings: Sightings, enrolment: Sequence[EnrolmentBox] = ()) -> Identities:
    """With an enrolment, anyone else is nobody. Without one, people are person-1, person-2 and so on."""
    if not len(sightings):
        return Identities(np.empty(0, int), np.empty(0, object), np.empty(0), np.empty(0, bool))
    # The first sighting of each description stands for it, however long it was carried.
    used, described = np.unique(sightings.feature_rows, return_index=True)
    features = centred(sightings.features)
    looks = unit(features)
    for _ in range(2):
        tracklets = link(sightings, looks)
        looks[used] = whitened(features[used], tracklets[described])

    count = tracklets.max() + 1
    enrolled = enrolled_rows(sightings, tracklets, enrolment)
    roll = sorted(set(enrolled.values()))
    names = np.full(count, NAMELESS)
    names[tracklets[list(enrolled)]] = [roll.index(person) for person in enrolled.values()]
    relations = relate(sightings, tracklets, looks)
    for _ in range(ROUNDS):
        tracklet_looks = sums_by(tracklets[described], looks[used], count)
        groups = group(Pieces(tracklet_looks, np.bincount(tracklets), names, relations))
        looks[used] = whitened(features[used], groups[tracklets[described]])

    rows = groups[tracklets]
    confidences = expit(
        6 * (unit(tracklet_looks) * unit(sums_by(groups, tracklet_looks, count))[groups]).sum(1) - 1.5
    )[tracklets]
    labels = np.full(groups.max() + 1, "", object)
    real = np.bincount(rows) >= FEWEST_FRAMES
    if enrolment:
        labels[groups[names != NAMELESS]] = np.array(roll, object)[names[names != NAMELESS]]
    else:
        order = [g for g in dict.fromkeys(rows.tolist()) if real[g]]
        labels[order] = [f"person-{number + 1}" for number in range(len(order))]
    best_first = np.lexsort((-sightings.scores, -confidences, rows, sightings.times))
    double = np.zeros(len(rows), bool)
    double[best_first[1:]] = (np.diff(rows[best_first]) == 0) & (np.diff(sightings.times[best_first]) == 0)
    people = np.where(double, "", labels[rows])
    return Identities(tracklets, people, np.where(people == "", 0, confidences), double)
