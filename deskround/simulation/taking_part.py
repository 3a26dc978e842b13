"""Simulated postures and platform use. Each pupil has a lasting leaning, and sits up after a visit."""

import datetime
import zlib

import numpy as np

from analytics.participation.behaviours import PostureSeries
from reid.posture.kinds import STEP_SECONDS, Posture

from .truth import SimulatedLesson

_LIFT_SECONDS = 120


def leaning(label: str) -> float:
    """From 0.15 to 0.95, and the same in every lesson."""
    return 0.15 + 0.8 * (zlib.crc32(label.encode()) % 100 / 99) ** 0.6


def posture_series(lesson: SimulatedLesson, *, seed: int) -> dict[str, PostureSeries]:
    rng, times = np.random.default_rng(seed), np.arange(0, lesson.seconds, STEP_SECONDS)
    series = {}
    for label in lesson.students:
        ends = np.array([visit.end for visit in lesson.visits if label in visit.students])
        postures: list[Posture] = []
        while len(postures) < len(times):
            now = times[len(postures)]
            phase = next(each.kind for each in lesson.phases if now < each.end)
            lift = 0.2 * ((ends <= now) & (now < ends + _LIFT_SECONDS)).any()
            postures += _spell(phase, rng.random() < leaning(label) + lift, rng)
        series[label] = PostureSeries(times, np.array(postures[: len(times)]))
    return series


def _spell(phase: str, takes_part: bool, rng: np.random.Generator) -> list[Posture]:
    steps = int(rng.integers(4, 14))
    if rng.random() < 0.08:
        return [Posture.CANNOT_TELL] * steps
    if phase == "seatwork":
        return [Posture.HEAD_DOWN if takes_part else Posture.LOOKING_AROUND] * steps
    if not takes_part:
        return [Posture.BENT_OVER if rng.random() < 0.2 else Posture.HEAD_DOWN] * steps
    if phase == "group_work":
        return [Posture.LOOKING_AROUND if rng.random() < 0.6 else Posture.LOOKING_FORWARD] * steps
    hand = [Posture.HAND_RAISED] * 3 * (rng.random() < 0.3)
    return [Posture.RAISING_HEAD] * (rng.random() < 0.4) + [Posture.LOOKING_FORWARD] * steps + hand


def platform_events(lesson: SimulatedLesson, *, seed: int) -> list[tuple[str, datetime.timedelta, str, str]]:
    """Rows of pupil, time into the lesson, activity and item, in order of time."""
    rng, rows = np.random.default_rng(seed), []
    kinds = {"seatwork": ("seatwork", "Exercises", 80), "group_work": ("with_students", "Group forum", 300)}
    for label in lesson.students:
        for phase in lesson.phases:
            if phase.kind in kinds:
                activity, item, pace = kinds[phase.kind]
                count = rng.poisson(leaning(label) * (phase.end - phase.start) / pace)
                rows += [(label, time, activity, item) for time in rng.uniform(phase.start, phase.end, count)]
        if rng.random() < 0.4 + leaning(label):
            rows.append((label, lesson.seconds - rng.uniform(10, 120), "test", "Exit quiz"))
    rows.sort(key=lambda row: row[1])
    return [(label, datetime.timedelta(seconds=int(time)), kind, item) for label, time, kind, item in rows]
