import io
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import analytics
from deskround import simulation
from deskround.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::analytics.InputWarning")

SEATS = pd.DataFrame({"student": ["Ada", "Bo", "Cy"], "x": [0.5, 3, 9], "y": 0, "group": ["a", "b", "b"]})


def standing(*stays, **columns):
    """From each stay's first second, last second and x."""
    rows = [(second, x, 0.25) for first, last, x in stays for second in range(first, last + 1)]
    return pd.DataFrame(rows, columns=["time", "x", "y"]).assign(**columns)


def test_the_pages_examples_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    section = page.split("## `import analytics`")[1].split("\n## ")[0]
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", section, re.DOTALL):
        exec(example, names)
    assert len(names["stops"]) > len(names["visits"]) > 10
    assert names["tuning"].methods["f1"].max() > 0.6
    assert (tmp_path / "tuned" / "report.html").exists()
    assert re.search(r"# (The DataFrame .*) …", section)[1] in capsys.readouterr().out


def test_the_commands_files_and_frames_give_the_same_numbers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    room = simulation.tables_room(6, 4)
    lesson = simulation.simulate_lesson(room, seconds=900, seed=3)
    Path("log").write_bytes(simulation.position_log(lesson, seed=3, with_yaw=True))
    Path("seen").write_bytes(simulation.observation_log(lesson, seed=3))
    seats = [(seat.label, seat.x, seat.y, seat.group) for seat in room.seats]
    pd.DataFrame(seats, columns=["student", "x", "y", "group"]).to_csv("seats", index=False)
    files = analytics.Dataset("log", "seats", "seen", unit="m")
    frames = analytics.Dataset(*map(pd.read_csv, ("log", "seats", "seen")), unit="m")

    def run(arguments):
        return io.StringIO(CliRunner().invoke(main, f"{arguments} --unit m", catch_exceptions=False).stdout)

    def check(frame, written):
        assert len(frame)
        expected = pd.read_csv(written, keep_default_na=False)
        pd.testing.assert_frame_equal(frame, expected, check_dtype=False, atol=6e-4)

    run("tune log --seats seats --observations seen --out out")
    tuning = frames.tune()
    for table in ("grid", "folds", "methods", "regression"):
        check(getattr(tuning, table), f"out/{table}.csv")
    for data in (files, frames):
        check(data.stops(duration=6, radius=0.5), run("stops log --duration 6 --radius 0.5"))
        check(data.visits(method="facing"), run("visits log --seats seats --method facing"))
        check(
            data.visits(detector=tuning.detector),
            run("visits log --seats seats --detector out/detector.json"),
        )


@pytest.mark.parametrize(
    "clock",
    [
        lambda seconds: seconds + 1_700_000_000.0,
        lambda seconds: pd.Timestamp("2026-03-02") + pd.to_timedelta(seconds, "s"),
        lambda seconds: (
            pd.Timestamp("2026-03-02 09:00", tz="America/St_Johns") + pd.to_timedelta(seconds, "s")
        ),
        lambda seconds: (
            pd.Timestamp("2026-10-25 00:59:50Z").tz_convert("Europe/Oslo") + pd.to_timedelta(seconds, "s")
        ),
        lambda seconds: pd.to_timedelta(seconds, "s"),
    ],
)
@pytest.mark.parametrize("is_index", [False, True])
def test_times_come_back_as_they_went_in(clock, is_index):
    log = standing((0, 20, 1)).assign(time=lambda frame: clock(frame["time"]))
    given = log.assign(time=log["time"].mask(log.index == 5))
    data = analytics.Dataset(given.set_index("time") if is_index else given, unit="m")
    assert data.stops()[["start", "end"]].to_numpy().tolist() == [log["time"].iloc[[0, -1]].tolist()]
    assert data.positions()["time"].tolist() == log["time"].drop(5).tolist()


def test_ids_that_became_floats_and_lists_of_students_still_match():
    log = pd.concat([standing((0, 20, 0.5), person=7.0), standing((0, 20, 5), person=np.nan)])
    seats = pd.DataFrame({"student": ["Okafor, Ada", "12"], "x": pd.array([0.5, 1], "Float32"), "y": 0})
    seen = pd.DataFrame({"time": [5, 6, 7], "students": [["Okafor, Ada"], np.array([12.0]), None]})
    data = analytics.Dataset(log, seats, seen, unit="m", person=np.int64(7))
    assert [row.students for row in data.observed[0].observations] == [("Okafor, Ada",), ("12",), ()]


