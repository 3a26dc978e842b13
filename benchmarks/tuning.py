"""The grid search beside a plain Python search, on simulated lessons."""

import math
import random
import time
from collections.abc import Callable, Sequence

from analytics.detectors import Method
from analytics.lessons import Lesson
from analytics.scoring import score
from analytics.stops import Stop, StopParameters
from analytics.tuning.search import DEFAULT_CUT_OFF, Search, search
from benchmarks._tuning_data import simulate_lesson, simulate_standing

LESSONS = 5
SECONDS = 3800
SAMPLED_SETTINGS = 20
TARGET_SPEED_UP = 200
# "About linear": ten times the samples may take up to twice as long per sample.
TARGET_GROWTH = 20


def main(arguments: list[str]) -> int:
    lessons = [simulate_lesson(str(number), SECONDS, number) for number in range(LESSONS)]
    started = time.perf_counter()
    result = tune(lessons)
    first_run = time.perf_counter() - started
    fast = best_time(lambda: tune(lessons))

    sample = random.Random(0).sample(range(len(result.settings)), SAMPLED_SETTINGS)
    started = time.perf_counter()
    # Each lesson is a fold and is scored once per setting, which spares the baseline five reruns.
    expected = [[plain_counts(lesson, result.settings[index]) for index in sample] for lesson in lessons]
    plain = (time.perf_counter() - started) * len(result.settings) / SAMPLED_SETTINGS
    is_equal = result.counts[:, sample].tolist() == expected

    longer = [simulate_lesson(str(number), 10 * SECONDS, number) for number in range(LESSONS)]
    ten_times = best_time(lambda: tune(longer))
    briefly, for_hours = simulate_standing(18 * 60), simulate_standing(3 * 3600)
    standing_briefly, standing = best_time(lambda: tune([briefly])), best_time(lambda: tune([for_hours]))

    print(f"{len(result.settings)} settings, five folds, {LESSONS * SECONDS:,} simulated samples\n")
    for label, seconds in (
        (f"Plain Python, scaled up from {SAMPLED_SETTINGS} settings", plain),
        ("Deskround", fast),
        ("Deskround's first run, which loads the compiled detector", first_run),
        ("Ten times the samples", ten_times),
        ("Standing still for 18 minutes", standing_briefly),
        ("Standing still for 3 hours", standing),
    ):
        print(f"{label:<58}{seconds:>9.3f} s")
    speed_up, growth, standing_growth = plain / fast, ten_times / fast, standing / standing_briefly
    checks = {
        f"Speed-up {speed_up:.0f}, target at least {TARGET_SPEED_UP}": speed_up >= TARGET_SPEED_UP,
        "Equal counts in every fold of the sampled settings": is_equal,
        f"Growth {growth:.1f} at ten times the samples, target at most {TARGET_GROWTH}": growth
        <= TARGET_GROWTH,
        f"Growth {standing_growth:.1f} at ten times the standing, target at most {TARGET_GROWTH}": (
            standing_growth <= TARGET_GROWTH
        ),
    }
    print()
    for label, is_met in checks.items():
        print(f"{label:<58}{'met' if is_met else 'MISSED':>11}")
    return 0 if all(checks.values()) else 1


def tune(lessons: Sequence[Lesson]) -> Search:
    result = search(lessons, StopParameters().max_gap)[Method.RANGE]
    result.grid()
    result.cross_validate(DEFAULT_CUT_OFF)
    return result


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def plain_counts(lesson: Lesson, setting: StopParameters) -> list[int]:
    stops = plain_stops(lesson.teacher.times.tolist(), lesson.teacher.xy.tolist(), setting)
    visited = [
        [
            student
            for student, seat in lesson.seats.items()
            if math.dist(seat, (stop.x, stop.y)) <= setting.range
        ]
        for stop in stops
    ]
    total = score(stops, visited, lesson.observations)
    return [len(stops), total.hits, total.misses, total.false_alarms_inside, total.false_alarms_outside]


def plain_stops(times: list[float], points: list[list[float]], setting: StopParameters) -> list[Stop]:
    stops, first = [], 0
    while first < len(times):
        last, (sum_x, sum_y) = first, points[first]
        while last + 1 < len(times) and times[last + 1] - times[last] <= setting.max_gap:
            (x, y), size = points[last + 1], last + 2 - first
            centre = (sum_x + x) / size, (sum_y + y) / size
            if any(math.dist(point, centre) > setting.radius for point in points[first : last + 2]):
                break
            last, sum_x, sum_y = last + 1, sum_x + x, sum_y + y
        if times[last] - times[first] >= setting.duration:
            size = last + 1 - first
            stops.append(Stop(times[first], times[last], sum_x / size, sum_y / size))
            first = last + 1
        else:
            first += 1
    return stops
