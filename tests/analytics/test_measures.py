import math
from collections import Counter
from dataclasses import astuple
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.measures.coverage import Coverage
from analytics.measures.movement import movement
from analytics.measures.nearness import Encounters, Gathering
from analytics.measures.visits import Received, gini, moves, received, spread, within
from analytics.spans import intersect, total
from analytics.tracks import Track


def stays(*places):
    times = [time for start, end, *_ in places for time in range(start, end)]
    return Track.from_readings(times, [(x, y) for start, end, x, y in places for _ in range(start, end)])


def measured(track, stops=(), span=(0, math.inf), zones=None):
    return movement(track, list(stops), span, zones=zones or {}, corner=(0, 0), max_gap=10)


@pytest.mark.parametrize(
    ("visits", "expected"),
    [
        ([], Received(0, 0, None, 100)),
        ([(110, 120), (115, 130), (180, 180)], Received(3, 20, 10, 50)),
        ([(90, 105), (195, 300)], Received(2, 10, 0, 90)),
        ([(80, 100), (200, 200)], Received(0, 0, None, 100)),
        ([(100, 100)], Received(1, 0, 0, 100)),
    ],
)
def test_visits_within_a_phase(visits, expected):
    assert received(within(visits, 100, 200), Coverage(100, 200, [(100, 200)])) == expected


@given(st.lists(st.integers(0, 50), min_size=1).filter(any))
def test_gini_is_half_the_relative_mean_difference(values):
    differences = sum(abs(one - other) for one in values for other in values)
    assert gini(values) == pytest.approx(differences / (2 * len(values) * sum(values)))


def test_nothing_is_zero_and_no_wait_is_known_where_too_little_was_watched():
    third = Coverage.of(0, 300, [(-50, 100)])
    assert (third.share_watched, third.gaps) == (0.333, [(100, 300)])
    assert (received([], third), received([(5, 9)], third)) == (None, Received(1, 4, None, None))
    assert received([], third.within(0, 100)) == Received(0, 0, None, 100)


SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted).map(tuple), max_size=6)


@given(SPANS, SPANS)
def test_spans_intersect_as_their_seconds_do(ours, theirs):
    def seconds(spans):
        return {second for start, end in spans for second in range(start, end)}

    assert seconds(intersect(ours, theirs)) == seconds(ours) & seconds(theirs)
    coverage = Coverage.of(5, 25, ours)
    assert coverage.seconds_watched + total(coverage.gaps) == 20


def test_spread_and_moves():
    assert astuple(spread([0] * 4, [2, 2, 0, 0])) == (0.5, None, 1, 0.5, 0.5)
    assert astuple(spread([10, 0], [1, 0])) == (0.5, 0.5, 0, 0, 0.5)
    assert astuple(spread([0, 0], [0, 0])) == (None,) * 5
    assert moves(["A", "A", "", "B", "A", "B"]) == {("A", "B"): 2, ("B", "A"): 1}


def test_a_walk_between_two_stops():
    walk = [(30 + step, 31 + step, 1.2 + step, 0.2) for step in range(4)]
    track = stays((0, 30, 0.2, 0.2), *walk, (34, 61, 4.2, 0.2))
    zones = {"Ends": [(0, 0, 1, 1), (4, 0, 5, 1)], "Empty": [(0, 5, 1, 6)]}
    moved = measured(track, [(0, 29), (33, 60)], zones=zones)
    assert (moved.metres, moved.mean_speed, moved.speed_between_stops) == pytest.approx((4, 4 / 60, 1))
    assert (moved.stops, moved.seconds_stopped, moved.longest_stop) == (2, 56, 29)
    assert (moved.seconds_in_zones, moved.seconds_in_no_zone) == ({"Ends": 57, "Empty": 0}, 3)
    assert moved.spatial_entropy_bits == pytest.approx(
        -sum(n / 60 * math.log2(n / 60) for n in (30, 27, 1, 1, 1))
    )
    assert (moved.heat[0], sum(cell[2] for cell in moved.heat)) == ([0.25, 0.25, 30], 60)
    halves = [measured(track, span=span) for span in ((0, 32), (32, 60))]
    assert sum(each.metres for each in halves) == pytest.approx(4)
    assert measured(track, span=(100, 200)) is None


def test_jitter_and_gaps_add_no_distance():
    jitter = np.random.default_rng(0).normal(3, 0.07, (1200, 2))
    assert measured(Track.from_readings(np.arange(1200), jitter)).metres == 0
    apart = measured(stays((0, 10, 0, 0), (100, 110, 5, 5)))
    assert (apart.metres, apart.seconds_tracked) == (0, 18)


SEATS = {1: (0, 0), 2: (0.7, 0), 3: (5, 0), 4: (9, 9)}


def test_nearness_by_seating_by_choice_and_in_passing():
    tracks = {
        1: stays((0, 120, 0, 0)),
        2: stays((0, 60, 0.7, 0), (60, 90, 4.6, 0), (90, 95, 9, 8), (95, 120, 0.7, 0)),
        3: stays((0, 120, 5, 0)),
        4: stays((0, 120, 9, 9)),
    }
    found = Encounters(tracks, SEATS).within(0, 120)
    assert [astuple(pair) for pair in found.pairs] == [
        (1, 2, 0, 85, 0, 85, 0, 0),
        (2, 3, 30, 0, 0, 0, 30, 0),
        (2, 4, 0, 5, 0, 0, 0, 5),
    ]
    assert {student: each.alone for student, each in found.students.items()} == {1: 35, 2: 0, 3: 90, 4: 115}
    assert found.gatherings == [
        Gathering(0, 60, [1, 2], False),
        Gathering(60, 90, [2, 3], True),
        Gathering(90, 120, [1, 2], False),
    ]
    assert [pair.by_choice for pair in Encounters(tracks, SEATS).within(85, 88).pairs] == [3]


@pytest.mark.parametrize(
    ("tracks", "seats", "others", "unsure"),
    [({}, SEATS, [], 60), ({}, {1: (0, 0)}, [(0.7, 0)], 60), ({2: stays((0, 20, 8, 8))}, SEATS, [], 40)],
)
def test_beside_the_seat_of_someone_unseen_nobody_is_called_alone(tracks, seats, others, unsure):
    company = Encounters({1: stays((0, 60, 0, 0)), **tracks}, seats, others).within(0, 60).students[1]
    assert (company.unsure, company.alone) == (unsure, 60 - unsure)


def test_without_tracks_there_is_no_nearness():
    assert astuple(Encounters({}, SEATS).within(0, 60)) == ({}, [], [])


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_halls_distances_equal_a_count_of_every_pair_in_every_second(seed):
    random = np.random.default_rng(seed)
    places = {
        who: {time: random.uniform(0, 3, 2) for time in range(280, 320) if random.random() < 0.8}
        for who in range(4)
    }
    tracks = {who: Track.from_readings(list(own), list(own.values())) for who, own in places.items()}
    expected = Counter(
        (
            one,
            other,
            sum(math.dist(places[one][time], places[other][time]) > limit for limit in (0.46, 1.22, 2.1)),
        )
        for one, other in combinations(places, 2)
        for time in places[one].keys() & places[other].keys()
    )
    found = Encounters(tracks, {}).within(0, 400)
    counted = {
        (each.first, each.second, band): astuple(each)[2 + band] for each in found.pairs for band in range(3)
    }
    assert +Counter(counted) == {key: count for key, count in expected.items() if key[2] < 3}
    for each in found.students.values():
        assert each.seen == each.intimate + each.personal + each.social + each.public
        assert each.alone + each.unsure == each.social + each.public
