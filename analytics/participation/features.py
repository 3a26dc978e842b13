"""A student's lesson as one row: how often each behaviour showed, and their part in each activity.

NaN is "not known", and never counts as zero.
"""

from collections.abc import Sequence

import numpy as np

from analytics.participation.behaviours import MOMENTS_A_MINUTE, Behaviour
from analytics.participation.records import Activity, Record
from analytics.thresholds import PARTICIPATION
from reid.posture.kinds import STEP_SECONDS

FEATURES = [*Behaviour, *Activity]
VIDEO, PLATFORM = slice(len(Behaviour)), slice(len(Behaviour), None)


def video_features(minutes: np.ndarray) -> np.ndarray:
    """From (student, minute, behaviour) to the share of each student's seen minutes with each behaviour."""
    is_seen = ~np.isnan(minutes[..., 0])
    seen, filmed = is_seen.sum(axis=1), is_seen.any(axis=0).sum()
    is_enough = seen >= max(PARTICIPATION.fewest_minutes_seen, PARTICIPATION.least_share_seen * filmed)
    return np.where(is_enough[:, None], np.nansum(minutes, axis=1) / seen.clip(1)[:, None], np.nan)


def platform_features(records: Sequence[Sequence[Record]]) -> np.ndarray:
    """From each student's records to (student, activity), between 0 and 1."""
    if max(map(len, records), default=0) < PARTICIPATION.fewest_records:
        return np.full((len(records), len(Activity)), np.nan)
    return np.column_stack(
        [_part_in([[each for each in own if each.activity == kind] for own in records]) for kind in Activity]
    ).reshape(len(records), len(Activity))


def events_by_moment(records: Sequence[Sequence[Record]], minutes: int) -> np.ndarray:
    """(student, moment, activity): 1 where an event was logged, and NaN for whoever is in no log."""
    events = np.full((len(records), minutes * MOMENTS_A_MINUTE, len(Activity)), np.nan)
    for own, its_events in zip(records, events, strict=True):
        logged = [each for each in own if _is_from_log(each) and each.activity != Activity.ATTENDANCE]
        if logged:
            its_events[:] = 0
        for each in logged:
            if each.time is not None and each.took_part and 0 <= each.time < 60 * minutes:
                its_events[int(each.time // STEP_SECONDS), list(Activity).index(each.activity)] = 1
    return events


def _is_from_log(record: Record) -> bool:
    return record.time is not None or not (record.item or record.took_part)


def _part_in(records: list[list[Record]]) -> np.ndarray:
    cells = [[each.took_part for each in own if not _is_from_log(each)] for own in records]
    logged = _part_in_log([[each for each in own if _is_from_log(each)] for own in records])
    # Something handed in on paper leaves no event, so the better of the two is believed.
    return np.fmax(np.array([np.mean(own) if own else np.nan for own in cells]), logged)


def _part_in_log(records: list[list[Record]]) -> np.ndarray:
    """Each student's minutes with an event, as a share of the median among those who had any."""
    active = np.full(len(records), np.nan)
    for row, own in enumerate(records):
        minutes: dict[float, float] = {}
        for each in own:
            minute = (each.time or 0) // 60
            minutes[minute] = max(minutes.get(minute, 0), each.took_part)
        active[row] = sum(minutes.values()) if own else np.nan
    doing = active[active > 0]
    # If under half did it, it was probably optional: it counts for them, and against nobody.
    if len(doing) < (~np.isnan(active)).sum() / 2 or not len(doing):
        return np.where(active > 0, 1, np.nan)
    return np.minimum(active / np.median(doing), 1)
