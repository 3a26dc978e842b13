"""The files of a tuning run: grid.csv, folds.csv and report.html."""

import statistics
from collections.abc import Sequence
from dataclasses import astuple
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
import plotly.io
from defusedcsv import csv

from analytics.lessons import Lesson
from analytics.tuning.search import Search, Trial, Validation, choose

_TRIAL_COLUMNS = [
    *("duration", "radius", "range", "stops"),
    *("hits", "misses", "false_alarms_inside", "false_alarms_outside"),
    *("precision", "recall", "f1"),
]
# Okabe and Ito's colours, with a shape each so that colour is not the only cue.
_MARKERS = {
    "absolute": ("#D55E00", "diamond"),
    "conditional": ("#009E73", "star"),
    "current": ("#000000", "square-open"),
}


def write_results(
    folder: Path,
    result: Search,
    *,
    lessons: Sequence[Lesson],
    current: Trial,
    cut_off: float,
    notes: Sequence[str],
) -> None:
    """`current` is the setting in use, for comparison. `notes` say what was left out of the inputs."""
    grid, validations = result.grid(), result.cross_validate(cut_off)
    _write_csv(folder / "grid.csv", _TRIAL_COLUMNS, [_cells(trial) for trial in grid])
    _write_csv(
        folder / "folds.csv",
        ["fold", "held_out", "choice", *_TRIAL_COLUMNS],
        [[row.fold, row.held_out, row.choice, *_cells(row.trial)] for row in validations],
    )
    choices = {**choose(grid, cut_off), "current": current}
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        lessons=len(lessons),
        visits=sum(bool(row.students) for lesson in lessons for row in lesson.observations),
        settings=len(grid),
        cut_off=cut_off,
        best_precision=max(trial.score.precision for trial in grid),
        choices=choices,
        validations=validations,
        folds=len(result.folds.names),
        held_out={choice: _summary(validations, choice) for choice in ("absolute", "conditional")},
        notes=notes,
        plot=_plot(grid, choices, cut_off),
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _cells(trial: Trial | None) -> list[object]:
    if trial is None:
        return [""] * len(_TRIAL_COLUMNS)
    setting, score = trial.parameters, trial.score
    ratios = [round(ratio, 6) for ratio in (score.precision, score.recall, score.f1)]
    return [setting.duration, setting.radius, setting.range, trial.stops, *astuple(score), *ratios]


def _write_csv(path: Path, header: list[str], rows: list[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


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


def _plot(grid: Sequence[Trial], choices: dict[str, Trial | None], cut_off: float) -> str:
    traces = [_trace("Every setting", grid, {"color": "#0072B2", "size": 6, "opacity": 0.35})]
    for choice, trial in choices.items():
        if trial:
            colour, symbol = _MARKERS[choice]
            marker = {"color": colour, "symbol": symbol, "size": 14, "line": {"width": 1.5}}
            traces.append(_trace(choice.capitalize(), [trial], marker))
    axis = {"range": [-0.03, 1.03], "gridcolor": "#e3e6e8", "zeroline": False}
    layout = {
        "xaxis": {"title": {"text": "Recall"}, **axis},
        "yaxis": {"title": {"text": "Precision"}, **axis},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "margin": {"l": 55, "r": 10, "t": 60, "b": 50},
        "shapes": [
            {
                **{"type": "line", "x0": 0, "x1": 1, "y0": cut_off, "y1": cut_off},
                "line": {"dash": "dash", "width": 1, "color": "#555"},
                "label": {"text": "Cut-off", "textposition": "start", "yanchor": "bottom"},
            }
        ],
    }
    return plotly.io.to_html(
        {"data": traces, "layout": layout},
        config={"showSendToCloud": False, "displaylogo": False, "displayModeBar": False, "responsive": True},
        include_plotlyjs=True,
        full_html=False,
        validate=False,
        default_height="460px",
        div_id="precision-recall",
    )


def _trace(name: str, trials: Sequence[Trial], marker: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "marker": marker,
        "x": [trial.score.recall for trial in trials],
        "y": [trial.score.precision for trial in trials],
        "customdata": [astuple(trial.parameters)[:3] for trial in trials],
        "hovertemplate": "Duration %{customdata[0]} s, radius %{customdata[1]} m, range %{customdata[2]} m"
        "<br>Precision %{y:.2f}, recall %{x:.2f}<extra></extra>",
    }
