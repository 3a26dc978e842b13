"""Suggests names from how people looked elsewhere: in a photo, or in an earlier video."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.appearance import unit
from reid.people import People
from reid.whitening import whitening

LEAST_LIKENESS = 0.25
# With this many people, their mean look is that of the camera and the day, and can be taken out.
ENOUGH_TO_CENTRE = 5


def look_of(people: People, rows: np.ndarray) -> np.ndarray:
    """A figure's mean features, in the form that `appearance.describe` gives."""
    trails = people.trails
    mean = trails.features[np.unique(trails.feature_rows[rows])].mean(axis=0)
    return trails.basis[0] + mean @ trails.basis[1:]


def suggest(
    people: People, wanting: Sequence[int], gallery: Mapping[str, np.ndarray]
) -> dict[int, tuple[str, float]]:
    """A key and its likeness for some of the figures `wanting` one. `gallery` has rows of looks by key."""
    taken = {figure.key for figure in people.figures}
    keys = [key for key in gallery if key not in taken]
    if not (keys and wanting):
        return {}
    trails, figures = people.trails, people.identities.figures
    used, described = np.unique(trails.feature_rows, return_index=True)
    sphere = whitening(trails.features[used], figures[described] + 1)
    known = {
        key: (looks.mean(axis=0) - trails.basis[0]) @ trails.basis[1:].T for key, looks in gallery.items()
    }
    here = np.array(
        [trails.features[np.unique(trails.feature_rows[each.rows])].mean(axis=0) for each in people.figures]
    )
    there = np.array([known[key] for key in keys])
    if min(len(known), len(here)) >= ENOUGH_TO_CENTRE:
        weights = [len(each.rows) ** 0.5 * (each.basis != "thing") + 1e-6 for each in people.figures]
        here, there = (
            here - np.average(here, axis=0, weights=weights),
            there - np.mean(list(known.values()), axis=0),
        )
    likeness = unit(here[list(wanting)] @ sphere) @ unit(there @ sphere).T
    likeness *= [[key not in people.figures[number].denied for key in keys] for number in wanting]
    pairs = zip(*linear_sum_assignment(likeness.clip(LEAST_LIKENESS), maximize=True), strict=True)
    return {
        wanting[figure]: (keys[key], float(likeness[figure, key]))
        for figure, key in pairs
        if likeness[figure, key] > LEAST_LIKENESS
    }
