"""The public API: results as pandas DataFrames and Plotly figures."""

import math
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from analytics.api import figures
from analytics.api.detection import Found, choose_detector, find_stops, find_visits
from analytics.api.inputs import Inputs
from analytics.api.measuring import COLUMNS, Measures
from analytics.detectors import Detector
from analytics.errors import InputError, InputWarning
from analytics.lessons import Lesson
from analytics.measures.movement import Rectangle
from analytics.readers import label_key, listed
from analytics.readers.tables import FilePath
from analytics.stops import StopParameters
from analytics.tuning.folds import FoldBy
from analytics.tuning.search import DEFAULT_CUT_OFF

# Tuning loads statsmodels, which takes a second, so it is imported where it is used.
if TYPE_CHECKING:
    from analytics.tuning.report import Report

_TEXT = {
    "lesson",
    "person",
    "student",
    "group",
    "status",
    "zone",
    "first",
    "second",
    "from_group",
    "to_group",
}
_TEXT |= {"held_out", "choice", "method", "term"}


class Tuning:
    """What `Dataset.tune` found. `grid`, `folds`, `methods` and `regression` are the command's CSV files.

    `detector` is the recommended one, to pass to `Dataset.visits`. With too little to go on, it is the
    one that tuning started from.
    """

    def __init__(self, report: "Report") -> None:
        self._report, self.detector = report, report.detector
        tables = {name: _frame(rows, header) for name, (header, rows) in report.tables().items()}
        self.grid, self.folds = tables["grid"], tables["folds"]
        self.methods, self.regression = tables["methods"], tables["regression"]

    def plot(self) -> go.Figure:
        """Precision against recall for every setting, with the paper's two choices marked."""
        return figures.figure(**self._report.plot)

    def save(self, folder: FilePath) -> None:
        """Writes the files that `deskround tune` writes, with report.html among them."""
        from analytics.api.tuning import save_report

        save_report(self._report, Path(folder))


