"""Runs a tuning on the inputs, and writes its report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from analytics.api.inputs import Inputs
from analytics.clock_offset import suggest_offset
from analytics.detectors import Detector
from analytics.errors import InputError
from analytics.stops import StopParameters
from analytics.tuning.comparison import compare
from analytics.tuning.effects import check_power
from analytics.tuning.folds import FoldBy
from analytics.tuning.report import Report


@dataclass(frozen=True)
class Tuner:
    """Checked when made, so that a wrong option need not wait for a long log to be read."""

    current: StopParameters  # what the tuned methods are compared with
    fold_by: FoldBy
    cut_off: float
    effect_size: float
    power: float

    def __post_init__(self) -> None:
        if self.fold_by not in get_args(FoldBy):
            raise InputError(f"Folds go by period or by lesson, not by “{self.fold_by}”.")
        if not 0 <= self.cut_off <= 1:
            raise InputError(f"The cut-off is a precision, from 0 to 1, not {self.cut_off:g}.")
        check_power(self.effect_size, self.power)

    def run(self, inputs: Inputs, on_lesson_done: Callable[[], object] = lambda: None) -> Report:
        """The report's notes are those of the inputs, and then any doubt about the observer's clock."""
        if not inputs.observed:
            raise InputError("Tuning needs an observer's log. Give it as the observations.")
        doubts = [
            f"The log's clock seems off{f' in {lesson.name}' if lesson.name else ''}: with "
            f"{inputs.spelling['offset'].format(inputs.offset + found.seconds)}, {found.after} of "
            f"{found.visits} entries meet a stop, and not {found.before}."
            for lesson in inputs.observed
            if (found := suggest_offset(lesson))
        ]
        current = Detector(self.current)
        result = compare(inputs.observed, current, fold_by=self.fold_by, on_lesson_done=on_lesson_done)
        return Report(result, [*inputs.notes, *doubts], self.cut_off, self.effect_size, self.power)


def save_report(report: Report, folder: Path) -> list[str]:
    """Returns the names of the files."""
    files = report.files()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise InputError(f"{error.filename or folder} cannot be written: {error.strerror}.") from error
    return list(files)
