"""A person's key in a set says how far their label reaches: `label`, `class/label` or `class/video/label`."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import unquote

from reid.research.samples import Sample


def person_key(*parts: str) -> str:
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts)


def label_of(key: str) -> str:
    return unquote(key.rpartition("/")[2])


def numberings(samples: Iterable[Sample]) -> dict[str, set[str]]:
    """For each class, the ways its people are told apart: by a video's own numbers, or by names.

    Within one numbering, two keys are two people. Across two, they may be the same child.
    """
    found = defaultdict(set)
    for sample in samples:
        found[sample.school_class].add(_numbering(sample.person))
    return found


def marks_of(samples: Iterable[Sample]) -> set[str]:
    """What a trained model keeps of its people: digests of each one's class, numbering and key."""
    return {"/".join(_mark(*pair)) for pair in {(sample.school_class, sample.person) for sample in samples}}


def unseen(samples: Sequence[Sample], marks: Collection[str]) -> list[Sample]:
    """The samples that cannot be of anyone in `marks`, under the same key or another."""
    people, used = set(), defaultdict(set)
    for school_class, numbering, person in (mark.split("/") for mark in marks):
        people.add(person)
        used[school_class].add(numbering)
    own = {pair: _mark(*pair) for pair in {(sample.school_class, sample.person) for sample in samples}}
    # Somebody who was seen may have joined another class since.
    for school_class, numbering, person in own.values():
        if person in people:
            used[school_class].add(numbering)
    safe = {
        pair
        for pair, (school_class, numbering, person) in own.items()
        if person not in people and used[school_class] <= {numbering}
    }
    return [sample for sample in samples if (sample.school_class, sample.person) in safe]


def _mark(school_class: str, key: str) -> list[str]:
    return [hashlib.sha256(part.encode()).hexdigest()[:16] for part in (school_class, _numbering(key), key)]


def _numbering(key: str) -> str:
    return key.rpartition("/")[0]
