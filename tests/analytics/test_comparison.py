import json
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from analytics.detectors import Detector
from analytics.facing import calibrated, sensed_facing
from analytics.scoring import Score, score
from analytics.stops import StopParameters
from analytics.tracks import Track
from analytics.tuning.comparison import Comparison, compare
from analytics.tuning.counting import ObservedVisits
from analytics.tuning.effects import regress, study_size
from analytics.tuning.folds import make_folds
from analytics.tuning.learning import learn
from analytics.tuning.report import Report
from analytics.tuning.search import Trial
from benchmarks.visits import simulate
from deskround.simulation import tables_room


@pytest.fixture(scope="module")
def simulated():
    return [simulate(tables_room(4, 6), seed, True) for seed in range(3)]


@pytest.fixture(scope="module")
def lessons(simulated):
    return [lesson for lesson, _truth in simulated]


@pytest.fixture(scope="module")
def result(lessons):
    return compare(lessons, Detector())


def test_at_tables_the_classifier_beats_the_papers_choices(result):
    held_out = {name: each.held_out for name, each in result.candidates(0.2).items()}
    assert result.recommended.name == "classifier"
    assert held_out["classifier"].f1 > max(held_out["absolute"].f1, held_out["conditional"].f1) + 0.05
    assert len({each.hits + each.misses for each in held_out.values()}) == 1
    assert result.as_groups.f1 > held_out["group"].f1


def test_a_folds_score_is_that_of_tuning_without_it(lessons, result):
    for ours, theirs in zip(result.methods, compare(lessons[1:], Detector()).methods, strict=True):
        stops, visited = zip(*theirs.detector.find_visits(lessons[0], lessons[0].teacher), strict=True)
        assert ours.folds[0] == score(stops, visited, lessons[0].observations), ours.name


def test_probabilities_add_up_to_about_the_pairs_that_were_logged(lessons):
    folds = make_folds(lessons)
    logs = [ObservedVisits(lesson, folds) for lesson in lessons]
    detector = learn(logs, StopParameters(6, 0.4), without_fold=0)
    chances = 1 - detector.costs(detector.surroundings(lessons[0], lessons[0].teacher))
    assert chances.sum() == pytest.approx(logs[0].named.sum(), rel=0.25)


def test_a_result_is_the_same_after_storage(result):
    stored = Comparison.from_json(json.loads(json.dumps(result.to_json())))
    assert stored.candidates(0.5) == result.candidates(0.5)
    assert Report(stored).findings("") == Report(result).findings("")


def test_too_little_to_go_on_is_said_plainly(lessons):
    few = compare([replace(lessons[0], observations=lessons[0].observations[:1])], Detector())
    assert (few.recommended, few.methods[-1].detector) == (None, None)
    assert "too few observed visits" in Report(few).findings("")


def test_the_regression_recovers_known_slopes():
    grid = [
        Trial(StopParameters(duration, radius, costs), 1, Score(hits, 100 - hits, 100 - hits))
        for duration, radius, costs in product((1, 3), (1, 5), (1, 2))
        for hits in [50 - 5 * duration + 20 * costs]
    ]
    regression = regress(grid)
    assert [each.beta for each in regression.effects] == pytest.approx([0.7, -0.05, 0, 0.1])
    assert regression.r_squared == pytest.approx(1)
    assert regress(grid[:1] * 8) is None


def test_the_papers_example_of_power():
    size = study_size(0.3, 0.8, precision=0.5, stops_per_lesson=70)
    assert (size.per_group, size.detected, size.diluted, size.lessons) == (176, 704, 1408, 11)


def test_a_tags_yaw_is_turned_to_the_floor_whatever_its_zero_and_sense(simulated):
    for lesson, truth in simulated:
        stops = np.array([stop[:4] for stop in truth.stops])
        errors = sensed_facing(lesson.teacher, stops) - [stop.facing for stop in truth.stops]
        assert np.nanmean(np.cos(errors)) > 0.8


def test_a_yaw_that_does_not_follow_the_walk_is_dropped(lessons):
    track = lessons[0].teacher
    spinning = replace(track, facing=np.random.default_rng(0).uniform(0, 6.3, len(track)))
    assert np.isnan(calibrated(spinning).facing).all()
    assert Track.from_bytes(track.to_bytes()) == track
