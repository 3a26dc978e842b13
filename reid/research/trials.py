"""The gallery draws of one video, and what each model and method made of them."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from reid.geometry.boxes import centres
from reid.research.keys import label_of
from reid.research.labels import numbered
from reid.research.metrics import retrieval_scores
from reid.research.retrieval import Retrieval
from reid.research.samples import Sample

PATH_FRAMES = 160


class Trials:
    """Scores are by model, method and gallery size."""

    def __init__(self, samples: list[Sample], sizes: Sequence[int], draws: int, seed: int) -> None:
        self.samples, self.sizes = samples, sizes
        self.people, self.keys = numbered([sample.person for sample in samples])
        self.rows = [np.flatnonzero(self.people == person) for person in range(len(self.keys))]
        random = np.random.RandomState(seed)
        # A smaller gallery is part of a larger one, and the queries are the same for all.
        self.draws = [
            np.array([random.choice(own, sizes[-1], replace=False) for own in self.rows])
            for _ in range(draws)
        ]
        self.seeds = random.randint(2**31 - 1, size=draws).tolist()
        self.queries = np.bincount(self.people) - sizes[-1]
        self.points = centres(np.array([sample.box for sample in samples], float)) / max(
            samples[0].frame_size[0], 1
        )
        self.hits: dict[tuple[str, str, int], list[np.ndarray]] = defaultdict(list)  # by draw and person
        self.precisions: dict[tuple[str, str, int], list[float]] = defaultdict(list)
        self.first_answers: dict[tuple[str, str], np.ndarray] = {}

    def score(self, model: str, retrieval: Retrieval, methods: Sequence[str]) -> Iterator[float]:
        """Yields the share of the work that each step was."""
        steps = list(itertools.product(zip(self.draws, self.seeds, strict=True), self.sizes, methods))
        for (drawn, seed), size, method in steps:
            gallery, asked = drawn[:, :size], np.delete(np.arange(len(self.people)), drawn.ravel())
            name = (
                partial(retrieval.kmeans_random, seed=seed)
                if method == "kmeans_random"
                else getattr(retrieval, method)
            )
            named = name(gallery)
            self.first_answers.setdefault((model, method), named)
            self.hits[model, method, size].append(
                np.bincount(self.people[asked], (named == self.people)[asked])
            )
            if method == "nearest":
                embeddings, enrolled = retrieval.embeddings, gallery.ravel()
                scores = retrieval_scores(
                    embeddings[asked], self.people[asked], embeddings[enrolled], self.people[enrolled]
                )
                self.precisions[model, method, size].append(scores.mean_ap * len(asked))
            yield 1 / len(steps)

    def people_rows(self) -> Iterator[dict[str, Any]]:
        """`rank1` is in the order of the report's results."""
        accuracies = {key: np.mean(hits, axis=0) / self.queries for key, hits in self.hits.items()}
        models, methods, sizes = (list(dict.fromkeys(column)) for column in zip(*accuracies, strict=True))
        for person, (key, rows) in enumerate(zip(self.keys, self.rows, strict=True)):
            yield {
                **self._title(),
                "person": label_of(key),
                "role": self.samples[rows[0]].role,
                "queries": int(self.queries[person]),
                "position_variance": float(self.points[rows].var(axis=0).sum()),
                "rank1": [
                    round(float(accuracies[each][person]), 4)
                    for each in itertools.product(models, methods, sizes)
                ],
            }

    def paths(self, model: str, methods: Sequence[str]) -> dict[str, Any]:
        """From the first draw and the smallest gallery, in thousandths of the picture's width."""
        frames = np.unique([sample.time for sample in self.samples], return_inverse=True)[1]
        step = frames.max() // PATH_FRAMES + 1
        shown = frames % step == 0
        width, height = self.samples[0].frame_size
        return {
            **self._title(),
            "model": model,
            "height": round(1000 * height / width) if width else 1000,
            "people": [label_of(key) for key in self.keys],
            "frames": (frames[shown] // step).tolist(),
            "points": np.rint(1000 * self.points[shown]).astype(int).tolist(),
            "names": {
                "labelled": self.people[shown].tolist(),
                **{method: self.first_answers[model, method][shown].tolist() for method in methods},
            },
        }

    def _title(self) -> dict[str, str]:
        return {"class": self.samples[0].school_class, "video": self.samples[0].video}
