"""A video's own pages: who is who in it, and how its camera is tied to the plan."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from classroom.access.audience import Audience, room_labeller
from classroom.access.rules import To, allowed, get_allowed
from classroom.inputs.videos.camera import set_views, typical_time, version
from classroom.inputs.videos.review import can_reopen
from classroom.models.jobs import STOPPED
from classroom.models.videos import THINGS, Figure, Video
from frontend.forms.pages import signed_in
from frontend.names import nameable_names
from frontend.panels.floor_plan import plan_data

MOST_DOUBTS_SHOWN = 24
# Where the teacher was decides every visit.
TEACHER_COST = 5


@dataclass(frozen=True)
class Card:
    figure: Figure
    title: str
    offered: int | None  # the person whom a yes would confirm
    offered_name: str
    share: float

    @property
    def rank(self) -> tuple[bool, bool, str]:
        """Those who need a name come first. Confirming a name moves no card."""
        found = self.figure.found_person
        return (
            found.is_left_out,
            bool(found.person_id),
            self.title.casefold().rjust(0 if found.person_id else 12),
        )


def review(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    lesson = video.source.lesson
    context: dict[str, Any] = {
        "video": video,
        "lesson": lesson,
        "file_name": Audience.of(request.user, lesson).file_name(video.source),
    }
    if video.is_closed or video.source.is_purge_due:
        named = (
            allowed(request.user, Figure).filter(found_person__source=pk).exclude(found_person__person=None)
        )
        named = named.select_related("found_person__person").order_by("found_person__person__name_order")
        context |= {
            "figures": named.defer("packed_boxes"),
            "can_reopen": can_reopen(video, signed_in(request)),
        }
        return render(request, "videos/closed.html", context)
    context |= {**_cards_context(request.user, video), "start": typical_time(video)}
    return render(request, "videos/review.html", context)


def review_cards(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    if video.is_closed or video.source.is_purge_due:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "videos/cards.html", _cards_context(request.user, video))


def _cards_context(user: Any, video: Video) -> dict[str, Any]:
    lesson, names = video.source.lesson, nameable_names(video.source)
    figures = allowed(user, Figure).filter(found_person__source=video.pk).select_related("found_person")
    cards = sorted(
        (_card(figure, names, video) for figure in figures.defer("packed_boxes", "embedding")),
        key=lambda card: card.rank,
    )
    teachers = set(lesson.teachers.values_list("pk", flat=True))
    doubts = sorted(
        ((card, doubt) for card in cards for doubt in card.figure.doubts),
        key=lambda pair: (
            -pair[1]["cost"] * (TEACHER_COST if pair[0].figure.found_person.person_id in teachers else 1)
        ),
    )
    people = [card for card in cards if card.figure.basis not in THINGS]
    found = {card.figure.found_person.person_id for card in cards}
    return {
        "video": video,
        "lesson": lesson,
        "cards": people,
        "things": [card for card in cards if card.figure.basis in THINGS],
        "doubts": doubts[:MOST_DOUBTS_SHOWN],
        "doubt_count": len(doubts),
        "confirmed": sum(card.figure.basis == Figure.Basis.CONFIRMED for card in people),
        "offered": sum(bool(card.offered) for card in people),
        "unnamed": sum(card.figure.basis == Figure.Basis.NOTHING for card in people),
        "not_found": [name for person, name in names.items() if person not in found],
        "names": list(names.items()),
        "last_correction": video.corrections.filter(made_by=user).defer("marks").last(),
        "stopped": (stopped := lesson.jobs.filter(source=None, state__in=STOPPED).first()),
        "why_stopped": stopped and Audience.of(user, lesson).error(stopped),
    }


def _card(figure: Figure, names: dict[int, str], video: Video) -> Card:
    found = figure.found_person
    offered = None if figure.basis == Figure.Basis.CONFIRMED else found.person_id or figure.suggested_id
    title = names.get(found.person_id or 0) or _("Person %s") % found.label.removeprefix("person-")
    share = min(figure.seconds_seen / max(video.duration, 1), 1)
    return Card(figure, title, offered if offered in names else None, names.get(offered or 0, ""), share)


def camera_page(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    lesson, views = video.source.lesson, set_views(video)
    if not views:
        lead = _("The camera never stays still in this video, so it cannot be tied to the plan.")
        return render(request, "notice.html", {"title": _("Tie the camera to the plan"), "lead": lead})
    by_number = {str(number): view for number, view in enumerate(views, 1)}
    view = by_number.get(request.GET.get("view", "")) or max(
        views, key=lambda each: (not each.setup.floor_points, each.seconds)
    )
    setup = {"time": view.setup.time, "points": view.setup.floor_points, "areas": view.setup.ignored_areas}
    context = {
        "video": video,
        "lesson": lesson,
        "views": views,
        "view": view,
        "plan": plan_data(lesson.kept_room, room_labeller(request.user, lesson.room)),
        "version": version(video),
        "setup": {**setup, "width": video.width, "height": video.height},
    }
    return render(request, "videos/camera.html", context)
