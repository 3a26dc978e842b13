"""Reads positions, seats and an observer's log, and joins them into lessons."""

import datetime
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, TypeAlias

from analytics.errors import InputError, MissingAnswer
from analytics.lessons import Lesson, join_observations, join_seats, tracks_of
from analytics.readers import (
    UNITS,
    ReadOptions,
    Seat,
    label_key,
    left_out,
    listed,
    read_observations,
    read_positions,
    read_seats,
)
from analytics.readers.rows import Dropped
from analytics.readers.tables import FilePath, TableSource

if TYPE_CHECKING:
    import pandas as pd

FileOrFrame: TypeAlias = "FilePath | pd.DataFrame"
Labels = str | int | Iterable[str | int]


class Inputs:
    """The tables, read and checked."""

    # How messages spell each option. The command line has its own.
    spelling: ClassVar[Mapping[str, str]] = {
        "unit": 'unit="mm", "cm", "m" or "ft", or scale=METRES_PER_UNIT',
        "unit_or_scale": "unit or scale",
        "day_first": "day_first=True or False",
        "time_zone": 'time_zone, as in time_zone="Europe/Oslo"',
        "person": "person=ID",
        "columns": 'columns, seats_columns or log_columns to say which is which, as in columns={"x": "East"}',
        "visit_events": "visit_events=[NAME]",
        "time_unit": 'columns={"time": "timestamp (ms)"}',
        "duration": "duration",
        "max_gap": "max_gap",
        "offset": "offset={:g}",
    }

    def __init__(
        self,
        positions: FileOrFrame,
        seats: "FileOrFrame | None" = None,
        observations: "FileOrFrame | None" = None,
        *,
        unit: str | None = None,
        scale: float | None = None,
        person: Labels = (),
        time_zone: str = "UTC",
        day_first: bool | None = None,
        code_page: str = "cp1252",
        columns: Mapping[str, str] | None = None,
        seats_columns: Mapping[str, str] | None = None,
        log_columns: Mapping[str, str] | None = None,
        visit_events: Labels = (),
        offset: float = 0,
    ) -> None:
        """Each table is a path or a DataFrame. The options apply only where a table does not say.

        unit, scale: "mm", "cm", "m" or "ft", or else metres per unit, for positions and seats alike.
        person: the teacher's name or tag, or a list of their tags.
        time_zone, day_first: for times that give no zone, and for dates like 04/05/2024.
        code_page: for text that is neither UTF-8 nor UTF-16.
        columns, seats_columns, log_columns: headings that are not found by name, like {"x": "East"}.
        visit_events: the events in the observer's log that are visits.
        offset: seconds to add to the observer's times.
        """
        if unit and scale is not None:
            raise InputError(f"Give either {self.spelling['unit_or_scale']}, not both.")
        if unit and unit.casefold() not in UNITS:
            raise InputError(f"“{unit}” is not a unit. Use {self.spelling['unit']}.")
        if not math.isfinite(offset):
            raise InputError("The offset must be a number of seconds.")
        metres = UNITS[unit.casefold()] if unit else scale
        options = ReadOptions(metres, time_zone, day_first, code_page=code_page)
        self.notes: list[str] = []  # what was left out, or taken for granted
        self.tags, self.offset = _texts(person), offset
        self._chart: list[Seat] = []
        self._seats_name = ""
        self.observed: list[Lesson] = []  # the lessons that the observer's log covers
        with self._saying_how_to_answer():
            source, self.name = _opened(positions, "positions")
            self.log = read_positions(source, replace(options, columns=columns or {}), name=self.name)
            self._note_left_out(self.name, self.log.dropped)
            self.tracks = tracks_of(self.log, self.tags, name=self.name)
            if seats is not None:
                source, self._seats_name = _opened(seats, "seats")
                own = replace(options, columns=seats_columns or {})
                chart = read_seats(source, own, name=self._seats_name, likely_unit=self.log.metres_per_unit)
                self._note_left_out(self._seats_name, chart.dropped)
                self._chart = list(chart)
        if observations is not None:
            events = _texts(visit_events) or None
            self._observe(observations, replace(options, columns=log_columns or {}, visit_events=events))
        self._on_read()

    def _on_read(self) -> None:
        """For a subclass to report the notes, once every table is accepted."""

    @cached_property
    def lessons(self) -> list[Lesson]:
        """Joined on first use, since finding stops does not need to know who the teacher is."""
        with self._saying_how_to_answer():
            return join_seats(self.log, self._chart, self.tags, names=(self.name, self._seats_name))

    def _observe(self, observations: FileOrFrame, options: ReadOptions) -> None:
        students = {label_key(student) for lesson in self.lessons for student in lesson.students}
        source, name = _opened(observations, "observations")
        options = replace(
            options, date=self._only_day(options), is_student=lambda label: label_key(label) in students
        )
        with self._saying_how_to_answer():
            log = read_observations(source, options, name=name)
        for rows in log.observations.values():
            rows[:] = [replace(row, start=row.start + self.offset, end=row.end + self.offset) for row in rows]
        self.observed = join_observations(self.lessons, log, name=name)

        if not all(log.events.values()):
            taken = (event for event, is_visit in log.events.items() if is_visit)
            self.notes.append(f"Taken for visits: {listed(taken)}.")
        used = sum(len(lesson.observations) for lesson in self.observed)
        unused = sum(map(len, log.observations.values())) - used
        self._note_left_out(name, {**log.dropped, "no lesson among the positions": Dropped(unused, [])})
        if unlogged := {each.name for each in self.lessons} - {each.name for each in self.observed}:
            self.notes.append(f"Not scored, for lack of a log: {listed(sorted(unlogged))}.")
        strangers = {
            student
            for lesson in self.observed
            for student in {label for row in lesson.observations for label in row.students}
            - set(lesson.students)
        }
        if strangers:
            self.notes.append(
                f"Observed but without a seat or track, so missed: {listed(sorted(strangers))}."
            )

    def _only_day(self, options: ReadOptions) -> datetime.date | None:
        """If dated positions are of one day, an observer's bare times of day are of that day too."""
        if not self.log.is_absolute:
            return None
        days = {
            datetime.datetime.fromtimestamp(time, options.zone).date()
            for track in self.log.tracks.values()
            for time in track.times[[0, -1]]
        }
        return days.pop() if len(days) == 1 else None

    def _note_left_out(self, name: str, dropped: Mapping[str, Dropped]) -> None:
        self.notes += [f"{name}: left out {rows}." for rows in left_out(dropped)]

    @contextmanager
    def _saying_how_to_answer(self) -> Iterator[None]:
        try:
            yield
        except MissingAnswer as error:
            message = f"{error} Use {self.spelling[error.question]}."
            raise MissingAnswer(message, error.question, error.choices) from None


def _opened(table: FileOrFrame, role: str) -> tuple[TableSource, str]:
    """With the name that messages give it."""
    if isinstance(table, str | PathLike):
        return table, str(table)
    # The commands never need pandas.
    import pandas as pd

    from analytics.readers.frames import frame_sheet

    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Give the {role} as a path or a pandas DataFrame, not a {type(table).__name__}.")
    return frame_sheet(table), f"The DataFrame of {role}"


def _texts(labels: Labels) -> list[str]:
    is_one = isinstance(labels, str) or not isinstance(labels, Iterable)
    return [str(labels)] if is_one else list(map(str, labels))  # type: ignore[arg-type]
