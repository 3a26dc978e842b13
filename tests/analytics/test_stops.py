import json
import math
import subprocess
import sys
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.errors import InputError
from analytics.stops import Stop, StopParameters, detect_stops
from analytics.tracks import Track


def brute_force(track, parameters):
    samples = np.column_stack([track.times, track.xy]).tolist()
    stops, first = [], 0
    while first < len(samples):
        window = [samples[first]]
        for sample in samples[first + 1 :]:
            points = [row[1:] for row in (*window, sample)]
            centre = np.mean(points, axis=0)
            if sample[0] - window[-1][0] > parameters.max_gap:
                break
            if any(math.dist(point, centre) > parameters.radius + 1e-9 for point in points):
                break
            window.append(sample)
        if window[-1][0] - window[0][0] >= parameters.duration:
            stops.append((window[0][0], window[-1][0], *np.mean(window, axis=0)[1:]))
            first += len(window)
        else:
            first += 1
    return stops


def assert_stops(stops, expected, message=""):
    np.testing.assert_allclose(
        [astuple(stop) for stop in stops], expected, atol=1e-9, rtol=0, err_msg=message
    )


def test_every_public_detection_case(shared_data):
    cases = json.loads((shared_data / "stops" / "cases.json").read_text())["detection"]
    assert cases
    for case in cases:
        samples = np.array(case["samples"], dtype=float).reshape(-1, 3)
        track = Track.from_readings(samples[:, 0], samples[:, 1:])
        stops = detect_stops(track, StopParameters(case["duration"], case["radius"]))
        assert_stops(stops, case["stops"], case["name"])


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(0, 80),
    stride=st.sampled_from([0, 0.05, 0.2, 0.6]),
    decimals=st.sampled_from([0, 1, 6]),  # coarse coordinates put samples exactly on the radius
    parameters=st.builds(
        StopParameters,
        duration=st.integers(1, 20),
        radius=st.sampled_from([0.1, 0.3, 0.5, 1.0]),
        max_gap=st.sampled_from([1, 3, 10]),
    ),
)
def test_the_detector_agrees_with_brute_force(seed, count, stride, decimals, parameters):
    random = np.random.default_rng(seed)
    times = random.choice([1, 2, 3, 11], count, p=[0.85, 0.07, 0.05, 0.03]).cumsum()
    xy = random.normal(0, stride, (count, 2)).cumsum(axis=0) + random.normal(0, 0.1, (count, 2))
    track = Track.from_readings(times, xy.round(decimals))
    assert_stops(detect_stops(track, parameters), brute_force(track, parameters))


def test_three_hours_of_standing_still_are_one_stop():
    xy = np.random.default_rng(0).normal(3, 0.1, (10_800, 2))
    (stop,) = detect_stops(Track.from_readings(np.arange(10_800), xy), StopParameters())
    assert (stop.start, stop.end) == (0, 10_799)


def test_a_fractional_clock_offset_loses_no_stop():
    track = Track.from_readings(np.arange(6, 17), np.zeros((11, 2))).shifted(0.4)
    assert track.times[-1] - track.times[0] < 10
    assert detect_stops(track, StopParameters(max_gap=1)) == [Stop(6.4, 16.4, 0, 0)]


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf])
@pytest.mark.parametrize("name", ["duration", "radius", "range", "max_gap"])
def test_parameters_must_be_positive_numbers(name, value):
    with pytest.raises(InputError, match=name.replace("_", " ")):
        StopParameters(**{name: value})


def test_the_types_import_without_heavy_libraries():
    code = "import sys, analytics.scoring, analytics.detectors; print({'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
