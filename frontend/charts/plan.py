"""Everyone's paths on the floor plan, with the teacher's stops and the seats."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from django.urls import reverse

from analytics.tracks import Track
from classroom.models.rooms import Room
from classroom.results.reflection import Reflection, Status, Student
from frontend.charts import style
from frontend.charts.paths import path_trace
from frontend.filters import describe_visits, span

MARGIN_METRES = 0.15
SMALLEST_STEP_METRES = 0.3

Seated = list[tuple[Student, tuple[float, float]]]


def plan_chart(reflection: Reflection, names: Mapping[int, str]) -> style.Figure:
    room, traces = reflection.lesson.kept_room, []
    for student in reflection.students:
        if student.id in reflection.tracks:
            line = {"color": style.student_colour(student.id), "width": 1.5}
            traces.append(_path(reflection.tracks[student.id], room, student.id, names, line))
    for index, teacher in enumerate(reflection.teachers):
        if teacher.id in reflection.tracks:
            colour = style.teacher_colour(index)
            traces.append(
                _path(reflection.tracks[teacher.id], room, teacher.id, names, {"color": colour, "width": 1})
            )
            traces.append(_stops(reflection, teacher.id, names, colour))
    traces.append(_seats(reflection, names))
    return {"data": traces, "layout": plan_layout(room)}


def _path(
    track: Track, room: Room, person: int, names: Mapping[int, str], line: dict[str, Any]
) -> dict[str, Any]:
    return path_trace(track.times, track.xy, person, names[person], line, room.max_gap, SMALLEST_STEP_METRES)


def _stops(reflection: Reflection, teacher: int, names: Mapping[int, str], colour: str) -> dict[str, Any]:
    stops = [stop for stop in reflection.stops if stop.teacher == teacher]
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [stop.x for stop in stops],
        "y": [stop.y for stop in stops],
        "marker": {
            "size": [min(46, 2.8 * (stop.end - stop.start) ** 0.5) for stop in stops],
            "color": colour,
            "opacity": 0.35,
            "line": {"color": "white", "width": 1},
        },
        "hovertext": [
            "<br>".join([span(stop), *(style.plain(names[pk]) for pk in stop.students)]) for stop in stops
        ],
        "hoverinfo": "text",
        "meta": {"person": teacher},
    }


def place_of(reflection: Reflection, student: Student) -> tuple[float, float] | None:
    if student.seat is None and student.id in reflection.tracks:
        x, y = np.median(reflection.tracks[student.id].xy, axis=0).tolist()
        return x, y
    return student.seat


def seated_students(reflection: Reflection) -> Seated:
    seated = [(student, place) for student in reflection.students if (place := place_of(reflection, student))]
    # An absent student's seat may have been taken by someone else.
    taken = {place for student, place in seated if student.status != Status.ABSENT}
    return [
        (student, place) for student, place in seated if student.status != Status.ABSENT or place not in taken
    ]


def seat_labels(seated: Seated, reflection: Reflection) -> dict[str, Any]:
    """A trace with a name under each seat, which lacks only its markers."""
    first_names = Counter(each.name.split()[0] for each in reflection.students)

    def short(name: str) -> str:
        first, *rest = name.split()
        return f"{first[:10]} {rest[-1][0]}" if rest and first_names[first] > 1 else first[:10]

    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [place[0] for _student, place in seated],
        "y": [place[1] for _student, place in seated],
        "text": [style.plain(short(each.name)) for each, _place in seated],
        "textposition": "bottom center",
        "textfont": {"shadow": "auto"},
        "hoverinfo": "text",
        "cliponaxis": False,
        "meta": {"initials": [style.plain(_initials(each.name)) for each, _place in seated]},
    }


def _seats(reflection: Reflection, names: Mapping[int, str]) -> dict[str, Any]:
    seated = seated_students(reflection)
    looks = {
        Status.MISSED: ("x", style.MISSED),
        Status.ABSENT: ("square-open", style.MUTED),
        Status.UNKNOWN: ("circle-open", style.MUTED),
    }
    marks = [looks.get(each.status, ("square", style.student_colour(each.id))) for each, _place in seated]
    return {
        **seat_labels(seated, reflection),
        "marker": {
            "symbol": [symbol for symbol, _colour in marks],
            "color": [colour for _symbol, colour in marks],
            "size": 14,
            "line": {"color": "white", "width": 1.5},
        },
        "hovertext": [f"{style.plain(names[each.id])}<br>{describe_visits(each)}" for each, _place in seated],
    }


def plan_layout(room: Room) -> dict[str, Any]:
    edges = room.edges
    down = -MARGIN_METRES if room.y_points_up else MARGIN_METRES
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    outline = {"x0": edges["left"], "x1": edges["right"], "y0": edges["top"], "y1": edges["bottom"]}
    picture = {
        "source": reverse("api:room-plan", args=[room.pk]),
        **{"xref": "x", "yref": "y", "x": edges["left"], "y": edges["top"]},
        **{"sizex": room.width, "sizey": room.depth, "sizing": "stretch", "layer": "below", "opacity": 0.7},
    }
    return style.layout(
        xaxis={**axis, "range": [edges["left"] - MARGIN_METRES, edges["right"] + MARGIN_METRES]},
        yaxis={**axis, "range": [edges["bottom"] + down, edges["top"] - down], "scaleanchor": "x"},
        shapes=[{"type": "rect", **outline, "line": {"color": "#adb5bd", "width": 1}, "layer": "below"}],
        images=[picture] if room.plan else [],
        meta={"aspect": room.depth / room.width},
    )


def _initials(name: str) -> str:
    words = name.split()
    return "".join(word[0] for word in words[:2]) if len(words) > 1 else name[:4]
