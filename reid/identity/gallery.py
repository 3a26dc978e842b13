"""Suggests names from how people looked elsewhere: in a photo, or in an earlier video."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.arrays import unit
from reid.identity.people import People
from reid.tracking.whitening import whitening

LEAST_LIKENESS = 0.25
# With this many people, their mean look is that of the camera and the day, and can be taken out.
ENOUGH_TO_CENTRE = 5


def mean_embedding(people: People, rows: np.ndarray) -> np.ndarray:
    """A identity's mean embeddings, in the form that `appearance.describe` gives."""
    tracks = people.tracks
    mean = tracks.embeddings[np.unique(tracks.embedding_rows[rows])].mean(axis=0)
    return tracks.basis[0] + mean @ tracks.basis[1:]


def suggest(
    people: People, wanting: Sequence[int], gallery: Mapping[str, np.ndarray]
) -> dict[int, tuple[str, float]]:
    """A key and its likeness for some of the identities `wanting` one. `gallery` has rows of looks by key."""
    taken = {identity.key for identity in people.identities}
    keys = [key for key in gallery if key not in taken]
    if not (keys and wanting):
        return {}
    tracks, identities = people.tracks, people.assignment.identities
    used, described = np.unique(tracks.embedding_rows, return_index=True)
    sphere = whitening(tracks.embeddings[used], identities[described] + 1)
    known = {
        key: (looks.mean(axis=0) - tracks.basis[0]) @ tracks.basis[1:].T for key, looks in gallery.items()
    }
    here = np.array(
        [
            tracks.embeddings[np.unique(tracks.embedding_rows[each.rows])].mean(axis=0)
            for each in people.identities
        ]
    )
    there = np.array([known[key] for key in keys])
    if min(len(known), len(here)) >= ENOUGH_TO_CENTRE:
        weights = [len(each.rows) ** 0.5 * (each.basis != "thing") + 1e-6 for each in people.identities]
        here, there = (
            here - np.average(here, axis=0, weights=weights),
            there - np.mean(list(known.values()), axis=0),
        )
    likeness = unit(here[list(wanting)] @ sphere) @ unit(there @ sphere).T
    likeness *= [[key not in people.identities[number].denied for key in keys] for number in wanting]
    pairs = zip(*linear_sum_assignment(likeness.clip(LEAST_LIKENESS), maximize=True), strict=True)
    return {
        wanting[identity]: (keys[key], float(likeness[identity, key]))
        for identity, key in pairs
        if likeness[identity, key] > LEAST_LIKENESS
    }
