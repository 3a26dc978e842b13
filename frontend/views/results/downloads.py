"""A reflection as one file that works offline, and the data of its charts as CSV."""

import base64
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe

from analytics.measures.heat import Square
from classroom.access.audience import Audience, Nameless
from classroom.results.lesson_tables import COLUMNS, lesson_table
from classroom.results.reflection import Reflection, build_reflection
from frontend.asking import audience_of, phase_asked
from frontend.downloading import as_download, csv_download, record_download
from frontend.names import names_in_reflection
from frontend.panels.reflection import reflection_content
from frontend.replay.heat import heat_asked

_STYLES = ["vendor/bootstrap/bootstrap.min.css", "deskround/site.css", "deskround/print.css"]


def offline_reflection(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk)
    if request.GET.get("names") != "yes":
        audience = Nameless(audience.lesson, audience.study, audience.user)
    reflection, room = build_reflection(audience), audience.lesson.kept_room
    context = reflection_content(audience, reflection, is_offline=True)
    if room.plan:
        with room.plan.open("rb") as plan:
            picture = f"data:image/png;base64,{base64.b64encode(plan.read()).decode()}"
        for chart in context["charts"].values():
            for image in chart["layout"].get("images", []):
                image["source"] = picture
    context |= {
        "is_offline": True,
        "is_nameless": isinstance(audience, Nameless),
        "styles": list(map(_static_text, _STYLES)),
        "plotly": _static_text("plotly/plotly.min.js"),
        "drawing": _static_text("deskround/charts.js"),
    }
    response = render(request, "reflection/offline.html", context)
    record_download(request, _labels(audience, reflection))
    names = "without-names" if audience.hides_names else "with-names"
    return as_download(response, f"reflection-{audience.lesson.date}-{names}.html")


def lesson_csv(request: HttpRequest, pk: int, table: str) -> HttpResponse:
    audience = audience_of(request, pk)
    if table not in COLUMNS:
        raise Http404
    reflection = build_reflection(audience)
    rows = lesson_table(
        table, audience, reflection, names_in_reflection(reflection), phase_asked(request, reflection)
    )
    response = csv_download(rows, f"{table}-{audience.lesson.date}.csv")
    record_download(request, _labels(audience, reflection))
    return response


def heat_csv(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk)
    reflection = build_reflection(audience)
    _whose, squares = heat_asked(reflection, request.GET)
    response = csv_download([Square._fields, *squares], f"heat-map-{audience.lesson.date}.csv")
    record_download(request, _labels(audience, reflection))
    return response


def _labels(audience: Audience, reflection: Reflection) -> dict[int, str]:
    return {pk: name if audience.hides_names else "" for pk, name in names_in_reflection(reflection).items()}


@cache
def _static_text(name: str) -> str:
    return mark_safe(Path(str(finders.find(name))).read_text("utf-8"))
