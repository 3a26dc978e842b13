"""The replay. Its scripts ask the same address for fresh events, the heat map and a student's outline."""

import re

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from analytics.thresholds import WALKING
from classroom.models.lessons import Phase
from classroom.results.reflection import build_reflection
from frontend.asking import audience_of
from frontend.replay import data, videos
from frontend.replay.heat import heat_asked

SPEEDS = [1, 2, 4, 8, 16, 60]


def replay_page(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk)
    if student := request.GET.get("outline"):
        if not re.fullmatch("[0-9]{1,18}", student):
            raise Http404
        return JsonResponse(videos.outlines(audience, int(student)))
    reflection = build_reflection(audience)
    if request.GET.get("only") == "heat":
        whose, squares = heat_asked(reflection, request.GET)
        return JsonResponse({"people": whose, "metres": WALKING.heat_cell_metres, "squares": squares})
    events = data.events(reflection, audience)
    if request.GET.get("only") == "events":
        return JsonResponse({"events": events})
    playable = videos.videos(audience)
    context = {
        "lesson": audience.lesson,
        "audience": audience,
        "reflection": reflection,
        "is_empty": not (reflection.tracks or events or playable),
        "replay": {**data.scene(reflection), "events": events, "videos": playable},
        "speeds": SPEEDS,
        "phase_kinds": Phase.Kind.choices,
    }
    return render(request, "replay/page.html", context)
