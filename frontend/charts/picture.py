"""Paths over a picture of the room, for a video that is not tied to the plan. They claim no metres."""

from collections.abc import Mapping

import numpy as np
from django.db.models import QuerySet
from django.urls import reverse

from classroom.lessons.models import Lesson
from classroom.results.reflection import Reflection, Status
from classroom.sources.models import FoundPerson
from classroom.videos.camera import set_views
from classroom.videos.models import Figure, Video
from frontend.charts import style
from frontend.charts.paths import path_trace, usual_place

GAP_SECONDS = 3
SMALLEST_STEP_SHARE = 0.015


def untied_videos(lesson: Lesson) -> QuerySet[Video]:
    untied = Video.objects.filter(source__lesson=lesson, seconds_placed=0)
    return untied.exclude(trails="", is_closed=False).defer("backdrop")


def picture_chart(video: Video, reflection: Reflection, names: Mapping[int, str]) -> style.Figure:
    colours = {
        each.id: style.student_colour(each.id) for each in reflection.students if each.status != Status.ABSENT
    }
    colours |= {teacher.id: style.teacher_colour(index) for index, teacher in enumerate(reflection.teachers)}
    named = FoundPerson.objects.named().filter(source=video.pk, person__in=colours)
    # The backdrop shows the longest view, and fits no other.
    spans = max(set_views(video), key=lambda view: view.seconds).spans if video.views.exists() else []
    traces = []
    for figure in Figure.objects.filter(found_person__in=named).select_related("found_person"):
        boxes, person = figure.boxes, figure.found_person.person_id or 0
        shown = np.any([(boxes.times >= start) & (boxes.times < end) for start, end in spans], axis=0)
        if shown.any():
            feet = boxes.boxes[shown, :2] + boxes.boxes[shown, 2:] * [0.5, 1]
            line = {"color": colours[person], "width": 2}
            step = SMALLEST_STEP_SHARE * video.width
            trace = path_trace(boxes.times[shown], feet, person, names[person], line, GAP_SECONDS, step)
            x, y = usual_place(feet)
            label = {"type": "scatter", "mode": "markers+text", "x": [x], "y": [y], "hoverinfo": "skip"}
            label |= {"text": [style.plain(names[person][:14])], "textposition": "bottom center"}
            traces += [
                {**trace, "opacity": 0.9},
                {**label, "marker": {"color": colours[person], "size": 9}, "textfont": {"shadow": "auto"}},
            ]
    axis = {"visible": False, "fixedrange": True, "constrain": "domain"}
    picture = {
        "source": reverse("api:video-backdrop", args=[video.pk]),
        **{"xref": "x", "yref": "y", "x": 0, "y": 0, "sizex": video.width, "sizey": video.height},
        **{"sizing": "stretch", "layer": "below", "opacity": 0.5},
    }
    layout = style.layout(
        xaxis={**axis, "range": [0, video.width]},
        yaxis={**axis, "range": [video.height, 0], "scaleanchor": "x"},
        images=[picture],
        meta={"aspect": video.height / video.width},
    )
    return {"data": traces, "layout": layout}
