import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.scoring import Observation, Score, score
from analytics.stops import Stop
from analytics.tracks import Track
from analytics.visits import distances, visited_students

STOP = Stop(100, 110, 0, 0)
NEAR, FAR = (0.5, 0), (5, 5)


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
    expected = [np.hypot(*np.median(track.xy[start : start + length + 1], axis=0)) for start, length in spans]
    np.testing.assert_allclose(distances(rows, ["a"], seats={}, tracks={"a": track})[:, 0], expected)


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


def test_ratios():
    total = Score(1, 2, 1, 0) + Score(1, 0, 1, 4)
    assert (total.precision, total.inside_precision, total.recall) == (0.25, 0.5, 0.5)
    assert total.f1 == pytest.approx(1 / 3)
    assert (Score().precision, Score().recall, Score().f1) == (0, 0, 0)
