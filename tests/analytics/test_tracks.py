import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analytics.tracks import Track, fill_gaps, merge

metres = st.floats(-50, 50)
readings = st.lists(st.tuples(st.floats(-20, 20), metres, metres), max_size=40)


def track_of(rows):
    return Track.from_readings([row[0] for row in rows], [row[1:] for row in rows])


def test_readings_are_averaged_in_each_whole_second():
    track = track_of([(1.9, 4, 0), (0.5, 1, 1), (1.0, 2, 2), (1.5, np.nan, 9), (-0.5, 7, 7)])
    assert track.times.tolist() == [-1, 0, 1]
    assert track.xy.tolist() == [[7, 7], [1, 1], [3, 1]]
    assert track.readings.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("times", "xy", "counts"),
    [
        ([1, 1], [[0, 0], [0, 0]], [1, 1]),
        ([0], [[np.nan, 0]], [1]),
        ([0], [[0, 0]], [0]),
        ([0, 1], [[0, 0]], [1, 1]),
    ],
)
def test_a_malformed_track_is_refused(times, xy, counts):
    with pytest.raises(ValueError, match="track"):
        Track(times, xy, counts)


@given(readings, st.floats(-1e9, 1e9))
def test_storing_loses_nothing(rows, offset):
    track = track_of(rows).shifted(offset)
    assert Track.from_bytes(memoryview(track.to_bytes())) == track


def test_damaged_or_newer_bytes_are_refused():
    data = track_of([(0, 1, 2)]).to_bytes()
    for bad, cause in (
        (data[:-1], "length"),
        (b"", "not a stored"),
        (data[:4] + b"\2" + data[5:], "format 2"),
    ):
        with pytest.raises(ValueError, match=cause):
            Track.from_bytes(bad)


def test_a_sample_at_a_join_belongs_to_the_second_span():
    track = track_of([(second, 0, 0) for second in range(5)])
    assert track.between(0, 2).times.tolist() == [0, 1]
    assert track.between(2, np.inf).times.tolist() == [2, 3, 4]


def test_a_long_gap_is_not_covered():
    assert track_of([(second, 0, 0) for second in (0, 1, 11, 30, 32)]).seconds_covered(10) == 13


@given(readings, readings)
def test_two_tags_merge_as_if_they_were_one(left, right):
    merged, whole = merge([track_of(left), track_of(right)]), track_of(left + right)
    assert merged.times.tolist() == whole.times.tolist()
    assert merged.readings.tolist() == whole.readings.tolist()
    np.testing.assert_allclose(merged.xy, whole.xy, atol=1e-9)


def test_merging_one_track_keeps_its_fractional_times():
    track = track_of([(0, 1, 1), (1, 2, 2)]).shifted(0.25)
    assert merge([track]) == track


def test_only_gaps_are_filled():
    primary = track_of([(second, 1, 1) for second in (0, 1, 3, 7)])
    secondary = track_of([(second, 2, 2) for second in range(8)])
    assert fill_gaps(primary, secondary).xy[:, 0].tolist() == [1, 1, 2, 1, 2, 2, 2, 1]
    assert fill_gaps(primary, secondary.shifted(0.5)).times.tolist() == [0, 1, 3, 4.5, 5.5, 7]
    assert fill_gaps(track_of([]), secondary) == secondary
