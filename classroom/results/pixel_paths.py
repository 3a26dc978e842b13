"""Paths in pixels, for a video that is not tied to the plan."""

from collections.abc import Iterator

import numpy as np

from classroom.inputs.videos.camera import set_views
from classroom.models.sources import FoundPerson
from classroom.models.videos import Figure, Video
from classroom.results.reflection import Reflection, Status

PixelPath = tuple[int, np.ndarray, np.ndarray]  # a person's id, times, and where their feet are


def picture_paths(reflection: Reflection) -> Iterator[tuple[Video, list[PixelPath]]]:
    people = [each.id for each in reflection.students if each.status != Status.ABSENT]
    people += [each.id for each in reflection.teachers]
    untied = Video.objects.filter(source__lesson=reflection.lesson, seconds_placed=0)
    for video in untied.exclude(tracks="", is_closed=False).defer("backdrop"):
        named = FoundPerson.objects.named().filter(source=video.pk, person__in=people)
        # The backdrop shows the longest view, and fits no other.
        spans = max(set_views(video), key=lambda view: view.seconds).spans if video.views.exists() else []
        paths = []
        for figure in Figure.objects.filter(found_person__in=named).select_related("found_person"):
            boxes = figure.boxes
            shown = np.any([(boxes.times >= start) & (boxes.times < end) for start, end in spans], axis=0)
            if shown.any():
                feet = boxes.boxes[shown, :2] + boxes.boxes[shown, 2:] * [0.5, 1]
                paths.append((figure.found_person.person_id or 0, boxes.times[shown], feet))
        if paths:
            yield video, paths
