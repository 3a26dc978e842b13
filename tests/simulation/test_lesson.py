import io
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from deskround.simulation import Habits, plan_image, rows_room, simulate_lesson, tables_room

rooms = st.builds(rows_room, st.integers(2, 5), st.integers(2, 7)) | st.builds(
    tables_room, st.integers(2, 7), st.integers(2, 6)
)
seeds = st.integers(0, 10**6)
CLASS_OF_28 = rows_room(4, 7)


def visit_counts(habits):
    lessons = [simulate_lesson(CLASS_OF_28, seconds=2700, seed=seed, habits=habits) for seed in range(2)]
    return Counter(label for lesson in lessons for visit in lesson.visits for label in visit.students)


def test_rooms_label_and_group_their_seats():
    assert [seat.label for seat in rows_room(2, 3).seats] == ["S01", "S02", "S03", "S04", "S05", "S06"]
    assert [len(desk.seats) for desk in rows_room(2, 3).desks] == [2, 1, 2, 1]
    assert "".join(seat.group for seat in tables_room(2, 3).seats) == "AAABBB"


def test_the_plan_spans_the_room_with_desks_in_place():
    room = tables_room(3, 4)
    plan = Image.open(io.BytesIO(plan_image(room)))
    scale = plan.width / room.width
    assert plan.height == pytest.approx(room.depth * scale, abs=0.5)
    floor = plan.getpixel((scale, scale))
    for desk in room.desks:
        x = (desk.left + desk.right) / 2 * scale
        assert plan.getpixel((x, (desk.top + 0.06) * scale)) != floor
        assert plan.getpixel((x, (desk.top - 0.06) * scale)) == floor


def test_the_seed_decides_the_lesson():
    first, again, other = (simulate_lesson(CLASS_OF_28, seconds=600, seed=seed) for seed in (1, 1, 2))
    assert first.stops == again.stops != other.stops
    assert np.array_equal(first.teacher.xy, again.teacher.xy)
    assert np.array_equal(first.students["S09"].xy, again.students["S09"].xy)


@settings(max_examples=20)
@given(rooms, st.integers(1, 1500), seeds)
def test_the_truth_agrees_with_itself(room, seconds, seed):
    lesson = simulate_lesson(room, seconds=seconds, seed=seed, absent=["S02"])

    assert set(lesson.students) == {seat.label for seat in room.seats} - {"S02"}
    assert lesson.phases[0].start == 0
    assert lesson.phases[-1].end == lesson.stops[-1].end == lesson.teacher.times[-1] == seconds
    assert all(before.end == after.start for before, after in pairwise(lesson.phases))
    assert all(before.end <= after.start for before, after in pairwise(lesson.stops))
    assert [visit[:2] for visit in lesson.visits] == [s[:2] for s in lesson.stops if s.kind == "visit"]
    for stop in lesson.stops:
        assert stop.start < stop.end
        during = np.linspace(stop.start, stop.end, 9)
        assert np.abs(lesson.teacher.at(during) - (stop.x, stop.y)).max() < 0.15
    for visit in lesson.visits:
        during = np.linspace(visit.start, visit.end, 9)
        gaps = [
            np.linalg.norm(lesson.students[label].at(during) - lesson.teacher.at(during), axis=1).max()
            for label in visit.students
        ]
        assert gaps[0] < 1
        assert max(gaps) < 2


@settings(max_examples=12)
@given(rooms, seeds)
def test_people_walk_at_a_human_pace_and_never_through_desks_or_walls(room, seed):
    lesson = simulate_lesson(room, seconds=1200, seed=seed)
    for times, xy in (lesson.teacher, *lesson.students.values()):
        x, y = xy.T
        assert (np.hypot(*np.diff(xy, axis=0).T) / np.diff(times)).max() < 1.4
        assert (xy > 0.2).all() and (xy < (room.width - 0.2, room.depth - 0.2)).all()
        for desk in room.desks:
            gaps = np.hypot(x - x.clip(desk.left, desk.right), y - y.clip(desk.top, desk.bottom))
            assert gaps.min() > 0.1


@given(rooms, st.integers(30, 90), seeds)
def test_a_clip_holds_a_walk_and_two_long_visits(room, seconds, seed):
    lesson = simulate_lesson(room, seconds=seconds, seed=seed)
    assert len(lesson.visits) >= 2
    assert min(visit.end - visit.start for visit in lesson.visits) >= 12
    assert np.ptp(lesson.teacher.xy, axis=0).max() > 1


def test_only_pupils_on_an_errand_leave_their_seats():
    lesson = simulate_lesson(CLASS_OF_28, seconds=2700, seed=0)
    moved = {label for label, path in lesson.students.items() if np.ptp(path.xy, axis=0).max() > 0.2}
    assert moved == {errand.student for errand in lesson.errands}
    assert 2 <= len(moved) <= 5


def test_favourites_and_the_neglected_corner_show_in_the_visits():
    corner = Habits().neglected_seats(CLASS_OF_28)
    assert corner == ("S15", "S16", "S22", "S23")
    never, eased, fair = (visit_counts(Habits(neglect=neglect)) for neglect in (1, 0.6, 0))
    assert 0 == sum(never[label] for label in corner) < sum(eased[label] for label in corner)
    assert sum(eased[label] for label in corner) < sum(fair[label] for label in corner)
    for favourite in Habits().favourite_seats(CLASS_OF_28):
        assert never[favourite] > 1.8 * np.median(list(never.values()))


@pytest.mark.parametrize("share", [0, 0.2, 0.6, 1])
def test_time_at_the_board_follows_the_habit(share):
    lesson = simulate_lesson(CLASS_OF_28, seconds=1800, seed=0, habits=Habits(board_share=share))
    at_board = sum(stop.end - stop.start for stop in lesson.stops if stop.kind == "board")
    assert at_board / lesson.seconds == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize("seconds", [40, 600])
def test_an_empty_class_has_a_teacher_and_no_visits(seconds):
    lesson = simulate_lesson(rows_room(1, 1), seconds=seconds, seed=0, absent=["S01"])
    assert lesson.visits == []
    assert lesson.stops[-1].end == seconds


def test_an_unknown_seat_is_named():
    with pytest.raises(ValueError, match="S99"):
        simulate_lesson(CLASS_OF_28, seconds=60, seed=0, absent=["S99"])
    with pytest.raises(ValueError, match="S99"):
        simulate_lesson(CLASS_OF_28, seconds=60, seed=0, habits=Habits(favourites=("S99",)))
