"""How much of a lesson or phase was watched, and what may be claimed of it. Every output asks here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics.spans import Spans, intersect, total
from analytics.tracks import SECOND_TOLERANCE, Track

# Below this share, the unseen part could hold the visits that seem to be missing.
WELL_WATCHED = 0.9
# Of another lesson's length. In anything shorter, far fewer students could have had a visit.
CLIP_SHARE = 0.4


@dataclass(frozen=True)
class Coverage:
    """`watched` is the time between `start` and `end` in which a visit would have been seen."""

    start: float
    end: float
    watched: Spans

    @classmethod
    def of(cls, start: float, end: float, watched: Iterable[tuple[float, float]]) -> "Coverage":
        return cls(start, end, intersect(watched, [(start, end)]))

    @property
    def length(self) -> float:
        return self.end - self.start

    @property
    def seconds_watched(self) -> float:
        return total(self.watched)

    @property
    def share_watched(self) -> float:
        return round(self.seconds_watched / self.length, 3) if self.watched else 0.0

    @property
    def is_well_watched(self) -> bool:
        """Only then does seeing no visit mean that there was none."""
        return is_well_watched(self.share_watched)

    @property
    def gaps(self) -> Spans:
        edges = [self.start, *(edge for span in self.watched for edge in span), self.end]
        return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]

    def within(self, start: float, end: float) -> "Coverage":
        return Coverage.of(start, end, self.watched)

    def only_during(self, spans: Spans) -> "Coverage":
        return Coverage(self.start, self.end, intersect(self.watched, spans))


def tracked_spans(track: Track, max_gap: float) -> Spans:
    breaks = np.flatnonzero(np.diff(track.times) > max_gap + SECOND_TOLERANCE) + 1
    return [(float(piece[0]), float(piece[-1])) for piece in np.split(track.times, breaks) if len(piece) > 1]


def is_well_watched(share_watched: Any) -> Any:
    """This and the next two take numbers or arrays."""
    return share_watched >= WELL_WATCHED


def can_tell_spread(share_watched: Any, counted: Any, unknown: Any) -> Any:
    """`counted` students were visited or missed. A figure over the few who could be told would flatter."""
    is_mostly_known = (counted > 0) & (unknown <= (1 - WELL_WATCHED) * (counted + unknown) + 1e-9)
    return is_well_watched(share_watched) & is_mostly_known


def is_clip(seconds: Any, *, beside: float) -> Any:
    """Whether a lesson is too short to be compared with one of that length."""
    return seconds < CLIP_SHARE * beside
