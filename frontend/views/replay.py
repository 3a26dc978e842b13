"""The replay. Its scripts ask the same address for fresh events, and for a student's outline."""

import re

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from classroom.access import To, get_allowed, may
from classroom.audience import Audience
from classroom.lessons.models import Lesson, Phase
from classroom.results.reflection import build_reflection
from frontend import replay_data, replay_videos

SPEEDS = [1, 2, 4, 8, 16, 60]


def replay_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.REFLECT)
    audience = Audience.of(request.user, lesson)
    if student := request.GET.get("outline"):
        if not re.fullmatch("[0-9]{1,18}", student):
            raise Http404
        return JsonResponse(replay_videos.outlines(audience, int(student)))
    reflection = build_reflection(audience)
    events = replay_data.events(reflection, audience)
    if request.GET.get("only") == "events":
        return JsonResponse({"events": events})
    videos = replay_videos.videos(audience)
    context = {
        "lesson": lesson,
        "reflection": reflection,
        "teaches": may(request.user, lesson, To.TEACH),
        "works_on_it": may(request.user, lesson),
        "is_empty": not (reflection.tracks or events or videos),
        "replay": {**replay_data.scene(reflection), "events": events, "videos": videos},
        "speeds": SPEEDS,
        "phase_kinds": Phase.Kind.choices,
    }
    return render(request, "replay/page.html", context)
