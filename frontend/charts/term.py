"""A term: students against lessons, and a figure's course from lesson to lesson."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from classroom.results.reflection import Status
from classroom.results.term import Term, TermLesson
from frontend.charts import style

MOST_TICKS = 8


def grid_chart(term: Term, names: Sequence[str]) -> style.Figure:
    def marks(status: Status, symbol: str, colour: str, text: str) -> style.Figure:
        rows, columns = np.nonzero(term.statuses == status)
        size = min(11, max(3, 500 // len(term.lessons)))
        return {
            **{"type": "scatter", "mode": "markers", "x": columns.tolist(), "y": rows.tolist()},
            **{
                "marker": {"symbol": symbol, "color": colour, "size": size},
                "hovertext": text,
                "hoverinfo": "text",
            },
        }

    visited = np.where(term.statuses == Status.VISITED, term.visits, None)  # type: ignore[call-overload]
    scale = {
        "title": {"text": _("Visits")},
        "thickness": 10,
        "len": 200,
        "lenmode": "pixels",
        "outlinewidth": 0,
    }
    heat = {
        **{
            "type": "heatmap",
            "z": visited.tolist(),
            "zmin": 0,
            "colorscale": style.SHADES,
            "colorbar": scale,
        },
        **{"xgap": int(len(term.lessons) < 60), "ygap": 2, "hoverongaps": False},
        "hovertemplate": "%{z}<extra></extra>",
    }
    return {
        "data": [
            heat,
            marks(Status.MISSED, "x", style.MISSED, _("no visit")),
            marks(Status.ABSENT, "square-open", style.MUTED, _("absent")),
            marks(Status.UNKNOWN, "circle-open", style.MUTED, _("not seen")),
        ],
        "layout": style.layout(
            height=50 + style.ROW_PIXELS * max(len(names), 8),
            margin={"l": 4, "r": 4, "t": 4, "b": 40},
            xaxis=_lessons_axis(term.lessons),
            yaxis=style.row_axis(names),
        ),
    }


def trend_chart(
    lessons: Sequence[TermLesson], values: Sequence[float | None], colour: str, **y_axis: Any
) -> style.Figure:
    line = {
        **{"type": "scatter", "mode": "lines+markers", "y": values, "cliponaxis": False},
        **{
            "line": {"color": colour},
            "marker": {"size": 7 if len(lessons) < 60 else 3},
            "hoverinfo": "y+text",
        },
        "hovertext": [style.plain(each.title) for each in lessons],
    }
    return {
        "data": [line],
        "layout": style.layout(
            height=220,
            margin={"l": 4, "r": 12, "t": 10, "b": 30},
            xaxis=_lessons_axis(lessons),
            yaxis={
                "automargin": True,
                "gridcolor": style.GRID,
                "fixedrange": True,
                "rangemode": "tozero",
                **y_axis,
            },
        ),
    }


def _lessons_axis(lessons: Sequence[TermLesson]) -> dict[str, Any]:
    ticks = list(range(0, len(lessons), -(-len(lessons) // MOST_TICKS)))
    return {
        **{"tickvals": ticks, "ticktext": [date_format(lessons[at].date, "j M") for at in ticks]},
        **{"range": [-0.5, len(lessons) - 0.5], "showgrid": False, "zeroline": False},
        **{"fixedrange": True, "automargin": True},
    }
