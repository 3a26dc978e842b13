import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reid.errors import FloorError
from reid.geometry.camera import fit_camera
from reid.geometry.placing import Setup
from reid.geometry.views import Shot, find_views
from reid.identity.assignment import build_tracks
from reid.identity.marks import Mark
from reid.identity.people import find_people
from reid.identity.switches import find_swaps
from reid.scanning.detections import Detections
from reid.table import tabulate
from reid.tracking.tracks import Tracks
from tests.reid.scenes import FLOOR_POINTS, SEATS, landmarks, room_picture, scene, sits, stands, walks

POINTS = np.array(FLOOR_POINTS)
SETUPS = {0: Setup(fit_camera(POINTS[:, :2], POINTS[:, 2:]))}


def named(people, enrol=(), seats=None, **options):
    """The table, and the true name of each of its rows."""
    detections, truth = scene(people, **options)
    views = find_views(detections.shots, detections.times[-1] + 0.5)
    marks = [Mark(*people[name][0], name) for name in enrol]
    tracks = Tracks.from_bytes(build_tracks(Detections.from_bytes(detections.to_bytes()), views).to_bytes())
    found = find_people(tracks, views, marks=marks, setups=SETUPS, seats=seats)
    table = tabulate(found, is_enrolled=bool(enrol or seats))
    rows = {
        (time, *box): name
        for time, box, name in zip(detections.times, detections.boxes.tolist(), truth, strict=True)
    }
    return table, np.array(
        [rows[time, *box] for time, box in zip(table.times, table.boxes.tolist(), strict=True)]
    )


def test_someone_who_returns_keeps_their_name_and_a_stranger_gets_none():
    people = {
        "ada": [*walks(0, 10, (1, 2), (7, 2)), *walks(40, 50, (7, 5), (1, 5))],
        "stranger": walks(15, 30, (7, 2), (1, 4)),
        **{code: sits(0, 50, seat) for code, seat in SEATS.items()},
    }
    table, truth = named(people, enrol=["ada"])
    assert (table.people == np.where(truth == "ada", "ada", "")).all()
    assert (truth == "ada").sum() == 40


def test_someone_who_is_alone_in_the_video_keeps_their_name_too():
    there_and_back = [row for start in (0, 30, 60) for row in walks(start, start + 10, (1, 2), (7, 4))]
    table, _truth = named({"ada": there_and_back}, enrol=["ada"])
    assert table.people.tolist() == ["ada"] * 60


def test_two_look_alikes_who_cross_walk_on():
    people = {
        "a": walks(0, 7, (1, 3), (7, 3)),
        "b": walks(0, 7, (7.4, 3.6), (1.4, 3.6)),
        "teacher": stands(0, 7, (4, 1)),
    }
    table, truth = named(people, enrol=people, in_uniform=True)
    assert (table.people == truth).mean() > 0.9


def test_look_alikes_who_change_seats_keep_the_names_of_their_first_seats():
    def changes(old, new, via):
        return [*sits(0, 20, old), *walks(20, 23, old, via), *walks(23, 26, via, new), *sits(26, 70, new)]

    people = {code: sits(0, 70, seat) for code, seat in SEATS.items()}
    people["teacher"] = stands(0, 70, (4, 0.5))
    people |= {"1": changes(SEATS["1"], SEATS["2"], (4, 1)), "2": changes(SEATS["2"], SEATS["1"], (4, 3.5))}
    table, truth = named(people, enrol=["teacher"], seats=SEATS, in_uniform=True)
    assert (table.people == truth).all()
    assert table.confidences[table.times > 30].min() < 0.75 < table.confidences[table.times < 10].min()


