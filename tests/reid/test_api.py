"""`import reid`, as a Python user meets it."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import reid
from deskround.cli import main
from reid.video.playback import write_video
from tests.reid.scenes import FLOOR_POINTS, SIZE, room_picture

FLOOR = pd.DataFrame(FLOOR_POINTS, columns=["image_x", "image_y", "x", "y"])
ADA = pd.DataFrame([{"person": "Ada", "time": 1, "left": 10, "top": 10, "width": 50, "height": 90}])
SEAT = pd.DataFrame([{"student": "Ada", "x": 1, "y": 1}])


@pytest.fixture(scope="module")
def empty_room(tmp_path_factory):
    video = tmp_path_factory.mktemp("api") / "empty.mp4"
    write_video(video, SIZE, ((time, room_picture() // 8 + 100) for time in (0, 1, 2)))
    return video


def test_importing_it_loads_no_model_library_and_at_first_not_even_numpy():
    script = (
        "import sys, reid; print('numpy' in sys.modules); reid.track_video; "
        "print(bool({'torch', 'openvino', 'transformers', 'django'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"False"]


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"enrolment": ADA.drop(columns="top")}, "enrolment: there is no column top"),
        ({"enrolment": ADA.assign(person=None)}, "needs a value for person"),
        ({"enrolment": ADA.assign(left="near the door")}, "finite numbers"),
        ({"enrolment": ADA.assign(time=90)}, "after the end of empty.mp4"),
        ({"ignore": ADA.assign(width=0)}, "smaller than a pixel"),
        ({"floor": FLOOR[:3]}, "floor: At least four"),
        ({"floor": FLOOR[:0]}, "no floor points"),
        ({"seats": SEAT}, "give floor too"),
        ({"floor": FLOOR, "seats": pd.concat([SEAT, SEAT])}, "more than one row"),
    ],
)
def test_a_bad_table_names_its_fault(empty_room, tables, cause):
    with pytest.raises(reid.ReidError, match=cause):
        reid.track_video(empty_room, **tables)


def test_a_missing_video_is_a_fault_of_the_same_type(tmp_path):
    with pytest.raises(reid.ReidError, match=r"absent\.mp4"):
        reid.track_video(tmp_path / "absent.mp4")


@pytest.mark.models
def test_someone_who_is_not_found_is_a_warning(empty_room):
    with pytest.warns(UserWarning, match="Not found in their enrolment box or seat: Ada"):
        tracks = reid.track_video(str(empty_room), enrolment=ADA)
    assert tracks.shape == (0, 11)


@pytest.mark.models
def test_the_pages_examples_run_and_give_what_the_command_writes(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    section = page.split("## `import reid`")[1].split("\n## ")[0]
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", section, re.DOTALL):
        exec(example, names)
    assert set(names["seats"].student) <= set(names["tracks"].person) & set(names["stops"].person)

    for table in ("floor", "seats"):
        names[table].to_csv(f"{table}.csv", index=False)
    command = "track lesson.mp4 --out . --floor floor.csv --seats seats.csv --no-posture"
    assert CliRunner().invoke(main, command).exit_code == 0
    written = pd.read_csv("tracks.csv", dtype={"person": str, "posture": str})
    pd.testing.assert_frame_equal(names["tracks"], written, atol=0.051)
