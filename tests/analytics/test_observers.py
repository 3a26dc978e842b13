from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.clock_offset import suggest_offset
from analytics.observers import agreement, join_logs
from analytics.scoring import Observation
from benchmarks.visits import simulate
from deskround.simulation import rows_room


def log(*visits):
    return [Observation(time, time, tuple(students)) for time, students in visits]


def watching(start, end):
    return [Observation(start, end, (), "observing")]


def test_agreement_by_hand():
    first, second = log((10, "a"), (50, "bc"), (90, "d")), log((13, "a"), (60, "b"), (101, "d"))
    found = agreement(first, second, students=4, lesson=(0, 200))
    assert (found.both, found.only_first, found.only_second) == (2, [(50, "c"), (90, "d")], [(101, "d")])
    # 40 units: they agree on 37, and by chance would on 0.1 * 0.075 + 0.9 * 0.925 of them.
    assert (found.positive, found.median_lag) == (4 / 7, 6.5)
    assert found.kappa == pytest.approx((37 / 40 - 0.84) / (1 - 0.84))


def test_what_one_logged_while_the_other_was_away_is_no_disagreement():
    found = agreement(
        log((10, "a"), (150, "b")), log((11, "a")) + watching(0, 100), students=4, lesson=(0, 200)
    )
    assert (found.positive, found.kappa, found.seconds) == (1, 1, 100)


def test_one_entry_agrees_with_only_one():
    assert agreement(log((10, "a")), log((8, "a"), (11, "a")), students=2, lesson=(0, 60)).only_second == [
        (8, "a")
    ]


def test_joined_logs_count_a_visit_once_and_keep_spans_only_if_all_state_them():
    first, second = log((10, "a"), (50, "b")), log((12, "ac"), (90, "b")) + watching(0, 95)
    assert join_logs([first, second]) == log((10, "ac"), (50, "b"), (90, "b"))
    assert watching(0, 95)[0] in join_logs([first + watching(0, 60), second])


@given(st.lists(st.tuples(st.integers(0, 99), st.sampled_from(["a", "b", "ab"])), unique=True))
def test_a_log_agrees_with_itself(visits):
    rows = log(*sorted(visits))
    found = agreement(rows, rows, students=2, lesson=(0, 100))
    assert (found.only_first, found.only_second, join_logs([rows, rows])) == ([], [], rows)


@pytest.fixture(scope="module")
def lessons():
    return [simulate(rows_room(4, 6), seed, False)[0] for seed in (1, 2)]


@pytest.mark.parametrize("shift", [-3600, -25, 40, 7200])
def test_a_wrong_clock_is_found(lessons, shift):
    rows = [replace(row, start=row.start + shift, end=row.end + shift) for row in lessons[0].observations]
    found = suggest_offset(replace(lessons[0], observations=rows))
    assert -6 <= found.seconds + shift <= 0
    assert found.after > 0.9 * found.visits > found.before


def test_nothing_is_suggested_for_a_right_clock_another_lessons_log_or_a_few_visits(lessons):
    ours, theirs = lessons
    few = [replace(row, start=row.start + 99, end=row.end + 99) for row in ours.observations[:3]]
    for rows in (ours.observations, theirs.observations, few, []):
        assert suggest_offset(replace(ours, observations=rows)) is None
