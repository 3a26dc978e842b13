"""Coverage: how much of a lesson or phase was watched, and so what may be claimed about it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from analytics.spans import Spans, intersect, total
from analytics.thresholds import WATCHING
from analytics.tracks import SECOND_TOLERANCE, Track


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
    return share_watched >= WATCHING.well_watched_share


def can_tell_spread(share_watched: Any, counted: Any, unknown: Any) -> Any:
    """Whether evenness may be given: most students must be `counted`, as either visited or missed."""
    is_mostly_known = (counted > 0) & (
        unknown <= (1 - WATCHING.well_watched_share) * (counted + unknown) + 1e-9
    )
    return is_well_watched(share_watched) & is_mostly_known


def is_too_close_to_call(
    seat: tuple[float, float], stops: Iterable[tuple[float, float]], visit_range: float
) -> bool:
    """Whether a video, which found no visit at these stops, cannot rule one out."""
    return any(math.dist(seat, stop) <= visit_range + WATCHING.video_margin for stop in stops)


def is_clip(seconds: Any, *, beside: float) -> Any:
    """Whether a lesson is too short to be compared with one of that length."""
    return seconds < WATCHING.clip_share * beside
