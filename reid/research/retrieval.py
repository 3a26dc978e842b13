"""Ways to name every box of one video from a gallery: He et al.'s, and Deskround's own."""

import warnings
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from reid.arrays import Groups, sums_by, unit
from reid.identity.assignment import assign_identities, build_tracks
from reid.identity.marks import Mark
from reid.identity.reassignment import NOBODY
from reid.research.samples import Sample
from reid.research.spectral import WIDTH, spectral_embedding
from reid.scanning.detections import Detections
from reid.tracking.thresholds import TRACKING
from reid.tracking.tracks import Tracks
from reid.tracking.whitening import pca, whitened

ALPHA = 0.0
RESTARTS = 4
ROUNDS = 5


def can_follow(samples: Sequence[Sample]) -> bool:
    """Whether one video's frames are close enough to follow people from each to the next."""
    steps = np.diff(np.unique([sample.time for sample in samples]))
    return bool(len(steps) and np.median(steps) <= TRACKING.max_step_seconds)


class Retrieval:
    """The samples are in order of time, and their `person` is never read.

    A gallery has a line for each person, which holds the numbers of their samples. Each method takes one,
    and returns a line's number for every sample.
    """

    def __init__(
        self, samples: Sequence[Sample], embeddings: np.ndarray, *, alpha: float = ALPHA, width: float = WIDTH
    ) -> None:
        self.embeddings, self.alpha, self.width = embeddings, alpha, width
        self.times = np.array([sample.time for sample in samples])
        self.boxes = np.array([sample.box for sample in samples], float)
        self.frame_size = samples[0].frame_size
        self.frames = Groups(self.times)
        self._spectra: dict[tuple[int, float], np.ndarray] = {}
        self._clusters: dict[tuple[int, int], np.ndarray] = {}

    def nearest(self, gallery: np.ndarray) -> np.ndarray:
        return (self.embeddings @ self.embeddings[gallery.ravel()].T).argmax(axis=1) // gallery.shape[1]

    def kmeans_random(self, gallery: np.ndarray, seed: int = 0) -> np.ndarray:
        key = len(gallery), seed
        if key not in self._clusters:
            self._clusters[key] = _kmeans(
                self.embeddings, n_clusters=len(gallery), n_init=RESTARTS, random_state=seed
            )
        return mapped(self._clusters[key], gallery, self.embeddings)

    def kmeans_gallery(self, gallery: np.ndarray) -> np.ndarray:
        return _from_gallery(self.embeddings, gallery)

    def spectral(self, gallery: np.ndarray) -> np.ndarray:
        return _from_gallery(self._spectrum(len(gallery), 1.0), gallery)

    def spectral_constrained(self, gallery: np.ndarray) -> np.ndarray:
        return _from_gallery(self._spectrum(len(gallery), self.alpha), gallery)

    def joint(self, gallery: np.ndarray) -> np.ndarray:
        """Names each frame's boxes together, whitens by the people so found, and repeats."""
        owners = np.arange(len(gallery))[:, None]
        adapted = whitened(self._projected, np.arange(len(self.times)), 0)
        centres = adapted[gallery].sum(axis=1)
        for _ in range(ROUNDS):
            similarity = adapted @ unit(centres).T
            similarity[gallery, owners] = 2 * len(gallery)
            people = similarity.argmax(axis=1)
            for rows in self.frames.rows:
                boxes, names = linear_sum_assignment(similarity[rows], maximize=True)
                people[rows[boxes]] = names
            adapted = whitened(self._projected, people, 0)
            centres = sums_by(people, adapted, len(gallery))
        return people

    def followed(self, gallery: np.ndarray) -> np.ndarray:
        """The naming of `deskround track`, with the gallery as enrolment. It may answer NOBODY."""
        marks = [
            Mark(self.times[row], tuple(self.boxes[row]), str(person))
            for person, rows in enumerate(gallery)
            for row in rows
        ]
        found = assign_identities(self._tracks, marks)
        return np.array([*(int(key) if key else NOBODY for key in found.keys), NOBODY])[found.identities]

    def _spectrum(self, count: int, alpha: float) -> np.ndarray:
        if (count, alpha) not in self._spectra:
            self._spectra[count, alpha] = spectral_embedding(
                self.embeddings, self.frames.numbers, count, alpha=alpha, width=self.width
            )
        return self._spectra[count, alpha]

    @cached_property
    def _projected(self) -> np.ndarray:
        return pca(self.embeddings)[0]

    @cached_property
    def _tracks(self) -> Tracks:
        sure, rows = np.ones(len(self.times)), np.arange(len(self.times))
        return build_tracks(
            Detections(self.times, self.boxes, sure, sure, self.embeddings, rows, [], self.frame_size, {}), []
        )


def mapped(clusters: np.ndarray, gallery: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Gives each cluster one person, so that the most gallery boxes are right. Similarity breaks ties."""
    count = len(gallery)
    votes = np.zeros((count, count))
    np.add.at(votes, (clusters[gallery], np.arange(count)[:, None]), 1)
    similarity = unit(sums_by(clusters, points, count)) @ unit(points[gallery].sum(axis=1)).T
    return linear_sum_assignment(votes + similarity / (3 * count), maximize=True)[1][clusters]


def _from_gallery(points: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    clusters = _kmeans(points, n_clusters=len(gallery), init=points[gallery].mean(axis=1), n_init=1)
    return mapped(clusters, gallery, points)


def _kmeans(points: np.ndarray, **settings: object) -> np.ndarray:
    # Identical boxes give too few clusters, which is a result like any other.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(**settings).fit_predict(points)
