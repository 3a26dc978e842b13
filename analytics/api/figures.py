"""Plotly figures of one lesson: its stops on the floor, its heat map, and its visits over time."""

import html
from typing import Any

import numpy as np
import plotly.graph_objects as go

from analytics.detectors import Detector
from analytics.lessons import Lesson
from analytics.measures.heat import heat_map
from analytics.stops import StopParameters, detect_stop_rows
from analytics.thresholds import WALKING

_BLUE, _ORANGE, _GREY = "#0072B2", "#D55E00", "#8A949C"
_FLOOR = {"xaxis": {"title": "x (m)"}, "yaxis": {"title": "y (m)", "scaleanchor": "x"}}


def figure(data: Any, layout: dict[str, Any]) -> go.Figure:
    # Plotly's toolbar would offer to upload the children's data to its makers' site.
    return go.Figure(
        data, {"template": "plotly_white", "modebar": {"remove": ["sendChartToCloud"]}, **layout}
    )


def stops_on_floor(lesson: Lesson, parameters: StopParameters) -> go.Figure:
    """A stop's area stands for its length."""
    track = lesson.teacher
    gaps = np.flatnonzero(track.dwell_seconds((-np.inf, np.inf), parameters.max_gap) == 0)
    path = np.insert(track.xy, gaps + 1, np.nan, axis=0)
    start, end, x, y = detect_stop_rows(track, parameters).T
    stops = go.Scatter(
        name="Stops",
        x=x,
        y=y,
        mode="markers",
        marker={"color": _ORANGE, "opacity": 0.6, "size": np.clip(2 * np.sqrt(end - start), 6, 50)},
        customdata=np.column_stack([end - start, (start - lesson.span[0]) / 60]),
        hovertemplate="%{customdata[0]:.0f} s, at minute %{customdata[1]:.1f}<extra></extra>",
    )
    line = {"color": _GREY, "width": 1}
    walked = go.Scatter(name="Path", x=path[:, 0], y=path[:, 1], mode="lines", line=line, hoverinfo="skip")
    return figure([walked, stops, _seats(lesson)], _FLOOR)


def heat_on_floor(lesson: Lesson, max_gap: float) -> go.Figure:
    squares = heat_map([lesson.teacher], (-np.inf, np.inf), corner=(0, 0), max_gap=max_gap)
    x, y, seconds, _first = np.reshape(squares, (-1, 4)).T
    # Plotly sizes a square by its neighbours, so each empty row and column beside one is named too.
    across, down = (
        np.unique(np.add.outer(axis, np.array([-1, 0, 1]) * WALKING.heat_cell_metres)) for axis in (x, y)
    )
    grid = np.full((len(down), len(across)), np.nan)
    grid[np.searchsorted(down, y), np.searchsorted(across, x)] = seconds
    heat = go.Heatmap(
        x=across,
        y=down,
        z=grid,
        zmin=0,
        colorscale="YlOrRd",
        colorbar={"title": "Seconds"},
        hoverongaps=False,
    )
    return figure([heat, _seats(lesson)], {**_FLOOR, "showlegend": False})


def visits_over_time(lesson: Lesson, detector: Detector) -> go.Figure:
    """Every student has a row, so that those who had no visit show too."""
    lesson = lesson.from_zero()
    made = [(stop, each) for stop, near in detector.find_visits(lesson, lesson.teacher) for each in near]
    row_of = {student: row for row, student in enumerate(lesson.students)}
    bars = go.Bar(
        base=[stop.start / 60 for stop, _student in made],
        x=[(stop.end - stop.start) / 60 for stop, _student in made],
        y=[row_of[student] for _stop, student in made],
        customdata=[stop.end - stop.start for stop, _student in made],
        hovertemplate="%{customdata:.0f} s<extra></extra>",
        orientation="h",
        width=0.7,
        marker_color=_BLUE,
    )
    rows = {"tickvals": [*row_of.values()], "ticktext": [html.escape(each, quote=False) for each in row_of]}
    layout = {
        "xaxis": {"title": "Minutes", "range": [0, lesson.span[1] / 60]},
        "yaxis": {**rows, "range": [len(row_of) - 0.5, -0.5], "zeroline": False},
        "height": 200 + 20 * len(row_of),
        "barmode": "overlay",
    }
    return figure([bars], layout)


def _seats(lesson: Lesson) -> go.Scatter:
    return go.Scatter(
        name="Seats",
        x=[x for x, _y in lesson.seats.values()],
        y=[y for _x, y in lesson.seats.values()],
        text=[html.escape(student, quote=False) for student in lesson.seats],
        mode="markers+text",
        textposition="bottom center",
        marker={"color": _BLUE, "symbol": "square-open"},
        hoverinfo="text",
    )
