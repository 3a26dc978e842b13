"""The files that a position sensor and a human observer would make of a simulated lesson."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal

import numpy as np
from scipy.signal import lfilter

from .truth import TEACHER, SimulatedLesson, TruePath

READINGS_PER_SECOND = 2
_UNITS = {"m": (1, 3), "mm": (1000, 0)}
_JITTER_METRES = 0.07
_DRIFT_METRES = 0.06
_REFLECTION_METRES = 0.5
_REFLECTED_SHARE = 0.004
_FAILED_SHARE = 0.03
_SECONDS_PER_DROPOUT = 400
_STANCE_DEGREES = 30
_SWING_DEGREES = 25


def position_log(
    lesson: SimulatedLesson,
    *,
    seed: int,
    with_students: bool = False,
    starts_at: datetime | None = None,
    unit: Literal["m", "mm"] = "m",
    with_yaw: bool = False,
) -> bytes:
    """CSV `person,time,x,y,[yaw]` in time order. A failed reading has no x and y; a dropout no rows."""
    per_metre, decimals = _UNITS[unit]
    rng = np.random.default_rng(seed)
    times = np.arange(lesson.seconds * READINGS_PER_SECOND) / READINGS_PER_SECOND
    stamps = _stamps(times.tolist(), starts_at)
    people = {TEACHER: lesson.teacher, **(lesson.students if with_students else {})}
    yaws = _yaw(lesson, times, seed).tolist() if with_yaw else []
    rows: list[list[str]] = [[] for _ in stamps]
    for person, path in people.items():
        readings = (_measure(path, times, rng) * per_metre).tolist()
        failed = (rng.random(len(times)) < _FAILED_SHARE).tolist()
        for index in np.flatnonzero(_heard(times, rng)).tolist():
            x, y = readings[index]
            cells = "," if failed[index] else f"{x:.{decimals}f},{y:.{decimals}f}"
            if with_yaw:
                cells += f",{yaws[index]:.3f}" if person == TEACHER else ","
            rows[index].append(f"{person},{stamps[index]},{cells}")
    return _csv("person,time,x,y" + ",yaw" * with_yaw, (row for moment in rows for row in moment))


def observation_log(
    lesson: SimulatedLesson, *, seed: int, starts_at: datetime | None = None, missed_share: float = 0.15
) -> bytes:
    """CSV `time,students`, from an observer who notes a visit about 3 s after it starts, or misses it."""
    rng = np.random.default_rng(seed)
    seen = [visit for visit in lesson.visits if rng.random() >= missed_share]
    times = [min(visit.start + rng.gamma(3, 1), visit.end) for visit in seen]
    rows = zip(_stamps(times, starts_at), seen, strict=True)
    return _csv("time,students", (f"{stamp},{';'.join(sorted(visit.students))}" for stamp, visit in rows))


def _measure(path: TruePath, times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Ultra-wideband error: jitter, a bias that wanders over some seconds, and the odd reflection."""
    shape = (len(times), 2)
    memory = 0.95
    drift = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(0, _DRIFT_METRES, shape), axis=0)
    reflections = rng.normal(0, _REFLECTION_METRES, shape) * (rng.random((len(times), 1)) < _REFLECTED_SHARE)
    return path.at(times) + rng.normal(0, _JITTER_METRES, shape) + drift + reflections


def _yaw(lesson: SimulatedLesson, times: np.ndarray, seed: int) -> np.ndarray:
    """From a tag that swings, counts backwards from its own zero, on a body that is never square on."""
    rng = np.random.default_rng([seed, 1])
    ways = lesson.teacher.at(times + 0.5) - lesson.teacher.at(times - 0.5)
    facing = np.arctan2(ways[:, 1], ways[:, 0])
    for stop in lesson.stops:
        stance = rng.normal(0, np.radians(_STANCE_DEGREES))
        facing[(times >= stop.start) & (times <= stop.end)] = stop.facing + stance
    swing = rng.normal(0, np.radians(_SWING_DEGREES), len(times))
    return (rng.uniform(0, 2 * np.pi) - facing + swing) % (2 * np.pi)


def _heard(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    heard = np.ones(len(times), bool)
    for start in rng.uniform(0, times[-1], size=int(times[-1] // _SECONDS_PER_DROPOUT)):
        heard &= (times < start) | (times > start + rng.uniform(2, 15))
    return heard


def _stamps(times: list[float], starts_at: datetime | None) -> list[str]:
    if starts_at is None:
        return [f"{time:.1f}" for time in times]
    # Counted in UTC, since local arithmetic would jump at a change of daylight saving.
    zone = starts_at.tzinfo
    origin = starts_at.astimezone(UTC) if zone else starts_at
    moments = (origin + timedelta(seconds=round(time, 1)) for time in times)
    return [
        (moment.astimezone(zone) if zone else moment).isoformat("T", "milliseconds") for moment in moments
    ]


def _csv(header: str, rows: Iterable[str]) -> bytes:
    return "\n".join([header, *rows, ""]).encode()
