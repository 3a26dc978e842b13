"""Gallery matching: suggests names by cosine similarity to photos, or to people in earlier videos."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from reid.arrays import unit
from reid.identity.people import Basis, People
from reid.identity.thresholds import IDENTITY
from reid.tracking.whitening import whitening


def mean_embedding(people: People, rows: np.ndarray) -> np.ndarray:
    """An identity's mean embedding, in the form that `appearance.embed` gives."""
    tracks = people.tracks
    mean = tracks.embeddings[np.unique(tracks.embedding_rows[rows])].mean(axis=0)
    return tracks.components[0] + mean @ tracks.components[1:]


def suggest(
    people: People, wanting: Sequence[int], gallery: Mapping[str, np.ndarray]
) -> dict[int, tuple[str, float]]:
    """A key and its similarity for some of the identities `wanting` one. `gallery` has embeddings by key."""
    taken = {identity.key for identity in people.identities}
    keys = [key for key in gallery if key not in taken]
    if not (keys and wanting):
        return {}
    tracks, identities = people.tracks, people.assignment.identities
    used, embedded = np.unique(tracks.embedding_rows, return_index=True)
    sphere = whitening(tracks.embeddings[used], identities[embedded] + 1)
    known = {
        key: (rows.mean(axis=0) - tracks.components[0]) @ tracks.components[1:].T
        for key, rows in gallery.items()
    }
    here = np.array(
        [
            tracks.embeddings[np.unique(tracks.embedding_rows[each.rows])].mean(axis=0)
            for each in people.identities
        ]
    )
    there = np.array([known[key] for key in keys])
    if min(len(known), len(here)) >= IDENTITY.min_people_to_centre:
        weights = [len(each.rows) ** 0.5 * (each.basis != Basis.THING) + 1e-6 for each in people.identities]
        here, there = (
            here - np.average(here, axis=0, weights=weights),
            there - np.mean(list(known.values()), axis=0),
        )
    similarity = unit(here[list(wanting)] @ sphere) @ unit(there @ sphere).T
    similarity *= [[key not in people.identities[number].denied for key in keys] for number in wanting]
    pairs = zip(
        *linear_sum_assignment(similarity.clip(IDENTITY.gallery_similarity), maximize=True), strict=True
    )
    return {
        wanting[identity]: (keys[key], float(similarity[identity, key]))
        for identity, key in pairs
        if similarity[identity, key] > IDENTITY.gallery_similarity
    }
