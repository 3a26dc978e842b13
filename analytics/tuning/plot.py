"""The grid's precision against its recall, as a Plotly figure."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from analytics.tuning.search import Trial

# Okabe and Ito's colours, with a shape each so that colour is not the only cue.
_MARKERS = {"absolute": ("#D55E00", "diamond"), "conditional": ("#009E73", "star")}


def precision_recall_plot(
    grid: Sequence[Trial], choices: dict[str, Trial | None], cut_off: float
) -> dict[str, Any]:
    traces = [_trace("Every setting", grid, {"color": "#0072B2", "size": 6, "opacity": 0.35})]
    for choice, trial in choices.items():
        if trial:
            colour, symbol = _MARKERS[choice]
            marker = {"color": colour, "symbol": symbol, "size": 14, "line": {"width": 1.5}}
            traces.append(_trace(choice.capitalize(), [trial], marker))
    axis = {"range": [-0.03, 1.03], "gridcolor": "#e3e6e8", "zeroline": False}
    layout = {
        "height": 460,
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
    return {"data": traces, "layout": layout}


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
