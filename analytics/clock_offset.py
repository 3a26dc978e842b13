"""Estimates the offset between an observer's clock and the positions' by Hough-style voting."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from analytics.detectors import Detector
from analytics.lessons import Lesson
from analytics.stops import StopParameters
from analytics.thresholds import CLOCK_OFFSET, SCORING

# Small stops give sharp arrival times, and a wide range misses few students.
_DETECTOR = Detector(StopParameters(duration=4, radius=0.5, range=1.2))
_MOST_VISITS = 1000  # more are thinned, since each votes once for every stop near its students


@dataclass(frozen=True)
class Suggestion:
    """Add `seconds` to the log. `before` and `after` count its visits that meet a stop near the student."""

    seconds: int
    before: int
    after: int
    visits: int


def suggest_offset(lesson: Lesson) -> Suggestion | None:
    """None where the clocks agree, or where no offset stands out.

    Each logged visit votes for every offset that puts it at the start of a stop near one of its students.
    So the result also takes out the observer's usual delay.
    """
    stops_near = defaultdict(list)
    for teacher in lesson.teachers:
        for stop, students in _DETECTOR.find_visits(lesson, teacher):
            for student in students:
                stops_near[student].append((stop.start, stop.end))
    visits = [row for row in lesson.observations if row.students]
    visits = visits[:: 1 + len(visits) // _MOST_VISITS]
    choices = [
        np.array(sorted({span for student in row.students for span in stops_near[student]})).reshape(-1, 2)
        for row in visits
    ]
    votes = np.array(
        [start - row.start for row, spans in zip(visits, choices, strict=True) for start in spans[:, 0]]
    )
    votes = votes[np.abs(votes) <= CLOCK_OFFSET.farthest_seconds].round().astype(int)
    if not len(votes):
        return None
    support = gaussian_filter1d(
        np.bincount(votes - votes.min()) * 1.0, CLOCK_OFFSET.spread_seconds, mode="constant"
    )
    peak = int(support.argmax())
    rival = support[np.abs(np.arange(len(support)) - peak) > CLOCK_OFFSET.peak_width_seconds].max(initial=0)

    def matches(offset: float) -> int:
        return sum(
            bool(((spans[:, 0] <= row.window[1] + offset) & (spans[:, 1] >= row.window[0] + offset)).any())
            for row, spans in zip(visits, choices, strict=True)
        )

    seconds = peak + int(votes.min())
    before, after = matches(0), matches(seconds)
    is_clear = (
        after >= max(CLOCK_OFFSET.fewest_matches, len(visits) * CLOCK_OFFSET.least_share_matched)
        and support[peak] >= CLOCK_OFFSET.lead_over_rival * rival
    )
    if not is_clear or abs(seconds) <= SCORING.match_seconds or after <= before:
        return None
    return Suggestion(seconds, before, after, len(visits))
