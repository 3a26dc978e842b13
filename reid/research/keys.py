"""A person's key in a set says how far their label reaches: `label`, `class/label` or `class/video/label`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from urllib.parse import unquote

from reid.research.samples import Sample


def person_key(*parts: str) -> str:
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts)


def label_of(key: str) -> str:
    return unquote(key.rpartition("/")[2])


def numberings(samples: Iterable[Sample]) -> dict[str, set[str]]:
    """For each class, the videos that number their people afresh, and "" if any of its videos gives names.

    Within one numbering, two keys are two people. Across two, they may be the same child.
    """
    found = defaultdict(set)
    for sample in samples:
        found[sample.school_class].add(_numbering(sample.person))
    return found


def unseen(samples: Sequence[Sample], seen: Collection[str]) -> list[Sample]:
    """The samples that cannot be of anyone in `seen`, under that key or another."""
    seen = set(seen)
    used = numberings(sample for sample in samples if sample.person in seen)
    for key in seen:
        if "/" in key:
            used.setdefault(unquote(key.partition("/")[0]), set()).add(_numbering(key))
    return [
        sample
        for sample in samples
        if sample.person not in seen and used.get(sample.school_class, set()) <= {_numbering(sample.person)}
    ]


def _numbering(key: str) -> str:
    parts = key.split("/")
    return parts[1] if len(parts) == 3 else ""
