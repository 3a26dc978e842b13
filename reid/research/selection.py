"""Chooses who is scored: never anybody that one of the models was trained or validated on."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from reid.research.errors import SetError
from reid.research.keys import unseen
from reid.research.provenance import Seen
from reid.research.samples import Sample
from reid.research.splitting import split_samples


def select(
    samples: Sequence[Sample], records: Sequence[Seen], *, part: str, seed: int, gallery: int
) -> tuple[list[list[Sample]], dict[str, Any]]:
    """Each video's samples in order of time, and an account of who was left out."""
    account: dict[str, Any] = {"part": part, "in_set": _count(samples), "by": None}
    if part == "test":
        split = split_samples(samples, seed)
        samples, account["by"] = split.test, split.by
    account |= {"in_part": _count(samples), "trained_by": sorted({record.by for record in records})}
    samples = unseen(samples, [mark for record in records for mark in record.marks])
    if not samples and records:
        raise SetError(
            "Everyone here may be among those that a model was trained or validated on. "
            "Add a video of another class, or score the whole set."
        )
    by_video = defaultdict(list)
    for sample in samples:
        by_video[sample.school_class, sample.video].append(sample)
    videos = []
    for _, own in sorted(by_video.items()):
        people = {person for person, boxes in Counter(each.person for each in own).items() if boxes > gallery}
        if len(people) > 1:
            videos.append(sorted((each for each in own if each.person in people), key=lambda each: each.time))
    if not videos:
        raise SetError(
            f"No video has two people to score with more than {gallery} boxes each. "
            "Take frames more often, or ask for smaller galleries."
        )
    scored = [sample for video in videos for sample in video]
    return videos, account | {
        "unseen": _count(samples),
        "scored": _count(scored),
        "boxes": len(scored),
        "videos": len(videos),
        "classes": len({sample.school_class for sample in scored}),
    }


def _count(samples: Sequence[Sample]) -> int:
    return len({sample.person for sample in samples})
