import io
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from deskround.simulation import observation_log, position_log, simulate_lesson, tables_room


@pytest.fixture(scope="module")
def lesson():
    return simulate_lesson(tables_room(2, 3), seconds=2700, seed=0, absent=["S04"])


def read(log):
    return pd.read_csv(io.BytesIO(log))


@pytest.mark.parametrize("make_log", [position_log, observation_log])
def test_the_seed_decides_a_log(lesson, make_log):
    assert make_log(lesson, seed=1) == make_log(lesson, seed=1) != make_log(lesson, seed=2)


def test_readings_are_near_the_truth_with_failures_and_dropouts(lesson):
    log = read(position_log(lesson, seed=0, with_students=True))
    assert list(log.columns) == ["person", "time", "x", "y"]
    assert log.time.is_monotonic_increasing
    paths = {"teacher": lesson.teacher, **lesson.students}
    assert set(log.person) == set(paths)
    for person, rows in log.groupby("person"):
        errors = np.linalg.norm(rows[["x", "y"]] - paths[person].at(rows.time), axis=1)
        assert 0.05 < np.nanmedian(errors) < 0.2
        assert 0.01 < np.isnan(errors).mean() < 0.06
        assert rows.time.diff().max() > 2


def test_millimetres_and_clock_times_hold_the_same_readings_across_a_clock_change(lesson):
    start = datetime(2026, 10, 25, 1, 45, tzinfo=ZoneInfo("Europe/London"))
    plain = read(position_log(lesson, seed=0))
    dated = read(position_log(lesson, seed=0, unit="mm", starts_at=start))
    assert set(plain.person) == {"teacher"}
    np.testing.assert_allclose(dated.x / 1000, plain.x, atol=0.001)
    assert [datetime.fromisoformat(time).timestamp() - start.timestamp() for time in dated.time] == list(
        plain.time
    )


def test_the_observer_is_late_and_misses_some_visits(lesson):
    log = read(observation_log(lesson, seed=0))
    assert 0.7 < len(log) / len(lesson.visits) < 0.97
    delays = []
    for time, students in log.itertuples(index=False):
        (visit,) = [visit for visit in lesson.visits if visit.start <= time <= visit.end + 0.05]
        assert set(students.split(";")) == set(visit.students)
        delays.append(time - visit.start)
    assert 2 < np.mean(delays) < 4
