"""`deskround track` with the real models."""

import cv2
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import pdist, squareform

from benchmarks._scores import Matching
from benchmarks.identity import read_truth
from deskround import simulation
from deskround.cli import main
from reid.posture.kinds import Posture
from reid.video.playback import write_video
from reid.video.reading import probe, sample_frames
from tests.reid.scenes import SIZE, room_picture

pytestmark = pytest.mark.models


def track(video, out, *options, status=0):
    result = CliRunner().invoke(main, ["track", str(video), "--out", str(out), *map(str, options)])
    assert result.exit_code == status, result.output
    return (
        result.stderr if status else (pd.read_csv(out / "tracks.csv").fillna({"person": ""}), result.stderr)
    )


@pytest.mark.slow
def test_the_pets_video_ends_as_named_paths(shared_data, tmp_path):
    pets = shared_data / "pets"
    rows, _ = track(
        pets / "video.avi",
        tmp_path,
        "--enrol",
        pets / "enrol-1.csv",
        "--floor",
        pets / "floor.csv",
        "--no-posture",
    )
    matching = Matching(
        read_truth(pets), rows.time.to_numpy(), rows[["left", "top", "width", "height"]].to_numpy()
    )
    # The targets themselves are the benchmark's. Another processor's rounding moves these figures a little.
    assert matching.recall() > 0.85
    assert matching.named_correctly(rows.person.to_numpy(str)) > 0.9
    assert np.median(matching.floor_errors(rows[["x", "y"]].to_numpy())) < 0.3
    assert not rows[rows.person != ""].duplicated(["time", "person"]).any()
    assert rows.posture.isna().all()
    assert "10 people were found" in (tmp_path / "report.html").read_text()
    stops = CliRunner().invoke(main, ["stops", str(tmp_path / "tracks.csv"), "--duration", "3"])
    assert (stops.exit_code, stops.stdout.count("\n") > 5) == (0, True)


@pytest.mark.slow
def test_people_who_take_turns_to_stand_in_one_place_are_told_apart(shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv("DESKROUND_POSTURE", "false")
    rows, _ = track(shared_data / "video" / "one-by-one-person-detection.mp4", tmp_path)
    # A moment of each of five who are plainly dressed differently.
    people = [rows[rows.time == time].person.item() for time in (12, 32, 60, 104, 130)]
    assert len(set(people) - {""}) == 5
    assert rows.posture.isna().all()


def test_seats_name_a_class_in_uniform_and_a_knock_ends_the_floor_positions(tmp_path):
    lesson = simulation.simulate_lesson(simulation.rows_room(2, 3), seconds=30, seed=2)
    rendered = simulation.render_video(lesson, tmp_path / "steady.mp4", size=SIZE, fps=2, uniform=True)
    knock = cv2.getRotationMatrix2D((300, 200), 1.5, 1)
    frames = (
        (time, cv2.warpAffine(picture, knock, SIZE, borderMode=cv2.BORDER_REFLECT) if time >= 22 else picture)
        for time, picture in sample_frames(tmp_path / "steady.mp4", 0, 30, 0.5)
    )
    write_video(tmp_path / "knocked.mp4", SIZE, frames)
    names = ["=1+1", "<b>Ben</b>", "Æøå", "d", "e", "f"]
    seats = [(name, seat.x, seat.y) for name, seat in zip(names, lesson.room.seats, strict=True)]
    pd.DataFrame(seats, columns=["student", "x", "y"]).to_csv(tmp_path / "seats.csv", index=False)
    pd.DataFrame(rendered.floor_points).to_csv(tmp_path / "floor.csv", index=False)
    options = ["--floor", tmp_path / "floor.csv", "--seats", tmp_path / "seats.csv", "--preview"]
    rows, said = track(tmp_path / "knocked.mp4", tmp_path / "out", *options)

    assert "no floor positions for 22 to 30 s" in said
    assert (rows.x.isna() == (rows.time >= 22)).all()
    assert set(rows.person[rows.time > 24]) - {""} == {"'=1+1", *names[1:], "teacher"}
    assert rows[rows.person == "Æøå"][["x", "y"]].median().tolist() == list(seats[2][1:])
    assert (rows.posture.isna() == (rows.person == "")).all()
    assert (rows.groupby(["person", rows.time // 5]).posture.nunique() <= 1).all()
    assert {"cannot_tell"} < set(rows.posture.dropna()) <= {posture.name.lower() for posture in Posture}
    assert "<b>" not in (tmp_path / "out" / "report.html").read_text()
    assert probe(tmp_path / "out" / "preview.mp4").duration == pytest.approx(30, abs=0.6)


def test_an_empty_room_gives_a_header_and_bad_tables_name_their_fault(tmp_path):
    video, table = tmp_path / "empty.mp4", tmp_path / "table.csv"
    write_video(video, SIZE, ((time, room_picture() // 8 + 100) for time in (0, 1, 2)))
    rows, said = track(video, tmp_path)
    assert (len(rows), len(rows.columns), "Found 0 people" in said) == (0, 11, True)
    for option, content, cause in [
        ("--enrol", "person,time,left,top,width,height\nAda,90,1,1,9,9\n", "after the end"),
        ("--enrol", "person,time,left,top,width,height\nAda,1,0.1,0.1,0.2,0.4\n", "smaller than a pixel"),
        ("--ignore", "left,top,width,height\n5000,1,9,9\n", "outside the picture"),
        ("--seats", "student,x,y\nAda,1,1\n", "give --floor too"),
    ]:
        table.write_text(content)
        assert cause in track(video, tmp_path, option, table, status=2)


def test_without_floor_points_a_class_gets_metres_seats_and_an_error(tmp_path):
    lesson = simulation.simulate_lesson(simulation.rows_room(3, 4), seconds=20, seed=2)
    simulation.render_video(lesson, tmp_path / "class.mp4", size=SIZE, fps=2)
    rows, _ = track(tmp_path / "class.mp4", tmp_path, "--no-posture", "--teacher-height", 1.76)
    seats = pd.read_csv(tmp_path / "seats.csv")
    assert list(seats) == ["student", "x", "y", "group"]
    assert len(set(seats.student) & set(rows.person)) == len(lesson.room.seats)
    assert np.median(np.sort(squareform(pdist(seats[["x", "y"]])))[:, 1]) == pytest.approx(0.7, abs=0.15)
    assert rows.x.notna().mean() > 0.95
    assert "estimated from the people" in (tmp_path / "report.html").read_text()
    assert "no adult's height" in track(tmp_path / "class.mp4", tmp_path, "--teacher-height", 176, status=2)
