"""He et al.'s audit: how well a person is told from others of the same labelled skin tone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

from reid.research.report import FEWEST_PEOPLE
from reid.research.samples import Sample

MOST_BOXES = 30


def tones_of(samples: Iterable[Sample]) -> dict[str, str]:
    """The label that each person was given most often, for those who have one."""
    given: dict[str, Counter[str]] = defaultdict(Counter)
    for sample in samples:
        if sample.skin_tone:
            given[sample.person][sample.skin_tone] += 1
    return {person: counts.most_common(1)[0][0] for person, counts in given.items()}


def told_apart(people: Sequence[str], embeddings: np.ndarray, tones: Mapping[str, str]) -> dict[str, float]:
    """In one video, the chance that a person's box is nearer another of theirs than one of the same tone.

    Pairs are compared, because rank-1 would be higher for a tone that few people have.
    """
    names = np.array(people)
    boxes = {}
    for person in tones.keys() & set(people):
        rows = np.flatnonzero(names == person)
        boxes[person] = embeddings[rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_BOXES), dtype=int)]]
    chances = {}
    for person, own in boxes.items():
        rivals = [
            theirs for other, theirs in boxes.items() if other != person and tones[other] == tones[person]
        ]
        if rivals and len(own) > 1:
            same = (own @ own.T)[~np.eye(len(own), dtype=bool)].reshape(len(own), -1, 1)
            signs = [np.sign(same - (own @ theirs.T)[:, None]).mean(dtype=float) for theirs in rivals]
            chances[person] = (1 + float(np.mean(signs))) / 2
    return chances


def audit(chances: Mapping[str, float], tones: Mapping[str, str]) -> dict[str, Any]:
    """Each person counts once. Tones with too few people are listed, and left out of the tests."""
    groups, tested = [], []
    for tone, labelled in sorted(Counter(tones.values()).items()):
        own = [chance for person, chance in sorted(chances.items()) if tones[person] == tone]
        is_enough = len(own) >= FEWEST_PEOPLE
        tested += [own] * is_enough
        probability = float(np.mean(own)) if own else None
        groups.append(
            {
                "tone": tone,
                "labelled": labelled,
                "people": len(own),
                "probability": probability,
                "is_tested": is_enough,
            }
        )
    return {"groups": groups, "test": _tests(tested) if len(tested) > 1 else None}


def _tests(groups: Sequence[Sequence[float]]) -> dict[str, Any]:
    table = np.array([(sum(group), len(group) - sum(group)) for group in groups])
    varies = len({chance for group in groups for chance in group}) > 1
    chi2, p = stats.chi2_contingency(table, correction=False)[:2] if varies else (0, 1)
    return {
        "chi2": float(chi2),
        "df": len(groups) - 1,
        "p": float(p),
        "least_expected": float(stats.contingency.expected_freq(table).min()),
        "kruskal_p": float(stats.kruskal(*groups).pvalue) if varies else 1.0,
    }
