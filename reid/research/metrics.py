"""Rank-1 accuracy and mean average precision."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reid.research.errors import SetError

Keys = Sequence[str] | Sequence[int] | np.ndarray
MOST_CELLS = 4_000_000


class Scores(NamedTuple):
    rank1: float
    mean_ap: float


def retrieval_scores(
    queries: np.ndarray,
    query_people: Keys,
    gallery: np.ndarray,
    gallery_people: Keys,
    *,
    query_cameras: Keys | None = None,
    gallery_cameras: Keys | None = None,
) -> Scores:
    """Embeddings are unit rows. A query whose person is not in the gallery does not count.

    With cameras, Market-1501's rule holds: a query's own person from its own camera is left out.
    """
    people = np.unique(np.concatenate([query_people, gallery_people]), return_inverse=True)[1]
    asked, enrolled = people[: len(queries)], people[len(queries) :]
    step = max(MOST_CELLS // max(len(gallery), 1), 1)
    found = [np.empty((0, 2))]
    for start in range(0, len(queries) if len(gallery) else 0, step):
        rows = slice(start, start + step)
        similarity, is_right = queries[rows] @ gallery.T, asked[rows, None] == enrolled
        if query_cameras is not None and gallery_cameras is not None:
            is_ignored = is_right & (np.asarray(query_cameras[rows])[:, None] == np.asarray(gallery_cameras))
            similarity[is_ignored], is_right[is_ignored] = -np.inf, False
        counts = is_right.any(axis=1)
        found.append(np.column_stack(ranked(similarity[counts], is_right[counts])))
    scores = np.vstack(found)
    if not len(scores):
        raise SetError("Nobody among the queries is in the gallery, so there is nothing to score.")
    return Scores(*scores.mean(axis=0).tolist())


def ranked(similarity: np.ndarray, is_right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each query: whether its best match is right, and its mean precision at the right ones."""
    hits = np.take_along_axis(is_right, np.argsort(-similarity, axis=1, kind="stable"), axis=1)
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return hits[:, 0], (precisions * hits).sum(axis=1) / hits.sum(axis=1)
