import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deskround.simulation import render_video, rows_room, simulate_lesson, tables_room
from deskround.simulation.video.camera import mount_camera
from deskround.simulation.video.looks import dress
from deskround.simulation.video.stage import Stage

SIZE = (640, 360)


@pytest.fixture(scope="module", params=[rows_room(3, 4), tables_room(2, 3)], ids=["rows", "tables"])
def film(request, tmp_path_factory):
    lesson = simulate_lesson(request.param, seconds=30, seed=0, absent=["S02"])
    path = tmp_path_factory.mktemp("film") / "lesson.mp4"
    return lesson, path, render_video(lesson, path, size=SIZE, fps=2)


def test_the_file_has_the_asked_length_and_size(film):
    with av.open(film[1]) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = [(frame.time, frame.width, frame.height) for frame in container.decode(video=0)]
        assert container.duration == 30 * av.time_base
    assert frames == [(index / 2, *SIZE) for index in range(60)]


def test_the_seed_decides_the_file(tmp_path):
    lesson = simulate_lesson(rows_room(1, 2), seconds=2, seed=0)
    for name, seed in (("first", 1), ("again", 1), ("other", 2)):
        render_video(lesson, tmp_path / name, size=(320, 180), fps=3, seed=seed)
    first, again, other = ((tmp_path / name).read_bytes() for name in ("first", "again", "other"))
    assert first == again != other


def test_floor_points_are_marked_spread_out_and_agree_with_the_camera(film):
    lesson, path, video = film
    points = np.array(video.floor_points)
    assert len(points) >= 6
    assert (
        cv2.contourArea(cv2.convexHull(np.float32(points[:, 2:]))) > lesson.room.width * lesson.room.depth / 3
    )

    to_floor, _ = cv2.findHomography(points[:, :2], points[:, 2:])
    seats = np.array([(seat.x, seat.y, 0) for seat in lesson.room.seats])
    placed = cv2.perspectiveTransform(video.camera.project(seats)[None], to_floor)[0]
    np.testing.assert_allclose(placed, seats[:, :2], atol=0.001)

    with av.open(path) as container:
        picture = next(container.decode(video=0)).to_ndarray(format="rgb24").astype(int)
    for point in video.floor_points:
        red, _, blue = picture[round(point.image_y), round(point.image_x)]
        assert red - blue > 50


def test_boxes_hold_everyone_present_where_they_really_are(film):
    lesson, _, video = film
    for time in range(0, 30, 2):
        boxes = video.boxes_at(time)
        paths = {"teacher": lesson.teacher, **lesson.students}
        assert set(boxes) == set(paths)
        for person, (left, top, width, height) in boxes.items():
            neck = 1.45 if person == "teacher" else 0.95
            x, y = video.camera.project(np.append(paths[person].at(time), neck))
            assert left < x < left + width and top < y < top + height


def test_the_teachers_box_follows_their_red_top_in_the_file(film):
    _, path, video = film
    with av.open(path) as container:
        for frame in list(container.decode(video=0))[::5]:
            red, green, blue = frame.to_ndarray(format="rgb24").astype(int).transpose(2, 0, 1)
            rows, columns = np.nonzero((red > 2.5 * green) & (abs(green - blue) < 12) & (red > 80))
            left, top, width, height = video.boxes_at(frame.time)["teacher"]
            assert left < np.median(columns) < left + width and top < np.median(rows) < top + height


def test_desks_hide_seated_pupils_feet():
    lesson = simulate_lesson(rows_room(3, 4), seconds=5, seed=0)
    stage = Stage(lesson, SIZE, uniform=False, seed=0)
    boxes = stage.boxes_at(0)
    for seat in lesson.room.seats:
        _, top, _, height = boxes[seat.label]
        assert top + height < stage.camera.project(np.array([seat.x, seat.y - 0.4, 0]))[1] - 5


def test_clothes_differ_unless_in_uniform():
    room = rows_room(5, 6)
    for uniform, tops in ((False, 31), (True, 2)):
        assert len({look.top for look in dress(room, uniform, np.random.default_rng(0)).values()}) == tops


@settings(max_examples=12)
@given(
    st.builds(rows_room, st.integers(1, 5), st.integers(2, 8))
    | st.builds(tables_room, st.integers(1, 7), st.integers(2, 6))
)
def test_the_teachers_head_and_chest_never_leave_the_picture(room):
    xy = simulate_lesson(room, seconds=1200, seed=0).teacher.xy
    for height in (1.2, 1.7):
        pixels = mount_camera(room, SIZE).project(np.column_stack([xy, np.full(len(xy), height)]))
        assert (pixels > 0).all() and (pixels < SIZE).all()


def test_an_odd_size_is_refused(film, tmp_path):
    with pytest.raises(ValueError, match="even"):
        render_video(film[0], tmp_path / "odd.mp4", size=(641, 360))
