import datetime

import numpy as np
import pytest

from analytics.errors import InputError, MissingAnswer
from analytics.readers import ReadOptions, read_observations, read_positions

MOMENT = datetime.datetime(2019, 5, 16, 13, 24, 6, tzinfo=datetime.UTC).timestamp()


@pytest.fixture
def read(write):
    def read_times(*times, heading="time", **options):
        rows = "".join(f'"{time}",{index},0\n' for index, time in enumerate(times))
        log = read_positions(write(f"{heading},x,y\n{rows}"), ReadOptions(1, **options))
        return log.tracks["", ""], log.clock

    return read_times


@pytest.mark.parametrize(
    "text",
    [
        "2019-05-16 13:24:06",
        "2019-05-16T13:24:06.999Z",
        "2019-05-16T15:24:06+02:00",
        "2019-05-16 08:54:06,5 -0430",
        "2019/05/16 13:24:06 UTC",
        "16.05.2019 13:24:06",
        "16/05/19, 13:24:06",
        "5/16/2019 1:24:06 PM",
        "16 May 2019 13:24:06",
        "Thursday, May 16, 2019 1:24:06 p.m.",
        f"{MOMENT + 0.5}",
        f"{MOMENT * 1000:.0f}",
        f"{MOMENT * 10**9:.0f}",
    ],
)
def test_spellings_of_one_moment(read, text):
    track, clock = read(text)
    assert track.times.tolist() == [MOMENT]
    assert clock.is_absolute


@pytest.mark.parametrize(
    ("text", "options", "written"),
    [
        ("12.7", {}, "12"),
        ("1557999846.2", {}, "1557999846"),
        ("0:02:05", {}, "00:02:05"),
        ("9:15:03", {}, "09:15:03"),
        (
            "9:15:03",
            {"date": datetime.date(2024, 7, 1), "time_zone": "Europe/Oslo"},
            "2024-07-01T09:15:03+02:00",
        ),
        ("0:02:05", {"date": datetime.date(2024, 7, 1)}, "00:02:05"),
        ("12:00:01 AM", {}, "00:00:01"),
        ("16/05/2019 10:24:06", {}, "2019-05-16T10:24:06"),
        ("2019-05-16 10:24:06-04:00", {}, "2019-05-16T10:24:06-04:00"),
        ("2019-01-16 10:24:06", {"time_zone": "America/New_York"}, "2019-01-16T10:24:06-05:00"),
    ],
)
def test_times_are_written_back_on_the_files_own_clock(read, text, options, written):
    track, clock = read(text, **options)
    assert clock.format(track.times[0]) == written


@pytest.mark.parametrize("step", [1, 0.5, 0.0123457])
def test_seconds_since_midnight_are_not_taken_for_days(read, step):
    track, _ = read(*(45365.385451 + step * row for row in range(300)))
    assert track.readings.sum() == 300


def test_a_unit_in_the_heading(read):
    assert read("2999", "3000", heading="Time (ms)")[0].times.tolist() == [2, 3]


def test_times_of_day_run_on_past_midnight(read):
    track, clock = read("23:59:59", "00:00:00")
    assert track.times.tolist() == [86399, 86400]
    assert not clock.is_absolute


def test_a_date_in_a_column_of_its_own(write):
    log = read_observations(write("Date,Start,End,Students\n16.5.2019,13:24:06,13:24:16,4"), ReadOptions())
    assert [(row.start, row.end) for row in log.observations[""]] == [(MOMENT, MOMENT + 10)]


def test_day_and_month_are_settled_by_another_row_or_asked(read):
    with pytest.raises(MissingAnswer, match="row 2: time is “04/05/2019 8:40:00”") as caught:
        read("04/05/2019 8:40:00")
    assert caught.value.question == "day_first"
    for times, options, date in (
        (["04/05/2019 8:40:00"], {"day_first": True}, "2019-05-04"),
        (["04/05/2019 8:40:00"], {"day_first": False}, "2019-04-05"),
        (["04/05/2019 8:40:00", "04/13/2019 8:40:00"], {}, "2019-04-05"),
        (["2019-04-05 8:40:00"], {"day_first": True}, "2019-04-05"),
    ):
        track, clock = read(*times, **options)
        assert clock.format(track.times[0]).startswith(date)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (["16/05/2019 10:24"], "lacks either the hours or the seconds"),
        (["24:06.6"], "lacks either the hours or the seconds"),
        (["2019-05-16"], "not a time"),
        (["30/02/2019 10:00:00"], "not a time"),
        (["16 May 10:00:00"], "not a time"),
        (["2019-05-16 10:00:00 EST"], "UTC is not called EST"),
        (["13/05/2019 10:00:00", "05/13/2019 10:00:00"], "write all dates one way"),
        (["2019-05-16 10:00:00", "10:00:01"], "row 3.*a date in every row"),
        (["1557999846", "1557999847", "12"], "row 4.*same clock"),
        (["45365.385451", "45365.386840", "45366.593785"], "count of days"),
        (["0.385451", "0.385463"], "count of days"),
        (["1.56E+09"] * 300, "lost their digits"),
    ],
)
def test_times_that_cannot_be_trusted_are_named(read, times, cause):
    with pytest.raises(InputError, match=cause):
        read(*times)


AUTUMN = [
    f"2024-10-27 {time}" for time in ("01:59:59", "02:00:00", "02:59:59", "02:00:00", "02:59:59", "03:00:00")
]


def test_a_repeated_hour_is_resolved_by_order(read):
    track, clock = read(*AUTUMN, time_zone="Europe/Oslo")
    assert np.diff(track.times).tolist() == [1, 3599, 1, 3599, 1]
    assert track.xy[:, 0].tolist() == [0, 1, 2, 3, 4, 5]
    assert clock.format(track.times[3]) == "2024-10-27T02:00:00+01:00"
    for part in (AUTUMN[:2], AUTUMN[4:]):
        assert np.diff(read(*part, time_zone="Europe/Oslo")[0].times).tolist() == [1]


def test_each_tag_has_its_own_order_through_a_repeated_hour(write):
    rows = "".join(f"{tag},{time},0,0\n" for tag in "ab" for time in AUTUMN)
    tracks = read_positions(write(f"tag,time,x,y\n{rows}"), ReadOptions(1, "Europe/Oslo")).tracks
    assert tracks["", "a"] == tracks["", "b"]
    assert len(tracks["", "a"]) == 6


def test_a_repeated_hour_that_order_does_not_settle_is_named(read):
    with pytest.raises(InputError, match=r"row 2.*happened twice"):
        read("2024-10-27 02:30:00", "2024-10-27 02:30:01", time_zone="Europe/Oslo")


def test_a_change_of_the_clocks_in_the_wrong_zone_asks_for_the_zone(read):
    with pytest.raises(MissingAnswer, match=r"row 5.*daylight saving") as caught:
        read(*AUTUMN)
    assert caught.value.question == "time_zone"
    with pytest.raises(MissingAnswer, match="skipped"):
        read("2024-03-31 02:30:00", time_zone="Europe/Oslo")


def test_the_skipped_hour_is_no_gap(read):
    track, _ = read("2024-03-31 01:59:59", "2024-03-31 03:00:00", time_zone="Europe/Oslo")
    assert np.diff(track.times).tolist() == [1]
