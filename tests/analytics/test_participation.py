import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from analytics.participation import fusion
from analytics.participation.around_visits import around_visits
from analytics.participation.behaviours import PostureSeries, as_counted, by_minute, on_grid
from analytics.participation.features import events_by_moment, platform_features, video_features
from analytics.participation.fusion import NO_LEVEL, Weights
from analytics.participation.learning import learn
from analytics.participation.records import Activity, Record
from reid.posture.kinds import Posture

FORWARD, DOWN, AROUND = Posture.LOOKING_FORWARD, Posture.HEAD_DOWN, Posture.LOOKING_AROUND
HAND, UNSEEN = Posture.HAND_RAISED, Posture.CANNOT_TELL
ten_minutes = arrays(np.uint8, 120, elements=st.integers(0, max(Posture)))


def minutes(*postures):
    return np.repeat(postures, 12)


def features(postures=None, records=(), seatwork=(), group_work=()):
    postures = minutes(UNSEEN) if postures is None else postures
    video = video_features(by_minute(as_counted(postures[None], seatwork, group_work)))
    return np.hstack([video, platform_features([records])])


def level(*arguments, **options):
    return fusion.levels(features(*arguments, **options), Weights())[0]


def cell(activity, took_part):
    return Record(activity, took_part, item="Item")


def test_equation_1_adds_the_weights_of_what_a_minute_holds():
    postures = np.array([*[FORWARD] * 6, *[HAND] * 2, *[AROUND] * 4, *[DOWN] * 11, FORWARD, *[UNSEEN] * 24])
    events = events_by_moment(
        [[Record(Activity.TEST, 1, 70, "Quiz"), Record(Activity.TEST, 1, 130, "Quiz")]], 4
    )
    by_minutes = events.reshape(1, 4, 12, 5).max(axis=2)
    scores = fusion.minute_scores(by_minute(postures[None]), by_minutes, Weights())
    assert scores.tolist() == [[1 + 1 - 0.5, -1 + 1, 1, 0]]
    assert np.isnan(
        fusion.minute_scores(by_minute(postures[None]), by_minutes * np.nan, Weights())[0, 2:]
    ).all()


def test_equation_18_weighs_the_two_sources_and_either_alone_counts_in_full():
    records = [cell(Activity.ATTENDANCE, 1), cell(Activity.SEATWORK, 0), cell(Activity.TEST, 1)]
    video, platform = 0.35 + 0.4 * 1, 0.85 * (0.5 + 0 + 1) / 2.5
    for postures, given_records, share in [
        (minutes(*[FORWARD] * 5), [], video),
        (None, records, platform),
        (minutes(*[FORWARD] * 5), records, 0.25 * video + 0.75 * platform),
    ]:
        assert fusion.fused(features(postures, given_records), Weights(video=0.25)) == pytest.approx([share])


def test_each_level_can_be_reached():
    lessons = [
        [DOWN] * 6,
        [DOWN, FORWARD] * 3,
        [FORWARD, FORWARD, AROUND] * 2,
        [FORWARD] * 6,
        [FORWARD, HAND] * 3,
    ]
    assert [level(minutes(*each)) for each in lessons] == [1, 2, 3, 4, 5]


@given(ten_minutes)
def test_what_the_phase_asks_for_counts_like_looking_forward(postures):
    for posture, phase in ((DOWN, "seatwork"), (AROUND, "group_work")):
        forward = np.where((postures == posture) & (np.arange(120) < 50), FORWARD, postures)
        np.testing.assert_array_equal(
            *(features(each, **{phase: [(0, 250)]}) for each in (postures, forward))
        )


def test_the_same_postures_count_against_in_other_phases():
    whole = [(0, 300)]
    assert level(minutes(*[DOWN] * 5), group_work=whole) == level(minutes(*[AROUND] * 5), seatwork=whole) == 1
    assert level(minutes(*[DOWN] * 5), seatwork=whole) == level(minutes(*[AROUND] * 5), group_work=whole) == 4


@given(ten_minutes)
def test_time_unseen_changes_nothing(postures):
    np.testing.assert_array_equal(features(postures), features(np.r_[minutes(*[UNSEEN] * 7), postures]))


