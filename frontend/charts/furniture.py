"""What a plan shows where the room has no picture: its tables, its front, and what is out of view."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from django.utils.translation import gettext as _

from classroom.models.rooms import Room
from classroom.results.reflection import Reflection
from frontend.charts import style

OUT_OF_VIEW, TABLE = "#e6e8ea", "#f1e9dc"
# Metres around the seats of a table.
TABLE_REACH = 0.3
_AROUND = TABLE_REACH * np.exp(2j * np.pi * np.arange(12) / 12)


def furnish(layout: dict[str, Any], reflection: Reflection) -> None:
    room = reflection.lesson.kept_room
    if room.plan:
        return
    shapes = []
    if reflection.floor_in_view:
        edges = room.edges
        corners = [
            (edges[x], edges[y])
            for x, y in (("left", "top"), ("right", "top"), ("right", "bottom"), ("left", "bottom"))
        ]
        shapes = [
            _shape(corners, OUT_OF_VIEW),
            *(_shape(each, "white") for each in reflection.floor_in_view if each),
        ]
    tables = defaultdict(list)
    for student in reflection.students:
        if student.group and student.seat:
            tables[student.group].append(complex(*student.seat))
    for seats in tables.values():
        rim = np.add.outer(seats, _AROUND).ravel()
        hull = cv2.convexHull(np.column_stack([rim.real, rim.imag]).astype(np.float32))
        shapes.append(_shape(hull[:, 0].tolist(), TABLE))
    layout["shapes"] = shapes + layout["shapes"]
    layout["annotations"] = [_front(room)] if room.front else []


def _shape(outline: Sequence[Sequence[float]], colour: str) -> dict[str, Any]:
    path = "M" + "L".join(f"{x:.2f},{y:.2f}" for x, y in outline) + "Z"
    return {"type": "path", "path": path, "fillcolor": colour, "line": {"width": 0}, "layer": "below"}


def _front(room: Room) -> dict[str, Any]:
    edges, is_at_a_side = room.edges, room.front in ("left", "right")
    place = {"x": (edges["left"] + edges["right"]) / 2, "y": (edges["top"] + edges["bottom"]) / 2}
    axis = "x" if is_at_a_side else "y"
    return {
        **place,
        axis: edges[room.front],
        f"{axis}anchor": room.front,
        "text": _("Front"),
        "textangle": -90 * is_at_a_side,
        "showarrow": False,
        "font": {"color": style.MUTED},
    }
