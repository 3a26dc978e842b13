"""The detector that DETR teaches, with the real models on simulated video that it did not learn from."""

from dataclasses import replace

import numpy as np
import pytest

from deskround import simulation
from deskround.simulation import TEACHER, Mount, random_scenario
from reid.geometry.boxes import iou
from reid.scanning.scan import load_models, scan_segment
from reid.scanning.seat_detection import SeatDetector
from reid.scanning.seat_learning import learn_seats
from reid.video.playback import write_video
from reid.video.reading import sample_frames

pytestmark = [pytest.mark.models, pytest.mark.slow]

SIZE, SECONDS = (1280, 720), 30
CLASS = replace(random_scenario(0), room=simulation.rows_room(3, 4), mount=Mount("front", 0.3, 2.7, 90))


@pytest.fixture(scope="module")
def seats(tmp_path_factory):
    video = tmp_path_factory.mktemp("class") / "learned.mp4"
    CLASS.film(CLASS.lesson(100), video, size=SIZE, fps=1)
    assert learn_seats(video, 100, load_models().detector) is None
    return SeatDetector.from_bytes(learn_seats(video, 100, load_models().detector, min_seconds=0).to_bytes())


def shares_found(video, film, seats):
    detections, found = scan_segment(video, 0, SECONDS, load_models(), lambda time: None, seats=seats), {}
    for rows in detections.frames():
        for person, box in film.boxes_at(detections.times[rows.start]).items():
            found.setdefault(person, []).append(iou(np.array([box]), detections.boxes[rows]).max() > 0.4)
    return {person: np.mean(own) for person, own in found.items()}, detections


@pytest.mark.parametrize("light", [(1, 1, 1), (0.45, 0.5, 0.7)], ids=["the same light", "dim and blue"])
def test_a_stranger_and_the_class_are_found_as_they_are_without_it(seats, tmp_path, light):
    other = replace(CLASS, week=1, cast=replace(CLASS.cast, teacher_top=(20, 160, 60), teacher_height=1.6))
    film = other.film(other.lesson(SECONDS), tmp_path / "filmed.mp4", size=SIZE, fps=2)
    frames = sample_frames(tmp_path / "filmed.mp4", 0, SECONDS, 0.5)
    write_video(
        video := tmp_path / "lit.mp4", SIZE, ((time, np.uint8(frame * light)) for time, frame in frames)
    )
    (ours, _), (plain, _) = (shares_found(video, film, each) for each in (seats, None))
    assert ours[TEACHER] >= plain[TEACHER] - 0.1 > 0.6
    assert np.mean(list(ours.values())) >= np.mean(list(plain.values())) - 0.03 > 0.8


def test_nobody_is_seen_in_a_seat_that_has_emptied(seats, tmp_path):
    gone = ["S02", "S07", "S12"]
    usual = CLASS.film(CLASS.lesson(SECONDS), tmp_path / "usual.mp4", size=SIZE, fps=1).boxes_at(0)
    lesson = simulation.simulate_lesson(CLASS.room, seconds=SECONDS, seed=5, absent=gone)
    _, detections = shares_found(
        tmp_path / "a.mp4", CLASS.film(lesson, tmp_path / "a.mp4", size=SIZE, fps=2), seats
    )
    in_seats = iou(np.array([usual[label] for label in gone]), detections.boxes) > 0.6
    assert in_seats.sum() <= 0.03 * len(gone) * len(detections.frames())