def test_too_little_evidence_gives_no_level():
    assert (
        level(minutes(*[FORWARD] * 4))
        == level()
        == level(None, [cell(Activity.ATTENDANCE, 1)] * 2)
        == NO_LEVEL
    )
    assert level(None, [cell(Activity.TEST, 0)]) == NO_LEVEL
    assert level(None, [cell(Activity.ATTENDANCE, 0), cell(Activity.TEST, 0)]) == NO_LEVEL
    glimpsed = np.stack([minutes(*[FORWARD] * 40), minutes(*[DOWN] * 6, *[UNSEEN] * 34)])
    assert np.isnan(video_features(by_minute(glimpsed))).all(axis=1).tolist() == [False, True]


def test_missing_is_not_zero_and_marks_count_for_nothing():
    done = cell(Activity.SEATWORK, 1)
    assert (level(None, [done, done]), level(None, [done, cell(Activity.TEST, 0)])) == (5, 3)
    assert level(None, [Record(Activity.TEST, 1, item="Quiz", mark=0.05)] * 2) == 5


def test_a_log_is_measured_against_the_task_and_what_few_did_counts_against_nobody():
    def events(count, activity=Activity.SEATWORK):
        return [
            Record(activity, 1, 60 * minute + second, "Item") for minute in range(count) for second in (1, 2)
        ]

    none, no_message = [Record(Activity.SEATWORK, 0)], [Record(Activity.WITH_TEACHER, 0)]
    records = [
        events(8) + events(1, Activity.WITH_TEACHER),
        events(4) + no_message,
        events(1) + no_message,
        none,
        [],
    ]
    parts = platform_features(records)
    np.testing.assert_array_equal(parts[:, 1], [1, 1, 0.25, 0, np.nan])
    np.testing.assert_array_equal(parts[:, 4], [1, *[np.nan] * 4])


def test_two_videos_share_one_grid():
    first = PostureSeries(np.array([-5.0, 0, 5]), np.array([DOWN, FORWARD, UNSEEN]))
    second = PostureSeries.from_bytes(
        PostureSeries(np.array([0.2, 5.2, 60.2]), np.array([DOWN, HAND, DOWN])).to_bytes()
    )
    assert on_grid([first, second], 1).tolist() == [FORWARD, HAND, *[UNSEEN] * 10]


def test_before_and_after_visits_leaves_out_the_visit_and_compares_with_classmates():
    signal = np.zeros((2, 600))
    signal[1] = 1
    visits = [(start, start + 20) for start in range(200, 2700, 500)]
    for start, _end in visits:
        signal[0, start // 5 : start // 5 + 5 + 12] = 1
    around = around_visits(signal, [visits, []], is_event=False)
    assert vars(around) == {
        "visits": 5,
        "before": 0,
        "after": 0.5,
        "classmates_before": 1,
        "classmates_after": 1,
    }
    assert around_visits(signal, [visits, []], is_event=True).after == 1
    assert around_visits(signal, [visits[:4], []], is_event=False) is None


def rated_by(weights, count, seed=0):
    rows = np.random.default_rng(seed).uniform(0, [1, 0.3, 0.3, 0.5, 0.2, 0.5, 1, 1, 1, 1, 1], (count, 11))
    return rows, fusion.levels(rows, weights), np.arange(count) // 25


def test_weights_are_learned_only_where_they_beat_the_defaults_on_held_out_lessons():
    teachers = Weights(activities=(0.1, 0.1, 3, 0.1, 0.1), video=0.1)
    weights, trial = learn(*rated_by(teachers, 100))
    assert trial.learned_error < trial.default_error / 2
    fresh, truth, _lessons = rated_by(teachers, 500, seed=1)
    assert (fusion.levels(fresh, weights) == truth).mean() > 0.8
    assert weights.video < 0.25

    assert learn(*rated_by(Weights(), 100))[0] is None
    weights, trial = learn(*rated_by(teachers, 50))
    assert (weights, trial.lessons, trial.learned_error) == (None, 2, None)


def test_the_table_of_behaviours_against_levels():
    rows = np.array([[0.2, np.nan], [0.4, 1], [0.9, np.nan], [0.5, 0.5]])
    table = fusion.features_by_level(rows, np.array([1, 1, 5, NO_LEVEL]))
    np.testing.assert_allclose(table, [[0.3, 1], *[[np.nan] * 2] * 3, [0.9, np.nan]])
