"""Weighted late fusion of video and platform records into five levels: Liu's equations 1 and 18."""

from dataclasses import dataclass

import numpy as np

from analytics.participation.behaviours import SIGNS
from analytics.participation.features import FEATURES, PLATFORM, VIDEO
from analytics.participation.records import Activity

LEVELS = 5
NO_LEVEL = 0
# A lesson of plain looking forward scores 1 a minute, which this puts in level 4.
SCORE_TO_SHARE = 0.4
_ATTENDANCE = FEATURES.index(Activity.ATTENDANCE)


@dataclass(frozen=True)
class Weights:
    behaviours: tuple[float, ...] = (1, 0.5, 1, 1, 1, 0.5)  # λ, then μ
    activities: tuple[float, ...] = (0.5, 1, 1, 0.5, 0.5)
    video: float = 0.5  # the platform has the rest
    video_base: float = 0.35
    platform_scale: float = 0.85

    def to_vector(self) -> np.ndarray:
        return np.array(
            [*self.behaviours, *self.activities, self.video, self.video_base, self.platform_scale]
        )

    @classmethod
    def from_vector(cls, vector: np.ndarray | list[float]) -> "Weights":
        *each, video, base, scale = np.asarray(vector).tolist()
        return cls(tuple(each[VIDEO]), tuple(each[PLATFORM]), video, base, scale)


def minute_scores(behaviours: np.ndarray, activities: np.ndarray, weights: Weights) -> np.ndarray:
    """Equation 1 for each student and minute; NaN where neither source knows. Both are (..., feature)."""
    seen, logged = behaviours @ (SIGNS * weights.behaviours), activities @ np.array(weights.activities)
    return np.where(np.isnan(seen), logged, seen + np.nan_to_num(logged))


def from_video(features: np.ndarray, weights: Weights) -> np.ndarray:
    return weights.video_base + SCORE_TO_SHARE * features[:, VIDEO] @ (SIGNS * weights.behaviours)


def from_platform(features: np.ndarray, weights: Weights) -> np.ndarray:
    """The weighted mean of the known activities. Attendance alone is no evidence, and absence excuses."""
    parts, is_known = np.nan_to_num(features[:, PLATFORM]), ~np.isnan(features[:, PLATFORM])
    has_more = is_known.sum(axis=1) > ~np.isnan(features[:, _ATTENDANCE])
    was_away = (features[:, _ATTENDANCE] == 0) & ~parts.any(axis=1)
    activities = np.array(weights.activities)
    mean = parts @ activities / (is_known @ activities).clip(1e-9)
    return np.where(has_more & ~was_away, weights.platform_scale * mean, np.nan)


def fused(features: np.ndarray, weights: Weights) -> np.ndarray:
    """Equation 18, from 0 to 1. A source that is missing leaves all the weight to the other."""
    video, platform = (part(features, weights).clip(0, 1) for part in (from_video, from_platform))
    both = weights.video * video + (1 - weights.video) * platform
    return np.where(np.isnan(both), np.fmax(video, platform), both)


def levels(features: np.ndarray, weights: Weights) -> np.ndarray:
    """1 to 5, in equal fifths, or NO_LEVEL."""
    shares = fused(features, weights)
    fifths = np.floor(np.nan_to_num(shares) * LEVELS + 1e-6).clip(0, LEVELS - 1).astype(int)
    return np.where(np.isnan(shares), NO_LEVEL, fifths + 1)


def features_by_level(features: np.ndarray, given: np.ndarray) -> np.ndarray:
    """The paper's Table 1: (level, feature) means, NaN where nobody at that level has it."""
    is_at = given[None] == np.arange(1, LEVELS + 1)[:, None]
    counts = is_at.astype(int) @ ~np.isnan(features)
    return np.where(counts > 0, is_at @ np.nan_to_num(features) / counts.clip(1), np.nan)
