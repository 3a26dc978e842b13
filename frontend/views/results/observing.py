"""The tablet page, and the page that compares observers."""

import time
from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_POST

from analytics.names import name_order
from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, get_allowed, may
from classroom.api.observing import EntrySerializer
from classroom.inputs.answers import change_source
from classroom.inputs.observing import taps
from classroom.models.lessons import Lesson, Placement
from classroom.models.sources import Source
from classroom.results.observers import compare_observers
from classroom.school.consent.services import teachers_without_consent
from frontend.forms.pages import act, signed_in
from frontend.replay.videos import playable_videos

WIDEST_SEAT_METRES = 1.2
NARROWEST_SEAT_METRES = 0.4


def observe(request: HttpRequest, pk: int) -> HttpResponse:
    return _tablet(request, get_allowed(request.user, Lesson, pk, To.CHANGE), None)


def observe_video(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_object_or_404(allowed(request.user, Source).filter(video__isnull=False), pk=pk)
    return _tablet(request, video.lesson, video)


def _tablet(request: HttpRequest, lesson: Lesson, video: Source | None) -> HttpResponse:
    user, audience = signed_in(request), Audience.of(request.user, lesson)
    present = allowed(user, Placement).filter(lesson=lesson, is_absent=False).select_related("student")
    students: list[dict[str, Any]] = sorted(
        (
            {
                "id": each.student_id,
                "seat": audience.label(each.seat_label),
                "name": audience.name(each.student),
                "place": each.position,
            }
            for each in present
        ),
        key=lambda student: (name_order(str(student["seat"])), name_order(str(student["name"]))),
    )
    context = {
        "lesson": lesson,
        "students": students,
        "floor": _lay_out([each for each in students if each["place"]], lesson.kept_room.y_points_up),
        "video": video,
        "address": video and playable_videos(user, lesson).get(video.pk),
        "is_today": lesson.date == timezone.localdate(),
        "refusing": teachers_without_consent(lesson, on_video=False),
        "log": {
            # The secret makes it differ between sites that share an address, such as a demo and a real one.
            "store": salted_hmac("taps", f"{user.pk}/{lesson.pk}/{video and video.pk}").hexdigest(),
            "video": video and video.pk,
            "entries": EntrySerializer(
                taps.entries_of(lesson, taps.own_log(lesson, user, video)), many=True
            ).data,
            "now": time.time(),
        },
    }
    return render(request, "observing/tablet.html", context)


def _lay_out(seated: Sequence[dict[str, Any]], y_points_up: bool) -> dict[str, float] | None:
    """Gives each a place in percent. The seats are as large as they can be without overlapping."""
    if not seated:
        return None
    places = [(x, -y if y_points_up else y) for x, y in (each["place"] for each in seated)]
    gaps = (max(abs(x - u), abs(y - v)) for at, (x, y) in enumerate(places) for u, v in places[:at])
    size = max(NARROWEST_SEAT_METRES, min([WIDEST_SEAT_METRES, *gaps]))
    (left, right), (top, bottom) = ((min(axis), max(axis) + size) for axis in zip(*places, strict=True))
    width = max(right - left, 4 * size)
    for student, (x, y) in zip(seated, places, strict=True):
        student |= {"left": 100 * (x - left) / width, "top": 100 * (y - top) / (bottom - top)}
    return {"seat": 100 * size / width, "aspect": width / (bottom - top)}


def observers(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk)
    audience = Audience.of(request.user, lesson)
    names = {
        each.student_id: audience.name(each.student) for each in lesson.placements.select_related("student")
    }
    shows_visits = may(request.user, lesson, To.ANALYSE)
    pairs = [
        {
            "logs": logs,
            "agreement": pair.agreement,
            "differences": sorted(
                (moment, names[student], log)
                for log, only in zip(
                    logs, (pair.agreement.only_first, pair.agreement.only_second), strict=True
                )
                for moment, student in only
                if shows_visits
            ),
        }
        for pair in compare_observers(audience)
        for logs in [
            [f"{audience.file_name(log)} ({log.uploaded_by.name})" for log in (pair.first, pair.second)]
        ]
    ]
    return render(request, "observing/agreement.html", {"lesson": lesson, "pairs": pairs})


@require_POST
def set_offset(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_allowed(request.user, Source, pk, To.CHANGE)

    def write() -> None:
        source.offset = forms.FloatField().clean(request.POST.get("offset"))
        change_source(source)

    return act(request, write, back=reverse("lesson", args=[source.lesson_id]))
