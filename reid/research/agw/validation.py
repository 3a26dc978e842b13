"""How well a network tells apart people that it is not trained on."""

from collections.abc import Sequence

import numpy as np

from reid.research.agw.batches import by_person
from reid.research.metrics import Scores, retrieval_scores
from reid.research.samples import Sample

MOST_PEOPLE, MOST_PICTURES = 100, 600


def chosen_for_validation(samples: Sequence[Sample], seed: int) -> list[Sample]:
    """An equal share from each person, so that checking an epoch costs little beside training it."""
    random, groups = np.random.default_rng(seed), by_person(samples)
    groups = [groups[index] for index in random.permutation(len(groups))[:MOST_PEOPLE]]
    return [
        group[index]
        for group in groups
        for index in random.permutation(len(group))[: MOST_PICTURES // len(groups)]
    ]


def validation_scores(embeddings: np.ndarray, samples: Sequence[Sample]) -> Scores:
    """Each picture is looked for among the others, and in another video if its person is in several."""
    videos: dict[str, set[str]] = {}
    for sample in samples:
        videos.setdefault(sample.person, set()).add(sample.video)
    people = [sample.person for sample in samples]
    cameras = [
        sample.video if len(videos[sample.person]) > 1 else str(row) for row, sample in enumerate(samples)
    ]
    return retrieval_scores(
        embeddings, people, embeddings, people, query_cameras=cameras, gallery_cameras=cameras
    )
