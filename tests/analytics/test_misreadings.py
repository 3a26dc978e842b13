"""Inputs that would give a plausible but wrong result if they were taken as they stand."""

import pytest

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ReadOptions, left_out, read_observations, read_positions
from analytics.readers.rosters import read_roster

OPTIONS = ReadOptions(1)


def only_track(path, options=OPTIONS):
    (track,) = read_positions(path, options).tracks.values()
    return track


@pytest.mark.parametrize(
    ("heading", "per_second"),
    [
        *{"time (10 ms)": 100, "time (1/100 s)": 100, "time (0.1 s)": 10, "time (100ns)": 10**7}.items(),
        *{"time (tenths of a second)": 10, "time (cs)": 100, "ts_millisecs": 1000}.items(),
        *{"time (h:m:s)": 1, "time (s since 1970)": 1}.items(),
    ],
)
def test_a_unit_of_time_may_have_a_factor(write, heading, per_second):
    rows = "".join(f"{second * per_second},1,2\n" for second in range(20))
    assert only_track(write(f"{heading},x,y\n{rows}")).times.tolist() == list(range(20))


@pytest.mark.parametrize("unit", ["s x 1000", "s/100", "1e-3 s", "10^-3 s", "0,1 s", "0 s"])
def test_a_factor_that_could_be_misread_is_asked_about(write, unit):
    with pytest.raises(MissingAnswer, match="several ways"):
        only_track(write(f"time ({unit});x;y\n0;1;2\n100;1;2"))


@pytest.mark.parametrize("written", ["14:00:00 ET", "14:00:00 Eastern Daylight Time", "2:00:00 p. m."])
def test_a_zone_in_words_is_the_given_one(write, written):
    track = only_track(write(f"time,x,y\n2026-09-17 {written},1,2"), ReadOptions(1, "America/New_York"))
    assert track.times[0] % 86400 == 18 * 3600


@pytest.mark.parametrize(("step", "metres"), [(1, 1.6), (3, 3), (5, 4)])
def test_a_restart_is_seen_where_the_two_passes_are_a_walk_apart(write, step, metres):
    passes = [f"{(at + half) * step},{2 + 2 * half * metres},3\n" for half in (0, 0.5) for at in range(15)]
    with pytest.raises(MissingAnswer, match=r"row 17.*steps back"):
        only_track(write("time,x,y\n" + "".join(passes)))


def test_readings_of_one_walk_that_arrive_late_are_no_restart(write):
    seconds = [*range(0, 120, 4), *range(2, 120, 4)]
    assert len(only_track(write("time,x,y\n" + "".join(f"{at},{at % 40 / 2},3\n" for at in seconds)))) == 60


@pytest.mark.parametrize("label", ["#N/A", "#REF!", "NaN", "n/a", "<NA>"])
def test_a_failed_formula_is_nobody(write, label):
    log = read_positions(write(f"person,time,x,y\nNan,0,1,2\n{label},1,1,2"), OPTIONS)
    assert (list(log.tracks), left_out(log.dropped)) == ([("", "Nan")], ["1 row with no person, first row 3"])


def test_a_failed_formula_renames_no_student(write):
    with pytest.raises(InputError, match="row 2: the name holds a spreadsheet's error"):
        read_roster(write("first name,last name,id\nKit,#N/A,1"), OPTIONS)


def test_a_nul_character_is_named_with_its_row(write):
    with pytest.raises(InputError, match="row 3: time holds a NUL"):
        only_track(write("time,x,y\n0,1,2\n\0\0\0"))


@pytest.mark.parametrize("cell", ["Kit、Lee", "Kit；Lee", "Kit，Lee"])
def test_full_width_marks_part_names(write, cell):
    log = read_observations(
        write(f"time,students\n5,{cell}"), ReadOptions(is_student={"Kit", "Lee"}.__contains__)
    )
    assert log.observations[""][0].students == ("Kit", "Lee")


@pytest.mark.parametrize("header", ["date,v.onset,v.offset,v.who", "date,start (ms),end,students"])
def test_seconds_on_several_dates_are_several_lessons(write, header):
    log = read_observations(write(f"{header}\n2026-03-02,2000,9000,Kit\n2026-03-03,2000,9000,Kit"), OPTIONS)
    assert (list(log.observations), log.dropped) == (["2026-03-02", "2026-03-03"], {})


@pytest.mark.parametrize(
    ("heading", "stays", "leaves"),
    [
        ("Withdrawn", "", "yes"),
        ("Inactive", "0", "1"),
        ("Course Status", "Active", "Dropped"),
        ("Exit Date", "", "2026-03-02"),
        ("Date of leaving", "", "2026-03-02"),
    ],
)
def test_other_columns_say_who_has_left(write, heading, stays, leaves):
    roster = read_roster(write(f"FName,LName,{heading}\nKit,Ray,{stays}\nLee,Ray,{leaves}"), OPTIONS)
    found = [(pupil.name, bool(own.has_left or own.ends_on)) for pupil, own in roster]
    assert found == [("Kit Ray", False), ("Lee Ray", True)]
