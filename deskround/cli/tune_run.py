"""The work of `tune`."""

import datetime
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from analytics.clock_offset import suggest_offset
from analytics.detectors import Detector
from analytics.errors import InputError
from analytics.lessons import Lesson, join_observations
from analytics.readers import label_key, listed, read_observations
from analytics.readers.rows import Dropped
from analytics.tuning.comparison import compare
from analytics.tuning.effects import check_power
from analytics.tuning.folds import FoldBy
from analytics.tuning.report import NAMES, Report
from deskround.cli.positions_run import Run, say


@dataclass(frozen=True)
class TuneRun:
    observations: Path
    log_columns: Mapping[str, str]
    visit_events: Sequence[str]
    offset: float
    out: Path
    fold_by: FoldBy
    cut_off: float
    effect_size: float
    power: float

    def __post_init__(self) -> None:
        if not 0 <= self.cut_off <= 1:
            raise InputError(f"The cut-off is a precision, from 0 to 1, not {self.cut_off:g}.")
        if not math.isfinite(self.offset):
            raise InputError("The offset must be a number of seconds.")
        check_power(self.effect_size, self.power)

    def tune(self, run: Run, lessons: Sequence[Lesson]) -> None:
        lessons = self._observed(run, lessons)
        run.notes += [
            f"The log's clock seems off{f' in {lesson.name}' if lesson.name else ''}: with --offset "
            f"{self.offset + found.seconds:g}, {found.after} of {found.visits} entries meet a stop, "
            f"and not {found.before}."
            for lesson in lessons
            if (found := suggest_offset(lesson))
        ]
        run.introduce()
        with tqdm(desc="Scoring lessons", total=len(lessons), disable=None, leave=False) as progress:
            result = compare(
                lessons, Detector(run.parameters), fold_by=self.fold_by, on_lesson_done=progress.update
            )
        report = Report(result, run.notes, self.cut_off, self.effect_size, self.power)
        files = report.files()
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (self.out / name).write_text(text, encoding="utf-8", newline="")
        except OSError as error:
            raise InputError(f"{error.filename or self.out} cannot be written: {error.strerror}.") from error

        for choice, trial in report.choices.items():
            if trial:
                setting, score = trial.parameters, trial.score
                say(
                    f"{choice.capitalize()} choice: --duration {setting.duration} --radius {setting.radius} "
                    f"--range {setting.range} (precision {score.precision:.2f}, recall {score.recall:.2f})."
                )
            elif choice == "conditional":
                say(f"No setting reaches a precision above {self.cut_off:g}.")
        if best := result.recommended:
            say(
                f"Recommended: {NAMES[best.name].lower()} (held-out F1 {best.held_out.f1:.2f}). "
                f"Use it with visits --detector {self.out / 'detector.json'}."
            )
        say(f"Wrote {', '.join(files)} in {self.out}.")

    def _observed(self, run: Run, lessons: Sequence[Lesson]) -> list[Lesson]:
        name = str(self.observations)
        students = {label_key(student) for lesson in lessons for student in lesson.students}
        options = replace(
            run.options,
            date=_only_day(run),
            columns=self.log_columns,
            is_student=lambda label: label_key(label) in students,
        )
        log = read_observations(name, replace(options, visit_events=self.visit_events or None))
        for rows in log.observations.values():
            rows[:] = [replace(row, start=row.start + self.offset, end=row.end + self.offset) for row in rows]
        observed = join_observations(lessons, log, name=name)
        if not all(log.events.values()):
            run.notes.append(
                f"Taken for visits: {listed(event for event, is_visit in log.events.items() if is_visit)}."
            )

        used = sum(len(lesson.observations) for lesson in observed)
        unused = sum(map(len, log.observations.values())) - used
        run.note_left_out(name, {**log.dropped, "no lesson among the positions": Dropped(unused, [])})
        if unlogged := {lesson.name for lesson in lessons} - {lesson.name for lesson in observed}:
            run.notes.append(f"Not scored, for lack of a log: {listed(sorted(unlogged))}.")
        strangers = {
            student
            for lesson in observed
            for student in {label for row in lesson.observations for label in row.students}
            - set(lesson.students)
        }
        if strangers:
            run.notes.append(f"Observed but without a seat or track, so missed: {listed(sorted(strangers))}.")
        return observed


def _only_day(run: Run) -> datetime.date | None:
    """If dated positions are of one day, an observer's bare times of day are of that day too."""
    if not run.log.is_absolute:
        return None
    days = {
        datetime.datetime.fromtimestamp(time, run.options.zone).date()
        for track in run.log.tracks.values()
        for time in track.times[[0, -1]]
    }
    return days.pop() if len(days) == 1 else None
