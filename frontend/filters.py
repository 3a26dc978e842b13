from typing import Any

from django import template
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from classroom.consent.models import Scope
from classroom.results.reflection import Status, Student

register = template.Library()

UNKNOWN = "–"


@register.filter
def clock(seconds: float | None) -> str:
    """A moment in a lesson, as 12:05."""
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds < 0 else ''}{minutes}:{rest:02d}"


@register.filter
def span(event: Any) -> str:
    """The times of anything with a start and an end."""
    return clock(event.start) + (f"–{clock(event.end)}" if event.end > event.start else "")


@register.filter
def figure(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


@register.filter
def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return _("%d s") % rest
    if not rest:
        return _("%d min") % minutes
    return _("%(minutes)d min %(seconds)d s") % {"minutes": minutes, "seconds": rest}


@register.filter
def describe_visits(student: Student) -> str:
    if student.status != Status.VISITED:
        return {Status.MISSED: _("no visit"), Status.ABSENT: _("absent"), Status.UNKNOWN: _("not seen")}[
            student.status
        ]
    visits = ngettext("%d visit", "%d visits", len(student.visits)) % len(student.visits)
    return f"{visits}, {duration(student.seconds)}" if student.seconds else visits


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def outside(pictures: list[dict[str, float]], spell: dict[str, float]) -> dict[str, float] | None:
    """The first picture from before or after a spell."""
    return next((each for each in pictures if not spell["start"] <= each["time"] <= spell["end"]), None)


@register.filter
def scope_names(scopes: list[str]) -> str:
    return ", ".join(str(Scope(scope).label).lower() for scope in scopes)
