from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.detectors import Detector, Method
from analytics.lessons import Lesson
from analytics.scoring import Observation, Score, score
from analytics.stops import StopParameters
from analytics.tracks import Track
from analytics.tuning.folds import make_folds
from analytics.tuning.search import Trial, choose, search


def small_search(lessons, method=Method.RANGE):
    methods = list(Method)[:4]
    return search(lessons, 10, methods=methods, durations=(3, 9), radii=(0.2, 1.0), ranges=(0.5, 1.5))[method]


def random_lesson(name, seed):
    random = np.random.default_rng(seed)
    xy = np.repeat(random.uniform(0, 3, (15, 2)), random.integers(1, 15, 15), axis=0)
    times = random.choice([1, 20], len(xy), p=[0.97, 0.03]).cumsum()
    observations = [
        Observation(
            start, start + random.choice([0, 20]), tuple(random.choice(list("abcez"), random.integers(3)))
        )
        for start in random.integers(0, times[-1] + 9, random.integers(8))
    ]
    observations += [Observation(20, 60, (), "observing")] * random.integers(2)
    return Lesson(
        name,
        Track.from_readings(times, xy + random.normal(0, 0.08, xy.shape)),
        {student: tuple(random.uniform(0, 3, 2)) for student in "abcd"},
        {student: Track.from_readings(times[::25], random.uniform(0, 3, xy[::25].shape)) for student in "ae"},
        observations,
        groups=dict(zip("abc", "AAB", strict=True)),
        co_teachers=[Track.from_readings(times, xy[::-1])] * random.integers(2),
    )


def one_at_a_time(lessons, parameters, method=Method.RANGE):
    stop_count, total = 0, Score()
    for lesson in lessons:
        found = [
            each
            for teacher in lesson.teachers
            for each in Detector(parameters, method).find_visits(lesson, teacher)
        ]
        stops, visited = [stop for stop, _ in found], [students for _, students in found]
        is_partly_observed = any(row.event for row in lesson.observations)
        stop_count += sum(not is_partly_observed or (stop.start <= 60 and stop.end >= 20) for stop in stops)
        total += score(stops, visited, lesson.observations)
    return Trial(parameters, stop_count, total)


@settings(max_examples=30)
@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=3), st.sampled_from(list(Method)[:4]))
def test_the_grid_equals_scoring_one_setting_at_a_time(seeds, method):
    lessons = [random_lesson(str(number), seed) for number, seed in enumerate(seeds)]
    result = small_search(lessons, method)
    assert result.grid() == [one_at_a_time(lessons, setting, method) for setting in result.settings]


def test_a_fold_is_chosen_without_its_lesson_and_scored_on_it_alone():
    lessons = [random_lesson(str(number), number) for number in range(4)]
    validations = small_search(lessons).cross_validate(0.02)
    assert len(validations) == 8
    for row in validations:
        others = [lesson for lesson in lessons if lesson.name != row.held_out]
        chosen = choose(small_search(others).grid(), 0.02)[row.choice]
        assert row.trial == one_at_a_time([lessons[row.fold - 1]], chosen.parameters)


def test_lessons_are_dealt_into_five_folds():
    lesson = random_lesson("", 0)
    folds = make_folds([replace(lesson, name=f"L{number}") for number in range(12, 0, -1)])
    assert folds.names == ["L1; L6; L11", "L2; L7; L12", "L3; L8", "L4; L9", "L5; L10"]


def test_a_class_period_is_held_out_whole():
    lessons = [replace(random_lesson(f"L{number}", 0), period=f"P{number % 2}") for number in range(4)]
    assert make_folds(lessons).of_lesson == {"L0": 0, "L1": 1, "L2": 0, "L3": 1}
    assert len(make_folds(lessons, "lesson").names) == 4
    assert make_folds(lessons[::2]).names == ["L0", "L2"]


def test_one_lesson_is_cut_into_stretches_between_its_visits():
    visits = [Observation(time, time, ("a",)) for time in range(0, 100, 10)]
    lesson = replace(random_lesson("", 0), observations=visits)
    assert make_folds([lesson]).cuts.tolist() == [15, 35, 55, 75]
    assert small_search([replace(lesson, observations=visits[:1])]).cross_validate(0.2) == []


def test_the_two_choices():
    liberal, at_cut_off, balanced, strict = grid = [
        Trial(StopParameters(), 1, counts)
        for counts in (Score(10, 0, 90), Score(8, 2, 32), Score(5, 5, 15), Score(1, 9, 0))
    ]
    assert at_cut_off.score.precision == 0.2
    assert choose(grid[:3], 0.2) == {"absolute": liberal, "conditional": balanced}
    assert choose(grid, 0.5) == {"absolute": strict, "conditional": strict}
    assert choose(grid[:3], 0.5)["conditional"] is None