def test_rows_left_out_and_empty_results_warn_at_the_callers_line():
    with pytest.warns(analytics.InputWarning, match="left out 1 row with no x or y, first row 6") as left_out:
        data = analytics.Dataset(standing((0, 4, 1), (5, 5, None)), SEATS, unit="m")
    with pytest.warns(analytics.InputWarning, match="more than 4 s, and duration is 10 s") as empty:
        visits = data.visits()
    assert {each.filename for each in (*left_out, *empty)} == {__file__}
    assert visits.dtypes.astype(str).tolist() == ["str", *["float64"] * 4, "str"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda log: analytics.Dataset(log), 'does not say what unit.*Use unit="mm"'),
        (lambda log: analytics.Dataset(log, unit="yards"), "is not a unit"),
        (lambda log: analytics.Dataset(log[:0], unit="m"), "has a header but no rows"),
        (lambda log: analytics.Dataset(log.drop(columns="x"), unit="m"), "positions: there is no x column"),
        (lambda log: analytics.Dataset(log[["time", "x", "x", "y"]], unit="m"), "two columns are named x"),
        (lambda log: analytics.Dataset(pd.concat([log, log.assign(x=7)]), unit="m"), "row 22.*steps back"),
        (lambda log: analytics.Dataset(log, SEATS.assign(student="Ada"), unit="m"), "seats, row 2.*another"),
        (lambda log: analytics.Dataset(log, unit="m").stops(radius=0), "radius must be"),
        (lambda log: analytics.Dataset(log, unit="m").visits(method="classifier"), "comes from tuning"),
        (lambda log: analytics.Dataset(log, unit="m").tune(), "needs an observer's log"),
        (lambda log: analytics.Dataset(log, unit="m").measures(start=9, end=3), "ends after"),
        (lambda log: analytics.Dataset(log.assign(lesson=log.index % 2), unit="m").plot_stops(), "from 0, 1"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(analytics.InputError, match=cause):
        call(standing((0, 20, 1)))


def test_measures_of_a_lesson_and_of_a_phase():
    teacher = standing((100, 129, 0.5), (130, 160, 3), person="teacher")
    log = pd.concat([teacher, standing((100, 160, 3.2), person="Bo"), standing((100, 120, 4), person="Di")])
    data = analytics.Dataset(log, SEATS, unit="m")

    def rows(tables, table, *columns):
        return tables[table][list(columns)].fillna(-1).to_numpy().tolist()

    whole = data.measures(zones={"left": (2, 1, 0, 0)})
    assert rows(whole, "student_visits", "student", "visits", "seconds", "seconds_to_first", "status") == [
        ["Ada", 1, 29, 0, "visited"],
        ["Bo", 1, 30, 30, "visited"],
        ["Cy", 0, 0, -1, "missed"],
        ["Di", 1, 30, -1, "visited"],
    ]
    assert rows(whole, "group_visits", "group", "students", "visits") == [["a", 1, 1], ["b", 2, 1]]
    assert rows(whole, "group_moves", "from_group", "to_group", "moves") == [["a", "b", 1]]
    assert rows(whole, "zone_times", "zone", "seconds") == [["left", 30], ["", 30]]
    assert rows(whole, "heat", "x", "seconds") == [[0.75, 30], [3.25, 30]]
    assert rows(whole, "student_pairs", "first", "second", "personal") == [["Bo", "Di", 21]]
    phase = data.measures(end=29)
    assert phase["student_visits"]["status"].tolist() == ["visited", "missed", "missed", "unknown"]
    assert phase["visit_spread"]["evenness"].isna().all()
    with pytest.warns(analytics.InputWarning, match="not tracked between 500 s"):
        assert set(data.measures(start=500)["student_visits"]["status"]) == {"unknown"}


def test_figures_show_the_lesson_that_is_named():
    log = pd.concat([standing((0, 20, 0.5), (60, 90, 3), lesson=1), standing((0, 5, 9), lesson=2)])
    data = analytics.Dataset(log, SEATS.replace("Cy", "<b>"), unit="m")
    path, stops, seats = data.plot_stops(1).data
    assert (np.isnan(path.x[21]), list(stops.x), seats.text) == (True, [0.5, 3], ("Ada", "Bo", "&lt;b&gt;"))
    assert np.nansum(data.plot_heat_map(1).data[0].z) == 50
    bars = data.plot_visits("1").data[0]
    assert (bars.y, bars.base, bars.x[1]) == ((0, 1), (0, 1), 0.5)
    assert data.plot_visits(2).data[0].y == ()


def test_the_package_and_the_commands_load_no_pandas():
    code = "import sys, analytics; assert 'numpy' not in sys.modules; import deskround.cli.positions_run; "
    subprocess.run([sys.executable, "-c", f"{code}assert 'pandas' not in sys.modules"], check=True)
