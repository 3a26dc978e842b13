"""A tuning run as a page and as files."""

import io
import json
import statistics
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from functools import cached_property
from typing import Any

from defusedcsv import csv

from analytics.detectors import Detector
from analytics.scoring import Score
from analytics.thresholds import TUNING
from analytics.tuning.comparison import Candidate, Comparison
from analytics.tuning.effects import Effect, Regression, StudySize, regress, study_size
from analytics.tuning.plot import precision_recall_plot
from analytics.tuning.search import DEFAULT_CUT_OFF, Trial, Validation, choose
from reid import reports

NAMES = {
    "current": "The setting before tuning",
    "absolute": "The paper's absolute choice",
    "conditional": "The paper's conditional choice",
    "range": "Everyone in range",
    "nearest": "The nearest student only",
    "group": "The nearest student's group",
    "facing": "Those in range who are faced",
    "classifier": "The classifier",
}
_SETTING_COLUMNS = ["duration", "radius", "range"]
_SCORE_COLUMNS = [*(field.name for field in fields(Score)), "precision", "recall", "f1"]
_TRIAL_COLUMNS = [*_SETTING_COLUMNS, "stops", *_SCORE_COLUMNS]


@dataclass(frozen=True)
class Report:
    """`notes` say what was left out of the inputs."""

    result: Comparison
    notes: Sequence[str] = ()
    cut_off: float = DEFAULT_CUT_OFF
    effect_size: float = 0.3
    power: float = 0.8

    @cached_property
    def grid(self) -> list[Trial]:
        return self.result.grid.grid()

    @cached_property
    def choices(self) -> dict[str, Trial | None]:
        return choose(self.grid, self.cut_off)

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        return self.result.candidates(self.cut_off)

    @cached_property
    def validations(self) -> list[Validation]:
        return self.result.grid.cross_validate(self.cut_off)

    @cached_property
    def regression(self) -> Regression | None:
        return regress(self.grid)

    @property
    def plot(self) -> dict[str, Any]:
        return precision_recall_plot(self.grid, self.choices, self.cut_off)

    def findings(self, plot_html: str, *, in_use: str | None = None) -> str:
        """With `in_use`, a candidate's name or "", the others get a button for the form `apply`."""
        return reports.render(
            "analytics.tuning",
            "findings.html",
            **{name: getattr(self, name) for name in ("choices", "candidates", "validations")},
            **{field.name: getattr(self, field.name) for field in fields(self)},
            names=NAMES,
            worthwhile_gain=TUNING.worthwhile_gain,
            best_precision=max(trial.score.precision for trial in self.grid),
            held_out={choice: _summary(self.validations, choice) for choice in self.choices},
            regression=self.regression,
            size=self._study_size(),
            plot=plot_html,
            in_use=in_use,
        )

    @property
    def detector(self) -> Detector | None:
        """The recommended one, or the one in use if there is too little to go on."""
        return (self.result.recommended or self.result.current).detector

    def tables(self) -> dict[str, tuple[list[str], Sequence[Sequence[object]]]]:
        """Each as its header and its rows."""
        regression, best = self.regression, self.result.recommended
        return {
            "grid": (_TRIAL_COLUMNS, [_trial_cells(trial) for trial in self.grid]),
            "folds": (
                ["fold", "held_out", "choice", *_TRIAL_COLUMNS],
                [[row.fold, row.held_out, row.choice, *_trial_cells(row.trial)] for row in self.validations],
            ),
            "methods": (
                ["method", *_SETTING_COLUMNS, *_SCORE_COLUMNS, "f1_sd", "is_recommended"],
                [
                    [
                        each.name,
                        *astuple(each.detector.parameters)[:3],
                        *_score_cells(each.held_out),
                        round(each.f1_deviation, 6),
                        each is best,
                    ]
                    for each in self.candidates.values()
                    if each.detector and self.validations
                ],
            ),
            "regression": (
                [field.name for field in fields(Effect)],
                [astuple(each) for each in regression.effects] if regression else [],
            ),
        }

    def files(self) -> dict[str, str]:
        findings = self.findings(reports.plot_html(self.plot, "precision-recall"))
        return {
            **{f"{name}.csv": _csv(*table) for name, table in self.tables().items()},
            "report.html": reports.render("analytics.tuning", "report.html", findings=findings),
            "detector.json": json.dumps(self.detector and self.detector.to_json(), indent=2),
        }

    def _study_size(self) -> StudySize | None:
        if not (best := self.result.recommended) or not self.result.stops_near_students:
            return None
        per_lesson = self.result.stops_near_students / self.result.lessons
        return study_size(
            self.effect_size, self.power, precision=best.held_out.precision, stops_per_lesson=per_lesson
        )


def _trial_cells(trial: Trial | None) -> list[object]:
    if trial is None:
        return [None] * len(_TRIAL_COLUMNS)
    return [*astuple(trial.parameters)[:3], trial.stops, *_score_cells(trial.score)]


def _score_cells(score: Score) -> list[object]:
    return [*astuple(score), *(round(ratio, 6) for ratio in (score.precision, score.recall, score.f1))]


def _csv(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def _summary(validations: Sequence[Validation], choice: str) -> dict[str, Any] | None:
    """The mean and standard deviation of each ratio over the folds in which a choice was made."""
    scores = [row.trial.score for row in validations if row.choice == choice and row.trial]
    if len(scores) < 2:
        return None
    summary: dict[str, Any] = {"folds": len(scores)}
    for ratio in ("precision", "recall", "f1"):
        values = [getattr(score, ratio) for score in scores]
        summary[ratio] = f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"
    return summary
