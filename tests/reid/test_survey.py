"""The camera that finds itself, on simulated detections."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from benchmarks._surveyed_rooms import Filmed, distance_error
from deskround.simulation import TEACHER, Mount, random_scenario, rows_room
from deskround.simulation.video.looks import Cast
from reid.geometry.camera import Camera, fit_camera
from reid.geometry.floor import floor_positions
from reid.geometry.lens import transformed
from reid.geometry.views import Shot, View, find_views
from reid.identity.assignment import build_tracks
from reid.survey.aisles import seat_scale
from reid.survey.alignment import align_seats
from reid.survey.layout import rotation
from reid.survey.survey import Doubt, KnownDistance, survey_room
from tests.reid.scenes import (
    FLOOR_POINTS,
    SIZE,
    box_at,
    landmarks,
    room_picture,
    scene,
    sits,
    to_picture,
    walks,
)

WIDE = Mount("back", along=0.85, height=2.7, field_of_view=100, distortion=-0.15)
ROOM = replace(random_scenario(3), room=rows_room(4, 4), mount=WIDE, cast=Cast(age=7, teacher_height=1.62))
GRID = np.array([(x, 1.4 * row) for row in range(4) for x in (0, 0.7, 2.4, 3.1)])


@pytest.fixture(scope="module")
def filmed():
    return Filmed.of(ROOM, 240, SIZE)


@pytest.fixture(scope="module")
def survey(filmed):
    return survey_room(filmed.tracks, filmed.views, teacher_stature=1.62)


def surveyed(people, **options):
    detections, _ = scene(people, **options)
    views = find_views(detections.shots, 60)
    return survey_room(build_tracks(detections, views), views)


def test_small_children_through_a_wide_lens_get_their_seats_desks_and_camera(filmed, survey):
    seats, _ = filmed.named(survey)
    assert len(seats) == len(survey.seats) >= 14
    assert distance_error(filmed, seats) < 0.15
    assert 0.03 < survey.error < 0.25
    assert survey.cameras[0].viewpoint(SIZE).position[2] == pytest.approx(WIDE.height, abs=0.2)
    desks = {label: desk for desk in filmed.lesson.room.desks for label in desk.seats}
    pairs = {(desks[name], seat.table) for name, seat in zip(seats, survey.seats, strict=True)}
    assert len(pairs) == len({seat.table for seat in survey.seats}) == len({desks[name] for name in seats})
    assert survey.front
    assert set(list(seats)[:4]) == {"S01", "S02", "S03", "S04"}
    outline = survey.cameras[0].in_view(SIZE).astype(np.float32)
    assert sum(cv2.pointPolygonTest(outline, seat, measureDist=False) > 0 for seat in seats.values()) >= 12
    assert (
        cv2.pointPolygonTest(outline, survey.cameras[0].viewpoint(SIZE).position[:2], measureDist=False) < 0
    )


def test_seated_pupils_alone_give_a_camera_and_a_known_distance_gives_its_scale(filmed):
    pupils = filmed.tracks.only(filmed.truth.people != TEACHER)
    ends = filmed.truth.camera.project(np.array([(1.5, 3, 0), (3.5, 6, 0)]))
    known = KnownDistance(tuple(ends[0]), tuple(ends[1]), float(np.hypot(2, 3)))
    slip = replace(known, metres=known.metres * 10)
    guessed, measured, slipped = (
        survey_room(pupils, filmed.views, known_distance=each) for each in (None, known, slip)
    )
    assert distance_error(filmed, filmed.named(guessed)[0]) < 2 * guessed.error
    assert pdist(measured.cameras[0].to_floor(ends)) == pytest.approx(known.metres, abs=0.15)
    assert measured.error < guessed.error == slipped.error


def test_a_stored_camera_on_another_plan_draws_the_same_pixels(survey):
    similarity = np.diag([1.2, 1.2, 1]) @ rotation(np.pi / 2) + [[0, 0, 5], [0, 0, -2], [0, 0, 0]]
    moved = survey.moved(similarity)
    camera = Camera.from_json(json.loads(json.dumps(moved.cameras[0].to_json())))
    before, after = ([(seat.x, seat.y) for seat in each.seats] for each in (survey, moved))
    assert camera.to_picture(after, 1.2) == pytest.approx(survey.cameras[0].to_picture(before, 1))
    assert camera.to_floor(camera.to_picture(after)) == pytest.approx(np.array(after))
    assert moved.front != survey.front


def test_a_knock_leaves_the_floor_where_it_was(filmed):
    knock = np.vstack([cv2.getRotationMatrix2D((640, 360), 2, 1), [0, 0, 1]])
    picture, tracks = room_picture(), filmed.tracks
    shots = [Shot(0, landmarks(picture)), Shot(150, landmarks(cv2.warpPerspective(picture, knock, SIZE)))]
    boxes, is_later = tracks.boxes.copy(), tracks.times >= 150
    middles = boxes[is_later, :2] + boxes[is_later, 2:] / 2
    boxes[is_later, :2] += transformed(knock, middles) - middles
    views = [View(view.spans, view.landmarks, None) for view in find_views(shots, 240)]
    cameras = survey_room(replace(tracks, boxes=boxes), views).cameras
    spots = np.array([(300.0, 400), (1000, 380), (640, 600)])
    knocked = transformed(knock, spots)
    assert cameras[1].to_floor(knocked) == pytest.approx(cameras[0].to_floor(spots), abs=0.05)
    assert cameras[0].to_floor(knocked) != pytest.approx(cameras[0].to_floor(spots), abs=0.1)


def test_a_phone_on_a_desk_is_refused_and_still_shows_its_seats():
    low = Filmed.of(replace(ROOM, mount=Mount("back", height=1.0)), 120, SIZE)
    survey = survey_room(low.tracks, low.views)
    assert (survey.doubt, survey.cameras, survey.error, survey.bounds) == (Doubt.EYE_LEVEL, {}, None, None)
    assert survey.seats
    assert all(np.isnan(seat.x) for seat in survey.seats)


def test_a_phone_level_with_the_teachers_head_is_refused():
    level = Filmed.of(replace(ROOM, mount=replace(WIDE, height=1.68)), 240, SIZE)
    assert survey_room(level.tracks, level.views).doubt == Doubt.EYE_LEVEL


@pytest.mark.parametrize("misplaced", [0.9, 1, 1.1])
def test_the_teachers_path_puts_seats_back_beside_it(misplaced):
    scenario = random_scenario(3)
    lesson, times = scenario.lesson(1800), np.arange(0, 1800, 0.5)
    camera = scenario.mount.camera(scenario.room, SIZE).position[:2]
    seats = np.array([(seat.x, seat.y) for seat in scenario.room.seats]) - camera
    scale = seat_scale(misplaced * seats, times, lesson.teacher.at(times) - camera)
    assert misplaced * scale == pytest.approx(1, abs=0.025)


def test_seats_that_climb_beside_a_level_floor_are_refused():
    def tiered(x, y):
        return sits(0, 60, (x, y), seated_height=1.15 + 0.35 * (5.5 - y))

    people = {f"{x}{y}": tiered(x, y) for x in (3, 3.8, 4.6, 5.4, 6.2) for y in (2.5, 3.5, 4.5, 5.5)}
    corners = [(1, 1), (2, 5), (1, 4), (2, 1), (1, 5), (2, 3), (1, 1)]
    people["teacher"] = [
        row for leg in range(6) for row in walks(5 * leg, 5 * leg + 5, *corners[leg : leg + 2])
    ]
    assert surveyed(people).doubt == Doubt.TIERED


def test_too_few_people_or_a_restless_camera_give_no_metres(filmed):
    assert surveyed({"1": sits(0, 60, (2, 2)), "2": sits(0, 60, (6, 2))}).doubt == Doubt.FEW_PEOPLE
    assert survey_room(filmed.tracks, []).doubt == Doubt.MOVING
    assert (
        survey_room(filmed.tracks, filmed.views, ignored={0: [(-9, -9, 2000, 2000)]}).doubt
        == Doubt.FEW_PEOPLE
    )


def test_a_teacher_who_crouches_behind_a_desk_stays_where_they_stopped():
    def crouched(time):
        return time, box_at(3, 3, True, seated_height=1.1)

    rows = [
        *walks(0, 5, (6, 5), (3, 3)),
        *map(crouched, np.arange(5, 40, 0.5)),
        *walks(40, 45, (3, 3), (6, 1)),
    ]
    times, boxes = map(np.array, zip(*rows, strict=True))
    points = np.array(FLOOR_POINTS)
    camera = fit_camera(points[:, :2], points[:, 2:], SIZE)
    places, _ = floor_positions(camera, [(times, boxes)], SIZE)[0]
    assert np.median(places[10:80], axis=0) == pytest.approx([3, 3], abs=0.3)
    assert camera.to_picture([(3, 3)], 1.1)[0] == pytest.approx(to_picture(3, 3, 1.1), abs=3)


def test_next_weeks_seats_pair_with_last_weeks_despite_stretch_and_absence():
    present = np.delete(np.arange(len(GRID)), [2, 9])
    noise = np.random.default_rng(0).normal(0, 0.07, (len(present), 2))
    found = transformed(rotation(np.pi / 2), GRID[present] * [0.95, 1.2]) + noise + 3
    alignment = align_seats(found, GRID, found_front="right", known_front="top")
    assert alignment.pairs == dict(enumerate(present))
    assert np.linalg.det(alignment.similarity) > 0


def test_seats_that_fit_two_ways_or_not_at_all_are_not_aligned():
    assert align_seats(GRID, GRID) is None
    assert len(align_seats(GRID, GRID, camera_now=(1, 7), camera_before=(2, 7)).pairs) == len(GRID)
    assert align_seats(np.random.default_rng(0).uniform(0, 9, (16, 2)), GRID) is None
    assert align_seats(GRID[:2], GRID) is None
