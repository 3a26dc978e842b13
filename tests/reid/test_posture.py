"""Deskround's posture model, the rules over time, and learning a room."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks._posture_backs import BACKS, FRONTS, poses_at
from reid.errors import ModelError
from reid.models import store
from reid.posture import training
from reid.posture.classifier import PoseClassifier
from reid.posture.crops import SIDE, square_crop
from reid.posture.head import Head
from reid.posture.kinds import Pose, Posture
from reid.posture.learning import held_out, most_useful
from reid.posture.model import PostureModel, load_posture_model
from reid.posture.reading import read_video
from reid.posture.sampling import sample_rows
from reid.posture.sequence import postures_of
from reid.video.playback import write_video
from reid.video.reading import frames_at, sample_frames

SEAT = np.array([500.0, 300, 100, 120])
# Each letter is a pose, and what it does to the box.
ACTS = {
    "f": (Pose.FORWARD, 0),
    "d": (Pose.DOWN, [0, 8, 0, -8]),
    "b": (Pose.DOWN, [0, 45, 0, -45]),
    "t": (Pose.TURNED, 0),
    "h": (Pose.HAND_RAISED, [0, -70, 0, 70]),
    "s": (Pose.FORWARD, [0, -90, 0, 90]),
    "w": (Pose.FORWARD, [300, 0, 0, 0]),
    "x": (Pose.CANNOT_TELL, 0),
}
LETTERS = dict(zip(Posture, "?FRgDBAH", strict=True))


def postures(acts, shifts=0, seat=SEAT, confidence=1):
    """A space is a step in which the person was not seen."""
    steps = np.array([step for step, act in enumerate(acts) if act != " "], int)
    poses = np.array([ACTS[acts[step]][0] for step in steps], int)
    boxes = np.array([seat + ACTS[acts[step]][1] for step in steps]).reshape(-1, 4) + shifts
    probabilities = confidence * np.eye(len(Pose))[poses] + (1 - confidence) / len(Pose)
    return "".join(LETTERS[posture] for posture in postures_of(5.0 * steps, boxes, probabilities))


@pytest.mark.parametrize(
    ("acts", "expected"),
    [
        ("", ""),
        ("f", "F"),
        ("ffddfftx", "FFggRFA?"),
        ("fdddt", "FDDDA"),
        ("dd dd f", "ggggF"),
        ("ffdbbff", "FFDBBRF"),
        ("ff" + "b" * 200, "FF" + "B" * 200),
        ("bbbb", "DDDD"),
        ("ffhhhhhhdff", "FFHHHHHHgRF"),
        ("fffffssfffff", "FFFFF??FFFFF"),
        ("ffwff", "FF?FF"),
    ],
)
def test_poses_become_postures(acts, expected):
    assert postures(acts) == expected


@pytest.mark.parametrize("shift", [[0, 60, 0, 0], [0, -60, 0, 0], [250, 60, 0, 0], [0, 60, 30, 36]])
def test_a_moved_camera_or_a_new_seat_is_neither_bending_nor_standing(shift):
    assert postures("ffffddddffff", np.outer(np.arange(12) >= 6, shift)) == "FFFFDDDDRFFF"


def test_tiny_tall_and_doubtful_boxes_cannot_be_told():
    assert postures("fd", seat=SEAT / 4) == postures("ft", seat=SEAT * [1, 1, 1, 3]) == "??"
    assert postures("fd", confidence=0.2) == "??"


@given(st.sets(st.integers(0, 200)), st.floats(0, 0.4), st.integers(0, 100))
def test_everyone_is_sampled_in_the_same_frames_whatever_else_is_seen(frames, lag, cut):
    times = np.array(sorted(frames)) / 2 + lag
    assert times[sample_rows(times)].tolist() == [n / 2 + lag for n in sorted(frames) if n % 10 == 0]
    assert (sample_rows(times[cut:]) + cut).tolist() == [row for row in sample_rows(times) if row >= cut]


@given(st.tuples(*[st.floats(-300, 300)] * 2, *[st.floats(0.1, 300)] * 2))
def test_any_box_gives_a_square(box):
    crop = square_crop(np.zeros((90, 160, 3), np.uint8), np.array(box))
    assert (crop.shape, crop.dtype) == ((SIDE, SIDE, 3), np.uint8)


@pytest.mark.parametrize("name", ["one-by-one-person-detection.mp4", "chrome57.webm", "../pets/video.avi"])
def test_jumping_through_a_video_gives_the_scanned_pictures(shared_data, name):
    video = shared_data / "video" / name
    times, scanned = zip(*list(sample_frames(video, 1, 12, 0.5))[::7], strict=True)
    assert np.array_equal(list(frames_at(video, times)), scanned)


def test_only_readable_boxes_that_changed_are_read(tmp_path):
    def frame(time):
        picture = np.full((180, 320, 3), 100, np.uint8)
        picture[40:60, 40:60] = 100 if time < 5 else 250
        return time, picture

    write_video(tmp_path / "a.mp4", (320, 180), map(frame, range(17)))
    model = PostureModel("brightest", PoseClassifier.identity(), lambda crops: [[c.max()] for c in crops])
    boxes = np.tile([[20, 20, 80, 80], [200, 20, 80, 80], [150, 20, 10, 10]], (4, 1))
    times, fresh = np.repeat([0, 5, 10, 15], 3), []
    features = read_video(tmp_path / "a.mp4", times, boxes, model, on_crop=lambda row, _: fresh.append(row))
    # The second lane starts at the third frame, by reading everyone.
    assert (sorted(fresh), features.dtype) == ([0, 1, 3, 6, 7], np.float16)
    assert (features[:, 0] // 90).reshape(4, 3).tolist() == [[1, 1, 0], [2, 1, 0], [2, 1, 0], [2, 1, 0]]
    assert read_video(tmp_path / "a.mp4", times[:0], boxes[:0], model).shape == (0, len(Pose))


def room(counts, seed=0):
    """Features in which a base classifier takes half of those looking forward to be looking down."""
    poses = np.repeat(list(Pose), counts)
    features = 4 * np.eye(len(Pose))[poses] + np.random.default_rng(seed).normal(0, 0.5, (len(poses), 5))
    features[poses == Pose.FORWARD, Pose.DOWN] += 4
    return features, poses


def recalls(classifier):
    features, poses = room([100] * 5, seed=1)
    return (classifier.probabilities(features).argmax(axis=1) == poses).reshape(5, -1).mean(axis=1)


def test_labels_mend_a_classifier_and_leave_unlabelled_poses_alone():
    base = PoseClassifier.identity()
    adapted = PoseClassifier.from_bytes(base.adapted(*room([0, 40, 40, 0, 0])).to_bytes())
    assert recalls(base)[Pose.FORWARD] < 0.6
    assert recalls(adapted).min() > 0.9


@settings(max_examples=20)
@given(st.lists(st.integers(0, 30), min_size=5, max_size=5))
def test_any_labels_give_a_classifier_that_knows_every_pose(counts):
    assert recalls(PoseClassifier.identity().adapted(*room(counts))).min() > 0.2


def test_held_out_accuracy_needs_several_pupils_and_poses():
    base, (features, poses) = PoseClassifier.identity(), room([0, 40, 40, 10, 1])
    pupils = np.arange(len(poses)) % 7
    scores = held_out(base, features, poses, pupils)
    assert scores.before < 0.9 < scores.after
    assert set(scores.recall) == {Pose.FORWARD, Pose.DOWN, Pose.TURNED}
    assert held_out(base, features, poses, 0 * pupils) is None
    assert held_out(base, features[:40], poses[:40], pupils[:40]) is None
    assert held_out(base, features[35:45], poses[35:45], pupils[35:45]) is None


def test_the_useful_crops_reach_a_rare_pose_and_repeat_nothing():
    base, (features, poses) = PoseClassifier.identity(), room([0, 200, 100, 20, 2])
    twice, none = np.vstack([features, features]), features[:0]
    offered = most_useful(base, twice, none, 12) % len(poses)
    assert (len(set(offered)), Pose.HAND_RAISED in poses[offered]) == (12, True)
    assert not set(most_useful(base, features, features[offered], 4)) & set(offered)
    assert sorted(most_useful(base, twice[[0, 0, 0]], none, 9)) == [0, 1, 2]
    assert not len(most_useful(base, none, none, 9))


def test_what_training_fits_is_what_runs(monkeypatch):
    monkeypatch.setattr(training, "STEPS", 60)
    monkeypatch.setattr(training, "CROPS_A_STEP", 16)
    monkeypatch.setattr(training, "VALUES", 16)
    monkeypatch.setattr(training, "LEARNING_RATE", 0.02)
    poses, rows = np.arange(100) % 5, np.arange(100)
    tokens = np.random.default_rng(0).normal(size=(100, 100, 8)).astype(np.float16)
    tokens[rows, 30:60, poses] += 3
    training_set = training.TrainingSet(tokens, poses, rows % 2, rows, "digest")
    head = Head.from_bytes(training.fit(training_set, rows[:80]).to_bytes())
    answers = head.classifier.probabilities(training.features_of(head.pooling, tokens, rows[80:]))
    assert (answers.argmax(axis=1) == poses[80:]).all()


@pytest.mark.models
def test_real_backs_cannot_be_told_and_real_faces_can(shared_data):
    backs, fronts = (poses_at(shared_data / "video" / name, times[:2]) for name, times in (BACKS, FRONTS))
    assert set(backs) == {Pose.CANNOT_TELL}
    assert (fronts == Pose.FORWARD).mean() >= 0.5


@pytest.mark.models
def test_another_embedder_never_stands_in_for_the_backbone(monkeypatch):
    usual, find = load_posture_model(), store.find
    monkeypatch.setattr(store, "find", lambda *names: replace(find(*names), name="other", digest="0"))
    assert load_posture_model.__wrapped__().name == usual.name
    monkeypatch.setattr("reid.posture.model.DEFAULT_EMBEDDER", "no such model")
    monkeypatch.setenv("DESKROUND_EMBEDDER", "facebook/dinov2-small")
    with pytest.raises(ModelError, match="Posture needs"):
        load_posture_model.__wrapped__()
