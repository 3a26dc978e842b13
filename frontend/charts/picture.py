"""Paths over a picture of the room, for a video that is not tied to the plan. They claim no metres."""

from collections.abc import Mapping
from typing import Any

from django.urls import reverse

from classroom.models.videos import Video
from classroom.results.pixel_paths import PixelPath
from classroom.results.reflection import Reflection
from frontend.charts import style
from frontend.charts.paths import path_trace, usual_place

GAP_SECONDS = 3
SMALLEST_STEP_SHARE = 0.015


def picture_chart(
    video: Video, paths: list[PixelPath], reflection: Reflection, names: Mapping[int, str]
) -> style.Figure:
    teachers = {each.id: style.teacher_colour(index) for index, each in enumerate(reflection.teachers)}
    traces, step = [], SMALLEST_STEP_SHARE * video.width
    for person, times, feet in paths:
        colour = teachers.get(person) or style.student_colour(person)
        trace = path_trace(
            times, feet, person, names[person], {"color": colour, "width": 2}, GAP_SECONDS, step
        )
        x, y = usual_place(feet)
        traces += [{**trace, "opacity": 0.9}, style.labelled_points([x], [y], [names[person]], colour)]
    return {"data": traces, "layout": picture_layout(video)}


def picture_layout(video: Video) -> dict[str, Any]:
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    picture = {
        "source": reverse("api:video-backdrop", args=[video.pk]),
        **{"xref": "x", "yref": "y", "x": 0, "y": 0, "sizex": video.width, "sizey": video.height},
        **{"sizing": "stretch", "layer": "below", "opacity": 0.5},
    }
    return style.layout(
        xaxis={**axis, "range": [0, video.width]},
        yaxis={**axis, "range": [video.height, 0], "scaleanchor": "x"},
        images=[picture],
        meta={"aspect": video.height / video.width},
    )
