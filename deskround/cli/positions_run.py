"""The work of `stops`, `visits` and `tune`: results on stdout or in files, all else on stderr."""

import datetime
import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import click
from defusedcsv import csv
from tqdm import tqdm

from analytics.errors import InputError
from analytics.lessons import Lesson, join_observations, join_seats, listed, tracks_of
from analytics.readers import UNITS, ReadOptions, read_observations, read_positions, read_seats
from analytics.stops import Stop, StopParameters, detect_stops
from analytics.tuning.search import choose, search
from analytics.visits import visited_students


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
        **parameters: float,
    ) -> None:
        if unit and scale is not None:
            raise InputError("Give either --unit or --scale, not both.")
        self.parameters = StopParameters(**parameters)
        self.options = ReadOptions(UNITS[unit] if unit else scale, time_zone, day_first, code_page=code_page)
        self.name, self.tags = str(positions), tags
        with tqdm(desc=f"Reading {positions}", bar_format="{desc}", disable=None, leave=False):
            self.log = read_positions(positions, self.options)
        self.notes = _left_out(self.name, self.log.dropped)

    def print_stops(self) -> None:
        tracks = tracks_of(self.log, self.tags, name=self.name)
        self._introduce()
        rows = [
            [lesson, person, *self._cells(stop)]
            for (lesson, person), track in tqdm(tracks.items(), "Finding stops", disable=None, leave=False)
            for stop in detect_stops(track, self.parameters)
        ]
        _print_csv(["lesson", "person", "start", "end", "x", "y"], rows)
        _say(f"Found {_count(len(rows), 'stop')}.")

    def print_visits(self, seats: Path) -> None:
        lessons = self._lessons(seats)
        self._introduce()
        rows, stop_count = [], 0
        for lesson in tqdm(lessons, "Finding visits", disable=None, leave=False):
            stops = detect_stops(lesson.teacher, self.parameters)
            stop_count += len(stops)
            visited = visited_students(
                stops, seats=lesson.seats, tracks=lesson.tracks, visit_range=self.parameters.range
            )
            for stop, students in zip(stops, visited, strict=True):
                rows += [[lesson.name, *self._cells(stop), student] for student in students]
        _print_csv(["lesson", "start", "end", "x", "y", "student"], rows)
        _say(f"Found {_count(len(rows), 'visit')} in {_count(stop_count, 'stop')}.")

    def tune(self, seats: Path, observations: Path, out: Path, cut_off: float) -> None:
        from analytics.tuning.report import write_results  # loads Plotly

        if not 0 <= cut_off <= 1:
            raise InputError(f"The cut-off is a precision, from 0 to 1, not {cut_off:g}.")
        lessons = self._observed_lessons(seats, observations)
        self._introduce()
        given = self.parameters
        with tqdm(desc="Scoring lessons", total=len(lessons), disable=None, leave=False) as progress:
            result = search(lessons, given.max_gap, on_lesson_done=progress.update)
        (current,) = search(
            lessons, given.max_gap, durations=[given.duration], radii=[given.radius], ranges=[given.range]
        ).grid()
        try:
            out.mkdir(parents=True, exist_ok=True)
            write_results(out, result, lessons=lessons, current=current, cut_off=cut_off, notes=self.notes)
        except OSError as error:
            raise InputError(f"{error.filename or out} cannot be written: {error.strerror}.") from error

        for choice, trial in choose(result.grid(), cut_off).items():
            if trial:
                setting, score = trial.parameters, trial.score
                _say(
                    f"{choice.capitalize()} choice: --duration {setting.duration} --radius {setting.radius} "
                    f"--range {setting.range} (precision {score.precision:.2f}, recall {score.recall:.2f})."
                )
            elif choice == "conditional":
                _say(f"No setting reaches a precision above {cut_off:g}.")
        _say(f"Wrote grid.csv, folds.csv and report.html in {out}.")

    def _lessons(self, seats: Path) -> list[Lesson]:
        chart = read_seats(seats, self.options, likely_unit=self.log.metres_per_unit)
        return join_seats(self.log, chart, self.tags, names=(self.name, str(seats)))

    def _observed_lessons(self, seats: Path, observations: Path) -> list[Lesson]:
        lessons = self._lessons(seats)
        log = read_observations(observations, replace(self.options, date=self._only_day()))
        observed = join_observations(lessons, log, name=str(observations))

        used = sum(len(lesson.observations) for lesson in observed)
        unused = sum(map(len, log.observations.values())) - used
        self.notes += _left_out(str(observations), {**log.dropped, "no lesson among the positions": unused})
        if unlogged := {lesson.name for lesson in lessons} - {lesson.name for lesson in observed}:
            self.notes.append(f"Not scored, for lack of a log: {listed(sorted(unlogged))}.")
        strangers = {
            student
            for lesson in observed
            for student in {label for row in lesson.observations for label in row.students}
            - set(lesson.students)
        }
        if strangers:
            self.notes.append(
                f"Observed but without a seat or track, so missed: {listed(sorted(strangers))}."
            )
        return observed

    def _only_day(self) -> datetime.date | None:
        """If dated positions are of one day, an observer's bare times of day are of that day too."""
        if not self.log.is_absolute:
            return None
        days = {
            datetime.datetime.fromtimestamp(time, self.options.zone).date()
            for track in self.log.tracks.values()
            for time in track.times[[0, -1]]
        }
        return days.pop() if len(days) == 1 else None

    def _introduce(self) -> None:
        """The size of the floor makes a wrong unit plain."""
        if tracks := self.log.tracks.values():
            width, depth = (
                max(track.xy[:, axis].max() for track in tracks)
                - min(track.xy[:, axis].min() for track in tracks)
                for axis in (0, 1)
            )
            _say(
                f"{self.name}: {_count(sum(map(len, tracks)), 'sample')} in {_count(len(tracks), 'track')}, "
                f"over {width:,.2f} by {depth:,.2f} m."
            )
        for note in self.notes:
            _say(note)

    def _cells(self, stop: Stop) -> list[str]:
        metres = [f"{round(value, 4) + 0.0:.4f}" for value in (stop.x, stop.y)]  # adding 0 turns -0 into 0
        return [self.log.clock.format(stop.start), self.log.clock.format(stop.end), *metres]


def _left_out(name: str, dropped: dict[str, int]) -> list[str]:
    return [
        f"{name}: left out {_count(rows, 'row')} with {reason}." for reason, rows in dropped.items() if rows
    ]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _say(message: str) -> None:
    click.echo(message, err=True)


def _print_csv(header: list[str], rows: Iterable[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    click.echo(text.getvalue().encode(), nl=False)  # UTF-8 whatever the console's code page
