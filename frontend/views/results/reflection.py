from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from classroom.results.pixel_paths import picture_paths
from classroom.results.reflection import build_reflection
from frontend.asking import audience_of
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
    context |= {"charts": context["charts"] | pictured, "pictured": list(pictured)}
    return render(request, "reflection/page.html", context | {"audience": audience})
