"""Responses that are saved as files."""

from collections.abc import Iterable
from typing import Any

from defusedcsv import csv
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from classroom.access.audit import Action, note
from classroom.models.exports import Export
from frontend.forms.pages import signed_in


def csv_download(rows: Iterable[Iterable[Any]], name: str) -> HttpResponse:
    # Excel needs the byte-order mark to read UTF-8.
    response = HttpResponse("\ufeff", content_type="text/csv; charset=utf-8")
    csv.writer(response).writerows(rows)
    return as_download(response, name)


def record_download(request: HttpRequest, people: dict[int, str]) -> None:
    """So that a later withdrawal's receipt can say who has a copy."""
    note(request, Action.EXPORTED)
    Export.objects.create(kind=Export.Kind.REFLECTION, made_by=signed_in(request), people=people)


def as_download(response: HttpResponse, name: str) -> HttpResponse:
    response["Content-Disposition"] = content_disposition_header(as_attachment=True, filename=name) or ""
    return response
