"""Simulated lessons for timing the grid search: a teacher who walks, visits and stands about."""

import numpy as np

from analytics.lessons import Lesson
from analytics.scoring import Observation
from analytics.tracks import Track

SEATS = {f"S{row}{column}": (1.0 + 1.3 * column, 2.0 + 1.3 * row) for row in range(5) for column in range(6)}
_SENSOR_NOISE = 0.1
_WALKING_SPEED = 0.7


def simulate_lesson(name: str, seconds: int, seed: int) -> Lesson:
    random = np.random.default_rng(seed)
    path = [np.array([4.0, 0.5])]
    observations = []
    while len(path) < seconds:
        student = str(random.choice(list(SEATS))) if random.random() < 0.6 else None
        goal = SEATS[student] + random.normal(0, 0.3, 2) if student else random.uniform(0, 8, 2)
        path += list(np.linspace(path[-1], goal, 2 + int(np.hypot(*(goal - path[-1])) / _WALKING_SPEED))[1:])
        if student and random.random() < 0.8:  # the observer misses some visits, and is late for the rest
            logged = len(path) + random.uniform(0, 8)
            observations.append(Observation(logged, logged, (student,)))
        path += [goal] * int(random.lognormal(2.7, 0.8))
    xy = np.array(path[:seconds]) + random.normal(0, _SENSOR_NOISE, (seconds, 2))
    return Lesson(name, Track.from_readings(np.arange(seconds), xy), SEATS, observations=observations)


def simulate_standing(seconds: int) -> Lesson:
    xy = np.random.default_rng(0).normal(SEATS["S00"], _SENSOR_NOISE, (seconds, 2))
    track = Track.from_readings(np.arange(seconds), xy)
    return Lesson("standing", track, SEATS, observations=[Observation(60, 60, ("S00",))])