class Dataset(Inputs):
    """A position log of one or more lessons, with its seating chart and an observer's log if there are any.

    >>> data = Dataset("positions.csv", seats="seats.csv", unit="mm")
    >>> data.visits(duration=15)

    Bad input raises `InputError`. Rows that are left out, and empty results, give an `InputWarning`.

    The methods take these `parameters`: `duration=10` and `max_gap=10` in seconds, and `radius=1` and
    `range=1` in metres. `method` is "range", "nearest", "group" or "facing". A `detector` from `tune`, or
    the path of a detector.json, replaces both.
    """

    def _on_read(self) -> None:
        _warn(self.notes, depth=4)

    def __repr__(self) -> str:
        lessons, people = ({key[part] for key in self.log.tracks} for part in (0, 1))
        return f"<Dataset: {self.name}; lessons: {len(lessons)}; people: {len(people)}>"

    def positions(self) -> pd.DataFrame:
        """Everybody's samples, in metres: lesson, person, time, x, y. A sample is one second's mean."""
        parts = [
            pd.DataFrame({"lesson": lesson, "person": person, "time": own.times, "x": x, "y": y})
            for (lesson, person), own in self.log.tracks.items()
            for x, y in [own.xy.T]
        ]
        frame = pd.concat(parts or [_frame([], ["lesson", "person", "time", "x", "y"])], ignore_index=True)
        return frame.assign(time=self._on_clock(frame["time"]))

    def stops(self, **parameters: float) -> pd.DataFrame:
        """Where each person, or only `person`, stood still: lesson, person, start, end, x, y."""
        return self._found(find_stops(self, StopParameters(**parameters)))

    def visits(
        self, *, method: str = "range", detector: Detector | FilePath | None = None, **parameters: float
    ) -> pd.DataFrame:
        """A row for each of the teacher's stops and each student at it: lesson, start, end, x, y, student."""
        return self._found(find_visits(self, choose_detector(StopParameters(**parameters), method, detector)))

    def measures(
        self,
        *,
        start: float = 0,
        end: float = math.inf,
        zones: Mapping[str, Rectangle] | None = None,
        method: str = "range",
        detector: Detector | FilePath | None = None,
        **parameters: float,
    ) -> dict[str, pd.DataFrame]:
        """The tables of docs/measures.md by name, each with a lesson column.

        `start` and `end` choose a phase, in seconds from each lesson's first position.
        `zones` gives two opposite corners for each name, as (x1, y1, x2, y2) in metres.
        """
        if not 0 <= start < end:
            raise InputError(f"A phase starts at 0 s or later and ends after that, not {start:g} to {end:g}.")
        chosen = choose_detector(StopParameters(**parameters), method, detector)
        rectangles = {
            name: [(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))]
            for name, (x1, y1, x2, y2) in (zones or {}).items()
        }
        rows = defaultdict(list)
        for lesson in self.lessons:
            for table, row in Measures(lesson, chosen, (start, end)).rows(rectangles):
                rows[table].append([lesson.name, *map(row.get, COLUMNS[table])])
        if not rows["teacher_movement"]:
            _warn([f"The teacher was not tracked between {start:g} s and {end:g} s of any lesson."])
        return {table: _frame(rows[table], ["lesson", *columns]) for table, columns in COLUMNS.items()}

    def tune(
        self,
        *,
        fold_by: FoldBy = "period",
        cut_off: float = DEFAULT_CUT_OFF,
        effect_size: float = 0.3,
        power: float = 0.8,
        **parameters: float,
    ) -> Tuning:
        """Finds the method and setting that agree best with the observer, and scores them on held-out folds.

        `fold_by` is "period" or "lesson". `cut_off` is the precision that the conditional choice must exceed.
        `effect_size` and `power` give the report's size of a study. `parameters` are the setting to beat.
        """
        from analytics.api.tuning import Tuner

        report = Tuner(StopParameters(**parameters), fold_by, cut_off, effect_size, power).run(self)
        _warn(report.notes[len(self.notes) :])
        if not report.result.recommended:
            _warn(["No method found an observed visit in a held-out fold, so none is recommended."])
        return Tuning(report)

    def plot_stops(self, lesson: object = None, **parameters: float) -> go.Figure:
        """The teacher's path and stops among the seats. Name the `lesson` if there are several."""
        return figures.stops_on_floor(self._lesson(lesson), StopParameters(**parameters))

    def plot_heat_map(self, lesson: object = None, **parameters: float) -> go.Figure:
        """The teacher's time in each square of floor."""
        return figures.heat_on_floor(self._lesson(lesson), StopParameters(**parameters).max_gap)

    def plot_visits(
        self,
        lesson: object = None,
        *,
        method: str = "range",
        detector: Detector | FilePath | None = None,
        **parameters: float,
    ) -> go.Figure:
        """A time line with a row for each student and a bar for each visit."""
        chosen = choose_detector(StopParameters(**parameters), method, detector)
        return figures.visits_over_time(self._lesson(lesson), chosen)

    def _lesson(self, name: object) -> Lesson:
        found = [
            each for each in self.lessons if name is None or label_key(each.name) == label_key(str(name))
        ]
        if len(found) != 1:
            raise InputError(f"Choose a lesson from {listed(each.name for each in self.lessons)}.")
        return found[0]

    def _found(self, found: Found) -> pd.DataFrame:
        _warn([found.why_empty] if found.why_empty else [], depth=4)
        frame = _frame(found.rows, found.columns)
        return frame.assign(start=self._on_clock(frame["start"]), end=self._on_clock(frame["end"]))

    def _on_clock(self, seconds: pd.Series) -> pd.Series:
        """Numbers stay numbers, dates become timestamps, and h:mm:ss becomes a timedelta."""
        clock = self.log.clock
        if clock.kind == "date":
            return pd.to_datetime(seconds, unit="s", utc=True).dt.tz_convert(clock.zone)
        return seconds if clock.kind in ("seconds", "unix") else pd.to_timedelta(seconds, unit="s")


def _frame(rows: Sequence[Sequence[object]], columns: list[str]) -> pd.DataFrame:
    """A column of numbers stays one where it has no rows, or no known value."""
    frame = pd.DataFrame(rows, columns=columns)
    untyped = [column for column in columns if frame[column].dtype == object]
    return frame.astype({column: "str" if column in _TEXT else float for column in untyped})


def _warn(messages: Iterable[str], depth: int = 3) -> None:
    for message in messages:
        warnings.warn(message, InputWarning, stacklevel=depth)
