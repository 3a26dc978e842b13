"""The work of `stops` and `visits`, and the reading that `tune` shares. Only results go to stdout."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from defusedcsv import csv
from tqdm import tqdm

from analytics.detectors import Detector, Method
from analytics.errors import InputError
from analytics.lessons import Lesson, join_seats, tracks_of
from analytics.readers import UNITS, ReadOptions, left_out, read_positions, read_seats
from analytics.readers.rows import Dropped
from analytics.stops import Stop, StopParameters, detect_stops
from analytics.tracks import Track


class Run:
    """Reads the positions when made. Says nothing until all input is accepted, so an error stands alone."""

    def __init__(
        self,
        *,
        positions: Path,
        unit: str | None,
        scale: float | None,
        tags: Sequence[str],
        time_zone: str,
        day_first: bool | None,
        code_page: str,
        columns: Mapping[str, str],
        **parameters: float,
    ) -> None:
        if unit and scale is not None:
            raise InputError("Give either --unit or --scale, not both.")
        self.parameters = StopParameters(**parameters)
        self.options = ReadOptions(UNITS[unit] if unit else scale, time_zone, day_first, code_page=code_page)
        self.name, self.tags = str(positions), tags
        with tqdm(desc=f"Reading {positions}", bar_format="{desc}", disable=None, leave=False):
            self.log = read_positions(positions, replace(self.options, columns=columns))
        self.notes: list[str] = []
        self.note_left_out(self.name, self.log.dropped)

    def print_stops(self) -> None:
        tracks = tracks_of(self.log, self.tags, name=self.name)
        self.introduce()
        rows = [
            [lesson, person, *self._cells(stop)]
            for (lesson, person), track in tqdm(tracks.items(), "Finding stops", disable=None, leave=False)
            for stop in detect_stops(track, self.parameters)
        ]
        _print_csv(["lesson", "person", "start", "end", "x", "y"], rows)
        say(f"Found {_count(len(rows), 'stop')}.")
        if not rows:
            say(_why_no_stops(list(tracks.values()), self.parameters))

    def print_visits(self, lessons: Sequence[Lesson], method: str, detector_file: Path | None) -> None:
        detector = (
            _read_detector(detector_file) if detector_file else Detector(self.parameters, Method(method))
        )
        self.introduce()
        rows, stop_count = [], 0
        for lesson in tqdm(lessons, "Finding visits", disable=None, leave=False):
            for stop, students in detector.find_visits(lesson, lesson.teacher):
                stop_count += 1
                rows += [
                    [lesson.name, *self._cells(stop), student, *([] if chance is None else [f"{chance:.3f}"])]
                    for student, chance in students.items()
                ]
        _print_csv(
            ["lesson", "start", "end", "x", "y", "student", *["probability"] * bool(detector.classifier)],
            rows,
        )
        say(f"Found {_count(len(rows), 'visit')} in {_count(stop_count, 'stop')}.")
        if not stop_count:
            say(_why_no_stops([lesson.teacher for lesson in lessons], detector.parameters))
        elif not rows:
            say(_why_no_visits(lessons, detector))

    def note_left_out(self, name: str, dropped: Mapping[str, Dropped]) -> None:
        self.notes += [f"{name}: left out {rows}." for rows in left_out(dropped)]

    def lessons(self, seats: Path, columns: Mapping[str, str]) -> list[Lesson]:
        chart = read_seats(
            seats, replace(self.options, columns=columns), likely_unit=self.log.metres_per_unit
        )
        self.note_left_out(str(seats), chart.dropped)
        return join_seats(self.log, chart, self.tags, names=(self.name, str(seats)))

    def introduce(self) -> None:
        """The size of the floor makes a wrong unit plain."""
        if tracks := self.log.tracks.values():
            width, depth = (
                max(track.xy[:, axis].max() for track in tracks)
                - min(track.xy[:, axis].min() for track in tracks)
                for axis in (0, 1)
            )
            say(
                f"{self.name}: {_count(sum(map(len, tracks)), 'sample')} in {_count(len(tracks), 'track')}, "
                f"over {width:,.2f} by {depth:,.2f} m."
            )
        for note in self.notes:
            say(note)

    def _cells(self, stop: Stop) -> list[str]:
        metres = [f"{round(value, 4) + 0.0:.4f}" for value in (stop.x, stop.y)]  # adding 0 turns -0 into 0
        return [self.log.clock.format(stop.start), self.log.clock.format(stop.end), *metres]


def _why_no_stops(tracks: Sequence[Track], parameters: StopParameters) -> str:
    if not tracks:
        return "The file holds nobody's positions."
    duration, max_gap = parameters.duration, parameters.max_gap
    steps = np.concatenate([np.diff(track.times) for track in tracks])
    if len(steps) and (step := np.median(steps)) > max_gap:
        return (
            f"The samples are {step:,.0f} s apart, and --max-gap is {max_gap:g} s. If the times are not "
            'seconds, give their unit, as in --column "time=timestamp (ms)".'
        )
    if (longest := max(track.seconds_covered(max_gap) for track in tracks)) < duration:
        return f"No track covers more than {longest:g} s, and --duration is {duration:g} s."
    return (
        f"Nobody stayed within {parameters.radius:g} m for {duration:g} s with no gap. "
        "If the floor's size above is wrong, so is the unit."
    )


def _why_no_visits(lessons: Sequence[Lesson], detector: Detector) -> str:
    distances = [detector.surroundings(lesson, lesson.teacher).distances.ravel() for lesson in lessons]
    if not np.isfinite(known := np.concatenate(distances)).any():
        return "No student has a seat or a position at the time of a stop."
    return (
        f"The nearest student to any stop is {np.nanmin(known):,.2f} m away, and the range is "
        f"{detector.parameters.range:g} m. Check that the seats and the positions share a unit and an origin."
    )


def _read_detector(path: Path) -> Detector:
    try:
        return Detector.from_json(json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is not a detector.json as tune writes it. Tune again.") from error


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(message: str) -> None:
    click.echo(message, err=True)


def _print_csv(header: list[str], rows: Iterable[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    click.echo(text.getvalue().encode(), nl=False)  # UTF-8 whatever the console's code page
