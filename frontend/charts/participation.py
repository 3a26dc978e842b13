"""Participation against time: the class as a whole, and each student in the order of their names."""

from collections.abc import Mapping

import numpy as np
from django.utils.translation import gettext as _

from analytics.participation.behaviours import Behaviour
from classroom.results.participation.summary import Participation
from frontend.charts import style
from frontend.words.participation import FEATURE_NAMES

# Colours of Okabe and Ito, and a dash each so that they also differ in print.
_LINES = {
    Behaviour.FORWARD: ("#0072B2", "solid"),
    Behaviour.HAND_RAISED: ("#009E73", "dash"),
    Behaviour.HEAD_DOWN: ("#D55E00", "solid"),
    Behaviour.LOOKING_AROUND: ("#CC79A7", "dot"),
}
_SCORES = [[0, "#B35806"], [0.5, "#E8E4DC"], [1, "#1F6F78"]]


def class_chart(participation: Participation, replay: str) -> style.Figure:
    minutes = participation.over_time
    series = [
        (str(FEATURE_NAMES[kind]), [each.shares[kind] for each in minutes], *look)
        for kind, look in _LINES.items()
    ]
    series.append((_("Active on the platform"), [each.active for each in minutes], style.INK, "dashdot"))
    lines = [
        {
            **{"type": "scatter", "mode": "lines+markers", "name": name, "cliponaxis": False},
            **{"x": [each.minute + 0.5 for each in minutes], "y": shares, "marker": {"size": 4}},
            "line": {"color": colour, "dash": dash, "width": 2},
            "hovertemplate": "%{y:.0%}",
            "customdata": [replay and f"{replay}?t={60 * each.minute}" for each in minutes],
        }
        for name, shares, colour, dash in series
        if any(share is not None for share in shares)
    ]
    phases = participation.reflection.phases
    layout = style.layout(
        height=340,
        margin={"l": 4, "r": 12, "t": 22, "b": 40},
        showlegend=True,
        legend={"orientation": "h", "y": -0.24, "yanchor": "top", "font": {"size": 11}},
        xaxis=style.minutes_axis(len(minutes)),
        yaxis={
            "range": [0, 1],
            "tickformat": ".0%",
            "automargin": True,
            "gridcolor": style.GRID,
            "fixedrange": True,
        },
        shapes=[
            {"type": "line", "x0": at, "x1": at, "y0": 0, "y1": 1, "line": {"color": "#adb5bd", "width": 1}}
            for at in sorted({edge / 60 for phase in phases for edge in (phase.start, phase.end)})
        ],
        annotations=[
            {
                **{"x": (phase.start + phase.end) / 120, "y": 1, "yanchor": "bottom", "showarrow": False},
                **{"text": style.plain(str(phase)[:14]), "font": {"size": 10, "color": style.MUTED}},
            }
            for phase in phases
            if phase.end - phase.start >= 10 * len(minutes)
        ],
    )
    return {"data": lines, "layout": layout}


def students_chart(participation: Participation, names: Mapping[int, str], replay: str) -> style.Figure:
    students, scores = participation.students, participation.scores
    minutes = range(scores.shape[1])
    heat = {
        **{"type": "heatmap", "colorscale": _SCORES, "zmin": -1.5, "zmax": 1.5, "showscale": False},
        **{"xgap": 1, "ygap": 2, "hoverongaps": False, "hovertemplate": "%{z}<extra></extra>"},
        "x": [minute + 0.5 for minute in minutes],
        "y": list(range(len(students))),
        "z": np.where(np.isnan(scores), None, scores.round(2)).tolist(),  # type: ignore[call-overload]
        "customdata": [[f"{replay}?people={each.id}&t={60 * at}" for at in minutes] for each in students],
    }
    layout = style.layout(
        height=50 + style.ROW_PIXELS * len(students),
        margin={"l": 4, "r": 12, "t": 4, "b": 40},
        xaxis={**style.minutes_axis(len(minutes)), "showgrid": False},
        yaxis=style.row_axis([names[each.id] for each in students]),
    )
    return {"data": [heat], "layout": layout}
