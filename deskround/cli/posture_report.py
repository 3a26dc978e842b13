"""The tables and the report.html of `deskround posture compare`, which works offline."""

import io

import pandas as pd
from defusedcsv import csv

from reid.posture.augmentation import MOST_ALIKE
from reid.posture.comparison import MEASURES, Comparison
from reid.posture.paper import DEFAULT_SUBSPACES
from reid.reports import plot_html, render

# Okabe and Ito's colours, with a shape each so that colour is not the only cue.
_MARKERS = {"#0072B2": "circle", "#D55E00": "diamond", "#009E73": "square", "#CC79A7": "x", "#B07A00": "star"}
SETTLED_WITHIN = 0.01


def report_files(result: Comparison, counts: pd.DataFrame) -> dict[str, str]:
    means = result.methods.groupby("method", sort=False)[MEASURES].mean()
    curves = _balanced_accuracy(result.convergence, "epoch")
    away = (curves - curves.iloc[-1]).abs().gt(SETTLED_WITHIN)
    page = render(
        "deskround.cli",
        "posture_report.html",
        counts=counts,
        means=means,
        ranking=list(means.balanced_accuracy.sort_values(ascending=False, kind="stable").items()),
        by_room=_balanced_accuracy(result.methods, "room"),
        by_subspaces=_balanced_accuracy(result.subspaces, "subspaces"),
        plot=_plot(curves),
        curves=curves,
        settled={method: max(curves.index[away[method]], default=0) + 1 for method in curves},
        within=SETTLED_WITHIN,
        most_alike=MOST_ALIKE,
        subspaces=DEFAULT_SUBSPACES,
    )
    return {**{f"{name}.csv": _csv(table) for name, table in vars(result).items()}, "report.html": page}


def _balanced_accuracy(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table.pivot_table("balanced_accuracy", by, "method", sort=False)


def _csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(table), *table.round(6).to_numpy().tolist()])
    return text.getvalue()


def _plot(curves: pd.DataFrame) -> str:
    traces = [
        {"name": method, "x": list(curves.index), "y": list(curves[method]), "mode": "lines+markers"}
        | {"marker": {"color": colour, "symbol": symbol, "size": 8}}
        for method, (colour, symbol) in zip(curves, _MARKERS.items(), strict=False)
    ]
    layout = {
        "height": 460,
        "xaxis": {"title": {"text": "Epoch"}, "zeroline": False},
        "yaxis": {"title": {"text": "Held-out balanced accuracy"}, "hoverformat": ".3f"},
        "legend": {"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        "margin": {"l": 55, "r": 10, "t": 60, "b": 50},
    }
    return plot_html({"data": traces, "layout": layout}, "convergence")
