"""The lesson against time: its phases, each teacher's stops, and each student's visits."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from analytics.measures.coverage import Coverage, tracked_spans
from classroom.models.results import Basis
from classroom.results.reflection import Reflection, Status
from frontend.charts import style
from frontend.filters import span

SHORTEST_GAP_SECONDS = 2


class Bar(NamedTuple):
    row: int
    start: float
    end: float
    colour: str
    text: str


def timeline_chart(reflection: Reflection, names: Mapping[int, str], replay: str) -> style.Figure:
    rows: list[str] = []

    def add_row(label: str) -> int:
        rows.append(label)
        return len(rows) - 1

    captions, bars = [], []
    moments: list[Any] = []
    if reflection.phases:
        row = add_row(_("Phases"))
        captions += [Bar(row, phase.start, phase.end, "#DCE3E8", str(phase)) for phase in reflection.phases]
    if events := [each for each in reflection.observations if not each.students]:
        row = add_row(_("Observer's events"))
        for each in events:
            (captions if each.end > each.start else moments).append(
                Bar(row, each.start, each.end, "#EADFC8", each.event)
            )
    if reflection.basis == Basis.POSITIONS:
        for index, teacher in enumerate(reflection.teachers):
            row, colour = add_row(names[teacher.id]), style.teacher_colour(index)
            captions += _unseen(row, _tracked(reflection, teacher.id))
            bars += [
                Bar(row, stop.start, stop.end, colour, _("Stop"))
                for stop in reflection.stops
                if stop.teacher == teacher.id
            ]
    elif reflection.basis == Basis.OBSERVATIONS and not reflection.coverage.is_well_watched:
        captions += _unseen(add_row(_("Observer")), reflection.coverage)
    for student in reflection.students:
        if student.status != Status.ABSENT and reflection.basis != Basis.NOTHING:
            row, colour = add_row(names[student.id]), style.student_colour(student.id)
            bars += [Bar(row, visit.start, visit.end, colour, names[student.id]) for visit in student.visits]
            logged = (each for each in reflection.observations if student.id in each.students)
            moments += [
                Bar(row, each.start, each.end, "", each.event or _("Logged by the observer"))
                for each in logged
            ]

    labelled = {
        **bars_trace(captions),
        "text": [style.plain(bar.text) for bar in captions],
        "width": 0.9,
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "textfont": {"size": 11, "color": style.INK},
    }
    end = max([reflection.coverage.end, 1, *(phase.end for phase in reflection.phases)])
    steps = [replay and f"{replay}?t={bar.start:.0f}" for bar in bars]
    return {
        "data": [labelled, {**bars_trace(bars), "customdata": steps}, _moments(moments)],
        "layout": style.layout(
            height=50 + style.ROW_PIXELS * len(rows),
            margin={"l": 4, "r": 12, "t": 4, "b": 40},
            barmode="overlay",
            uniformtext={"minsize": 9, "mode": "hide"},
            xaxis=style.minutes_axis(end / 60),
            yaxis={**style.row_axis(rows), "showgrid": True, "gridcolor": "#F1F3F5"},
        ),
    }


def _unseen(row: int, coverage: Coverage) -> list[Bar]:
    gaps = [(start, end) for start, end in coverage.gaps if end - start > SHORTEST_GAP_SECONDS]
    return [Bar(row, *gap, "#F1F3F5", _("not seen")) for gap in gaps]


def _tracked(reflection: Reflection, person: int) -> Coverage:
    track, whole = reflection.tracks.get(person), reflection.coverage
    spans = tracked_spans(track, reflection.lesson.kept_room.max_gap) if track else []
    return Coverage.of(whole.start, whole.end, spans)


def _hover(bars: Sequence[Bar]) -> dict[str, Any]:
    return {
        "hovertext": [f"{style.plain(bar.text)}<br>{span(bar)}" for bar in bars],
        "hoverinfo": "text",
    }


def bars_trace(bars: Sequence[Bar]) -> dict[str, Any]:
    return {
        "type": "bar",
        "orientation": "h",
        "y": [bar.row for bar in bars],
        "base": [bar.start / 60 for bar in bars],
        "x": [(bar.end - bar.start) / 60 for bar in bars],
        "width": 0.7,
        "marker": {"color": [bar.colour for bar in bars], "line": {"color": "white", "width": 1}},
        **_hover(bars),
    }


def _moments(moments: Sequence[Bar]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "y": [moment.row for moment in moments],
        "x": [moment.start / 60 for moment in moments],
        "marker": {
            "symbol": "diamond",
            "size": 6,
            "color": "white",
            "line": {"color": style.INK, "width": 1},
        },
        "cliponaxis": False,
        **_hover(moments),
    }
