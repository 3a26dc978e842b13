import io
from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks._cards import CardScores
from deskround.simulation import random_scenario
from reid.identity.assignment import assign_identities, build_tracks, unsettled_tracks
from reid.identity.marks import Mark
from reid.identity.settling import settle
from reid.scanning.tiled_detection import boxes_of, detect
from reid.tracking.tracks import Tracks
from tests.reid.scenes import SEATS, scene, sits, walks

CLASS = {code: sits(0, 200, seat) for code, seat in SEATS.items()}


@pytest.fixture(scope="module")
def lesson():
    """A horseshoe in uniform, one of whose arms is seen end on."""
    scenario = random_scenario(2)
    found = scenario.detections(scenario.lesson(900))
    tracks, identities = unsettled_tracks(found.detections, [])
    return found.people, tracks, settle(tracks, identities)


@pytest.fixture(scope="module")
def elbow():
    """A doubtful box on part of a pupil, for two seconds in every twenty."""
    part = [
        (time, (x + w / 2, y + h / 2, w * 0.7, h / 2)) for time, (x, y, w, h) in CLASS["3"] if time % 20 < 2
    ]
    detections, names = scene({**CLASS, "elbow": part})
    detections = replace(detections, scores=np.where(names == "elbow", 0.85, 0.99))
    tracks, identities = unsettled_tracks(detections, [])
    return names, tracks, settle(tracks, identities)


def test_neighbours_who_overlap_keep_their_own_cards_and_the_teacher_has_one(lesson):
    people, *versions = lesson
    before, after = (CardScores.of(assign_identities(each).rows(), people) for each in versions)
    assert before.on_wrong_card > 0.02
    assert after.on_wrong_card < 0.005
    assert (after.extra_cards, after.wrong_merges, after.teacher_cards) == (0, 0, 1)
    assert after.teacher_on_own_card > 0.95


def test_one_mark_each_names_a_whole_lesson(lesson):
    people, _, tracks = lesson
    rows = np.flatnonzero((tracks.times >= 450) & (tracks.scores > 0.95))
    rows = rows[np.unique(people[rows], return_index=True)[1]]
    found = assign_identities(
        tracks, [Mark(tracks.times[r], tuple(tracks.boxes[r]), people[r]) for r in rows]
    )
    assert (np.array([*found.keys, ""])[found.identities] == people).mean() > 0.96


def test_neighbours_who_were_swapped_half_way_are_swapped_back():
    detections, names = scene({"ada": sits(0, 100, (4, 3)), "ben": sits(0, 100, (4.3, 3.3))})
    is_late = detections.times >= 50
    mixed = ((names == "ben") ^ is_late).astype(int)
    tracks = replace(unsettled_tracks(detections, [])[0], ids=2 * mixed + is_late)
    ids = settle(tracks, mixed).ids
    assert len(set(zip(names, ids, strict=True))) == len(set(ids)) == 2


def test_a_box_that_recurs_on_part_of_a_pupil_gets_no_card(elbow):
    names, unsettled, tracks = elbow
    assert len(assign_identities(unsettled).keys) == 5
    identities = assign_identities(Tracks.from_bytes(tracks.to_bytes())).identities
    assert set(identities[names == "elbow"]) == {-1}
    assert len(set(zip(names, identities, strict=True))) == len(set(identities)) == 5


def test_a_stray_box_gets_a_card_when_a_user_says_who_it_is(elbow):
    names, _, tracks = elbow
    row = np.flatnonzero(names == "elbow")[0]
    mark = Mark(tracks.times[row], tuple(tracks.boxes[row]), "ada")
    found = assign_identities(tracks, [mark])
    assert np.array_equal(found.identities == found.keys.index("ada"), names == "elbow")


def test_a_visitor_and_a_latecomer_keep_their_cards():
    guests = {"visitor": walks(50, 56, (1, 1), (7, 1)), "latecomer": sits(170, 200, (4, 3.5))}
    detections, names = scene(CLASS | guests)
    identities = assign_identities(build_tracks(detections, [])).identities
    assert identities.min() == 0
    assert len(set(zip(names, identities, strict=True))) == len(set(identities)) == 6


def test_tracks_stored_before_settling_keep_their_identities(elbow):
    names, tracks, _ = elbow
    older = io.BytesIO()
    with np.load(io.BytesIO(tracks.to_bytes())) as arrays:
        np.savez(older, **{name: array for name, array in arrays.items() if name != "is_stray"})
    identities = assign_identities(Tracks.from_bytes(older.getvalue())).identities
    assert np.array_equal(identities, assign_identities(tracks).identities)
    assert identities[names == "elbow"].min() >= 0


def test_someone_near_the_camera_who_shows_only_when_blurred_is_found():
    """The detector here finds patches of even grey, and her clothes are finely checked."""
    frame = np.zeros((576, 768, 3), np.uint8)
    for index in range(16):
        frame[40 + index // 8 * 100 :][:60, 30 + index % 8 * 90 :][:, :40] = 127
    frame[400:560, 20:180] = np.indices((160, 160)).sum(axis=0)[..., None] % 2 * 254

    def detector(images, scale):
        patches = [
            cv2.connectedComponentsWithStats(cv2.inRange(each[..., 0], 100, 150))[2][1:] for each in images
        ]
        return [(each[:, :4].astype(float), np.full(len(each), 0.99)) for each in patches]

    boxes = boxes_of(detect(detector, frame))
    assert len(boxes) == 17
    assert boxes[-1] == pytest.approx([20, 400, 160, 160], abs=5)
