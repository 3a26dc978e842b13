import json
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.detectors import Detector, Method
from analytics.lessons import Lesson
from analytics.places import student_places
from analytics.readers import Seat
from analytics.scoring import Observation, Score, score
from analytics.stops import Stop, StopParameters
from analytics.surroundings import Surroundings
from analytics.tracks import Track

STOP = Stop(100, 110, 0, 0)
NEAR, FAR = (0.5, 0), (5, 5)


def visited_students(stops, *, seats, tracks, visit_range):
    lesson = Lesson("", Track.from_readings([], []), seats, tracks)
    around = Surroundings(
        lesson, lesson.teacher, np.array([astuple(stop) for stop in stops], float).reshape(-1, 4)
    )
    return [list(each) for each in Detector(StopParameters(range=visit_range)).visited(around)]


@pytest.mark.parametrize(
    ("seat", "sightings", "is_visited"),
    [
        (NEAR, {}, True),
        (FAR, {}, False),
        (NEAR, {105: FAR}, False),
        (FAR, {100: NEAR, 105: FAR, 110: NEAR}, True),
        (FAR, {60: FAR, 70: NEAR}, True),
        (FAR, {69: NEAR}, False),
        (FAR, {111: NEAR}, False),
        (FAR, {99: NEAR, 105: FAR}, False),
        (None, {105: NEAR}, True),
        (None, {10: NEAR}, False),
    ],
)
def test_a_student_is_where_they_were_seen_else_at_their_seat(seat, sightings, is_visited):
    track = Track.from_readings(list(sightings), list(sightings.values()))
    visited = visited_students([STOP], seats={7: seat} if seat else {}, tracks={7: track}, visit_range=1)
    assert visited == [[7] if is_visited else []]


def test_the_range_is_inclusive_after_a_change_of_unit():
    assert visited_students([STOP], seats={"a": (700 * 0.001, 0)}, tracks={}, visit_range=0.7) == [["a"]]


def test_no_stops_and_no_students():
    track = Track.from_readings([1], [NEAR])
    assert visited_students([], seats={"a": NEAR}, tracks={"a": track}, visit_range=1) == []
    assert visited_students([STOP], seats={}, tracks={}, visit_range=1) == [[]]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 12)), min_size=1, max_size=8))
def test_a_tracked_student_is_at_their_median(spans):
    track = Track.from_readings(np.arange(40), np.random.default_rng(1).normal(size=(40, 2)))
    rows = np.array([(start, start + length, 0, 0) for start, length in spans], dtype=float)
    expected = [np.median(track.xy[start : start + length + 1], axis=0) for start, length in spans]
    np.testing.assert_allclose(student_places(rows, ["a"], seats={}, tracks={"a": track})[:, 0], expected)


def test_every_public_scoring_case(shared_data):
    cases = json.loads((shared_data / "stops" / "cases.json").read_text())["scoring"]
    assert cases
    for case in cases:
        stops = [Stop(*row) for row in case["stops"]]
        visited = visited_students(stops, seats=case["seats"], tracks={}, visit_range=case["range"])
        observations = [Observation(time, time, tuple(students)) for time, students in case["observations"]]
        expected = Score(**{name: case[name] for name in vars(Score())})
        assert score(stops, visited, observations) == expected, case["name"]


def test_an_interval_matches_five_seconds_beyond_its_ends():
    assert score([STOP], [["a"]], [Observation(50, 95, ("a",))]) == Score(hits=1)
    assert score([STOP], [["a"]], [Observation(116, 130, ("a",))]) == Score(misses=1, false_alarms_outside=1)


def test_a_row_without_students_is_not_scored():
    assert score([STOP], [["a"]], [Observation(100, 110, (), "Lecture")]) == Score(false_alarms_outside=1)


def test_only_the_observed_span_is_scored():
    stops, log = [STOP, Stop(200, 210, 0, 0)], [Observation(0, 100, (), "Observing")]
    assert score(stops, [["a"], ["a", "b"]], log) == Score(false_alarms_outside=1)


def walked_east(facing=np.nan):
    """Along y = 0 to the origin, and 20 s there."""
    xy = [(x, 0) for x in (-6, -4, -2)] + [(0, 0)] * 20
    return Track.from_readings(np.arange(23), xy, np.full(23, facing))


SEATS = {"ahead": (0.9, 0), "left": (0, 0.6), "behind": (-0.8, 0), "mate": (0, 1.8), "away": (0, 6)}
ROUND = Lesson("", walked_east(), SEATS, groups={"left": "A", "mate": "A", "away": "A", "ahead": "B"})


@pytest.mark.parametrize(
    ("method", "changes", "expected"),
    [
        ("range", {}, "ahead left behind"),
        ("nearest", {}, "left"),
        ("nearest", {"bystanders": [Seat("", "", 0.3, 0)]}, ""),
        ("nearest", {"seats": {"far": (0, 1.1)}}, ""),
        ("nearest", {"seats": {}}, ""),
        ("group", {}, "left mate"),
        ("group", {"groups": {}}, "left"),
        ("group", {"bystanders": [Seat("", "", 0.3, 0, "B")]}, "ahead"),
        ("facing", {}, "ahead left"),
        ("facing", {"teacher": walked_east(np.pi)}, "behind"),
        ("facing", {"teacher": walked_east().between(3, 99)}, "ahead left behind"),
    ],
)
def test_whom_each_method_takes_a_stop_for(method, changes, expected):
    lesson = replace(ROUND, **changes)
    ((_stop, students),) = Detector(method=Method(method)).find_visits(lesson, lesson.teacher)
    assert list(students) == expected.split()


def test_ratios():
    total = Score(1, 2, 1, 0) + Score(1, 0, 1, 4)
    assert (total.precision, total.inside_precision, total.recall) == (0.25, 0.5, 0.5)
    assert total.f1 == pytest.approx(1 / 3)
    assert (Score().precision, Score().recall, Score().f1) == (0, 0, 0)
