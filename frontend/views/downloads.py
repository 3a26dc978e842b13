"""A reflection as one file that works offline, and the data of its charts as CSV."""

import base64
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from defusedcsv import csv
from django.contrib.staticfiles import finders
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.safestring import mark_safe

from analytics.measures.heat import Square
from classroom.audience import Audience, Nameless
from classroom.audit.recording import Action, note
from classroom.exports.lesson_tables import COLUMNS, lesson_table
from classroom.exports.models import Export
from classroom.results.reflection import Reflection, build_reflection
from frontend.forms import signed_in
from frontend.names import names_in_reflection
from frontend.reflection_content import reflection_content
from frontend.replay.heat import heat_asked
from frontend.views.measures import phase_asked
from frontend.views.reflection import audience_of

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


def csv_download(rows: Iterable[Iterable[Any]], name: str) -> HttpResponse:
    # Excel needs the byte-order mark to read UTF-8.
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")
    csv.writer(response).writerows(rows)
    return as_download(response, name)


def record_download(request: HttpRequest, people: dict[int, str]) -> None:
    """So that a later withdrawal's receipt can say who has a copy."""
    note(request, Action.EXPORTED)
    Export.objects.create(kind=Export.Kind.REFLECTION, made_by=signed_in(request), people=people)


def _labels(audience: Audience, reflection: Reflection) -> dict[int, str]:
    return {pk: name if audience.hides_names else "" for pk, name in names_in_reflection(reflection).items()}


def as_download(response: HttpResponse, name: str) -> HttpResponse:
    response["Content-Disposition"] = content_disposition_header(as_attachment=True, filename=name) or ""
    return response


@cache
def _static_text(name: str) -> str:
    return mark_safe(Path(str(finders.find(name))).read_text("utf-8"))
