import html
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

Figure = dict[str, Any]

# Paul Tol's "muted" scheme, which readers with any common colour blindness can tell apart.
STUDENT_COLOURS = [
    "#332288",
    "#88CCEE",
    "#44AA99",
    "#117733",
    "#999933",
    "#DDCC77",
    "#CC6677",
    "#882255",
    "#AA4499",
]
TEACHER_COLOURS = ["#1F3A4D", "#8A5A00", "#555555"]
BRAND = "#1F6F78"
SHADES = [[0, "#E3F1F2"], [0.5, "#4DA3AD"], [1, "#12343F"]]
INK = "#212529"
MISSED = "#B8440A"
MUTED = "#5F676E"
GRID = "#E6E9EC"
ROW_PIXELS = 22
LONGEST_LABEL = 22


def student_colour(person_id: int) -> str:
    return STUDENT_COLOURS[person_id % len(STUDENT_COLOURS)]


def teacher_colour(index: int) -> str:
    return TEACHER_COLOURS[index % len(TEACHER_COLOURS)]


def plain(text: str) -> str:
    """Plotly reads tags and entities in any text. Users' text also never goes into a template."""
    return html.escape(text, quote=False)


def layout(**specifics: Any) -> dict[str, Any]:
    return {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 4, "r": 4, "t": 4, "b": 4},
        "showlegend": False,
        "hovermode": "closest",
        "dragmode": False,
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}},
        **specifics,
    }


def labelled_points(
    x: Sequence[float], y: Sequence[float], labels: Sequence[str], colour: str | list[str]
) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": x,
        "y": y,
        "marker": {"color": colour, "size": 10, "line": {"color": "white", "width": 1}},
        "text": [plain(label[:14]) for label in labels],
        "textposition": "bottom center",
        "textfont": {"size": 11, "shadow": "auto"},
        "hoverinfo": "skip",
        "cliponaxis": False,
    }


def minutes_axis(end: float | None = None) -> dict[str, Any]:
    title = {"text": _("Minutes into the lesson")}
    return {"title": title, "range": end and [0, end], "gridcolor": GRID, "fixedrange": True}


def row_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Rows go by number, top first, so that names are never taken for dates, numbers or each other."""
    short = [label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…" for label in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) for label in short],
        "range": [len(labels) - 0.5, -0.5],
        "ticklabelstandoff": 6,
        "automargin": True,
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
    }