@pytest.mark.parametrize("seated_height", [0.9, 1.2, 1.35])
def test_small_and_tall_children_are_found_in_their_own_seats(seated_height):
    seats = {f"{x}/{y}": (x, y) for x in (2, 2.7, 4.5, 5.2) for y in (1, 2.5, 4)}
    people = {name: sits(0, 20, seat, seated_height=seated_height) for name, seat in seats.items()}
    table, truth = named(people, seats=seats, in_uniform=True)
    assert (table.people == truth).all()
    assert table.places.tolist() == [list(seats[name]) for name in truth]


def test_hidden_feet_do_not_push_anyone_away_from_the_camera():
    behind_a_desk = [
        (time, (left, top, width, height * 0.6)) for time, (left, top, width, height) in stands(6, 20, (6, 2))
    ]
    table, truth = named(
        {"teacher": [*walks(0, 6, (1, 3), (6, 2)), *behind_a_desk], "1": sits(0, 20, (2, 5))}
    )
    for name, place in (("teacher", (6, 2)), ("1", (2, 5))):
        assert np.linalg.norm(table.places[(truth == name) & (table.times > 8)] - place, axis=1).max() < 0.5


def test_a_knock_to_the_camera_takes_nobody_from_their_seat():
    people = {code: sits(0, 40, seat) for code, seat in SEATS.items()}
    table, truth = named(people, enrol=SEATS, in_uniform=True, shifts=[(0, 0), (20, 150)])
    assert (table.people == truth).all()
    assert (np.isnan(table.places[:, 0]) == (table.times >= 20)).all()


def test_light_is_no_move_and_a_camera_that_comes_back_has_its_old_view():
    room = room_picture()
    pictures = [room, room // 3, room * 0, room_picture(30), room_picture(seed=1), room]
    views = find_views([Shot(10.0 * index, landmarks(each)) for index, each in enumerate(pictures)], 60)
    assert [view.spans for view in views] == [[(0, 30), (50, 60)], [(30, 40)], [(40, 50)]]


places = st.tuples(st.floats(1, 7), st.floats(1, 5))
routes = st.builds(
    lambda start, length, a, b: walks(start, start + length, a, b),
    st.integers(0, 10),
    st.integers(1, 10),
    places,
    places,
)


@settings(max_examples=15)
@given(st.lists(routes, min_size=1, max_size=4), st.booleans(), st.randoms())
def test_whatever_is_marked_nobody_is_in_two_places_and_the_last_word_holds(paths, in_uniform, random):
    people = {str(number): path for number, path in enumerate(paths)}
    tracks = build_tracks(scene(people, in_uniform=in_uniform)[0], [])
    rows = [random.randrange(len(tracks)) for _ in range(5)]
    marks = [
        Mark(tracks.times[row], tuple(tracks.boxes[row]), random.choice("ab"), random.random() < 0.3)
        for row in rows
    ]
    table = tabulate(find_people(tracks, [], marks=marks), is_enrolled=True)
    shown = [(time, name) for time, name in zip(table.times, table.people, strict=True) if name]
    assert len(shown) == len(set(shown))
    assert marks[-1].is_denial or (marks[-1].time, marks[-1].key) in shown


@pytest.mark.parametrize(
    ("points", "cause"),
    [(POINTS[:3], "four"), (np.column_stack([POINTS[[1, 0, 2, 3], :2], POINTS[:4, 2:]]), "swapped")],
)
def test_bad_floor_points_name_their_fault(points, cause):
    with pytest.raises(FloorError, match=cause):
        fit_camera(points[:, :2], points[:, 2:])


def test_two_walkers_who_were_mixed_up_where_they_met_are_swapped_back():
    detections, truth = scene({"a": walks(0, 20, (1, 3), (7, 3)), "b": walks(0, 20, (7, 3.1), (1, 3.1))})
    right = (truth == "b").astype(int)
    mixed = np.where(detections.times >= 10, 1 - right, right)
    arguments = detections.embeddings.astype(float), detections.times, detections.boxes
    assert (find_swaps(*arguments, mixed), find_swaps(*arguments, right)) == ([(0, 1, 10)], [])
