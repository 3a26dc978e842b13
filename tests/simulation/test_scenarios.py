from dataclasses import replace

import numpy as np
import pytest

from deskround.simulation import TEACHER, Cast, Habits, Mount, random_scenario, rows_room, simulate_lesson
from deskround.simulation.video.stage import Stage
from reid.geometry.boxes import paired_iou

SIZE = (480, 270)


def test_rays_lead_back_to_their_pixels_through_a_wide_lens():
    camera = Mount("left", field_of_view=110, distortion=-0.2, turn=(3, 2, -3)).camera(rows_room(3, 4), SIZE)
    rays = camera.rays()[::90, ::80]
    pixels = np.stack(np.meshgrid(np.arange(0, 480, 80), np.arange(0, 270, 90)), axis=-1)
    np.testing.assert_allclose(camera.project(camera.position + 3 * rays), pixels, atol=0.01)
    right, _, ahead = camera.view(camera.position + camera.rays()[135, -1])
    assert np.degrees(np.arctan2(right, ahead)) == pytest.approx(55, abs=0.5)


@pytest.mark.parametrize("seed", [0, 1, 2], ids=["rows", "tables", "horseshoe"])
def test_simulated_detections_lie_where_the_film_shows_those_people(seed):
    scenario = random_scenario(seed)
    lesson = scenario.lesson(10)
    found = scenario.detections(lesson, SIZE)
    drawn = Stage(lesson, SIZE, scenario.uniform, seed, scenario.mount, scenario.cast).boxes_at(5)
    rows = np.flatnonzero((found.detections.times == 5) & np.isin(found.people, list(drawn)))
    overlaps = paired_iou(
        found.detections.boxes[rows], np.array([drawn[name] for name in found.people[rows]])
    )
    assert len(rows) > 0.8 * len(drawn)
    assert np.median(overlaps) > 0.55


def test_the_seed_decides_the_detections():
    first, again, other = (
        each.detections(each.lesson(5)).detections.to_bytes() for each in map(random_scenario, (2, 2, 5))
    )
    assert first == again != other


def test_a_week_later_the_camera_has_moved_and_two_have_swapped_seats():
    before = random_scenario(3)
    after = before.a_week_later()
    old, new = ({seat.label: (seat.x, seat.y) for seat in each.room.seats} for each in (before, after))
    first, second = after.swapped
    assert new == {**old, first: old[second], second: old[first]} != old
    assert (
        np.linalg.norm(np.subtract(*(s.mount.camera(s.room, SIZE).position for s in (before, after)))) > 0.1
    )


def test_shifting_and_crouching_leave_the_visits_as_they_were():
    room, habits = rows_room(2, 4), Habits(crouch_share=1, sit_share=1)
    calm = simulate_lesson(room, seconds=400, seed=0)
    lively = simulate_lesson(room, seconds=400, seed=0, habits=habits, restlessness=0.1)
    assert lively.visits == calm.visits
    assert {stop.stance for stop in calm.stops} == {"standing"}
    assert {stop.kind: stop.stance for stop in lively.stops if stop.kind != "idle"} == {
        "board": "seated",
        "visit": "crouching",
    }
    assert 0.05 < np.std([lively.students[name].xy - path.xy for name, path in calm.students.items()]) < 0.15


def test_younger_pupils_have_smaller_boxes():
    widths = {}
    for age in (6, 18):
        scenario = replace(random_scenario(2), cast=Cast(age))
        found = scenario.detections(scenario.lesson(20))
        widths[age] = np.median(found.detections.boxes[found.people != TEACHER, 2])
    assert widths[18] / widths[6] == pytest.approx(1.71 / 1.16, abs=0.2)
