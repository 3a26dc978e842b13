from typing import Any

from django import template
from django.core.serializers.json import DjangoJSONEncoder
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from jinja2.utils import htmlsafe_json_dumps

from analytics.measures.coverage import Coverage
from classroom.access.words import Reader, Worded
from classroom.inputs.observing.uncounted import uncounted_in
from classroom.models.consent import scope_names
from classroom.results.reflection import Status, Student

register = template.Library()

UNKNOWN = "–"


@register.filter
def json_script(value: Any, element_id: str) -> str:
    """In place of Django's, whose escaping takes longer than building a lesson's charts."""
    text = htmlsafe_json_dumps(value, cls=DjangoJSONEncoder, separators=(",", ":"))
    return format_html('<script id="{}" type="application/json">{}</script>', element_id, text)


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


@register.simple_tag(takes_context=True)
def moment(context: Any, when: Any, person: int | None = None) -> str:
    """A time, or anything with a start and an end, as a step to it in the replay where there is one."""
    start, text = (when.start, span(when)) if hasattr(when, "start") else (when, clock(when))
    if not context["replay"]:
        return text
    return format_html(
        '<a href="{}?t={}{}">{}</a>',
        context["replay"],
        int(start),
        f"&people={person}" if person else "",
        text,
    )


@register.filter
def words(row: Worded, reader: Reader) -> str:
    """`reader` is in every page's context."""
    return reader.words(row)


@register.filter
def watched(coverage: Coverage) -> str:
    return _("%(share)s watched (%(seconds)s of %(length)s)") % {
        "share": percent(coverage.share_watched),
        "seconds": duration(coverage.seconds_watched),
        "length": duration(coverage.length),
    }


def describe_visits(student: Student) -> str:
    return describe_result(student.status, len(student.visits), student.seconds)


def describe_result(status: Status, count: int, seconds: float) -> str:
    if status != Status.VISITED:
        return {Status.MISSED: _("no visit"), Status.ABSENT: _("absent"), Status.UNKNOWN: _("not seen")}[
            status
        ]
    visits = ngettext("%d visit", "%d visits", count) % count
    return f"{visits}, {duration(seconds)}" if seconds else visits


@register.filter
def percent(share: float | None) -> str:
    return UNKNOWN if share is None else f"{share:.0%}"


@register.filter
def outside(pictures: list[dict[str, float]], spell: dict[str, float]) -> dict[str, float] | None:
    """The first picture from before or after a spell."""
    return next((each for each in pictures if not spell["start"] <= each["time"] <= spell["end"]), None)


register.filter(scope_names)
register.filter("uncounted", uncounted_in)
