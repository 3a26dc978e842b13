"""Two pages to print: where to put the phone, and a letter for parents."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from classroom.models.school import School


def filming_guide(request: HttpRequest) -> HttpResponse:
    return render(request, "start/filming.html")


def consent_letter(request: HttpRequest) -> HttpResponse:
    return render(request, "start/letter.html", {"school": School.current()})
