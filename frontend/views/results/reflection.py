from collections.abc import Iterable
from typing import Any

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from classroom.access.rules import To, allowed
from classroom.models.lessons import Lesson
from classroom.models.videos import MaskedCopy, Video
from classroom.results.pixel_paths import picture_paths
from classroom.results.reflection import build_reflection
from frontend.asking import audience_of
from frontend.charts.over_frame import over_frame
from frontend.charts.picture import picture_chart
from frontend.panels.reflection import reflection_content


def reflection_page(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk)
    reflection = build_reflection(audience)
    context: dict[str, Any] = reflection_content(audience, reflection)
    pictured = {
        f"picture-{video.pk}": picture_chart(video, paths, reflection, context["names"])
        for video, paths in picture_paths(reflection)
    }
    framed = {
        f"frame-{video.pk}": chart
        for video in (
            _with_a_picture(request.user, audience.lesson) if "seating" in context["charts"] else ()
        )
        if (chart := over_frame(context["charts"]["seating"], video))
    }
    context |= {
        "charts": context["charts"] | pictured | framed,
        "pictured": list(pictured),
        "framed": list(framed),
    }
    return render(request, "reflection/page.html", context | {"audience": audience})


def _with_a_picture(user: Any, lesson: Lesson) -> Iterable[Video]:
    if not (placed := Video.objects.filter(source__lesson=lesson, seconds_placed__gt=0).defer("backdrop")):
        return []
    original, masked = allowed(user, Video, To.WATCH_ORIGINAL), allowed(user, MaskedCopy).values("video")
    return placed.filter(Q(pk__in=original) | Q(pk__in=masked))
