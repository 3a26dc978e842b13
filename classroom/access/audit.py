"""Records every request that shows or changes something. It goes by the route, so a new page is covered."""

import datetime
import re
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from classroom.models.audit import AuditEntry

Action = AuditEntry.Action
View = Callable[[HttpRequest], HttpResponse]

# A page's pictures, a player's requests and an upload's chunks would otherwise bury everything else.
REPEAT = datetime.timedelta(minutes=5)
# These hold nothing about anyone.
UNRECORDED = {"", "healthz", "schema", "docs", "uploads", "sign-out"}
SAME_AS_IN_API = {"accounts": "users", "files": "sources"}


def note(request: Any, action: str | None, subject: tuple[str, int | None] | None = None) -> None:
    """For a view to say what it did, where its route and status would mislead. None is nothing."""
    getattr(request, "_request", request).audited_as = action, subject


def record_requests(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        was_signed_in = request.user.is_authenticated
        response = get_response(request)
        if request.resolver_match and request.user.is_authenticated and response.status_code < 400:
            _record(request, response, was_signed_in)
        return response

    return middleware


def _record(request: Any, response: HttpResponse, was_signed_in: bool) -> None:
    route = request.resolver_match
    is_api = route.route.startswith("api/")
    # Words of the route and not of the path, which can hold a one-time link.
    words = re.findall(r"[a-z-]+", re.sub(r"\(.*?\)|<.*?>", "", route.route).removeprefix("api/")) or [""]
    subject, parts, row = SAME_AS_IN_API.get(words[0], words[0]), words[1:], route.kwargs.get("pk")
    action, named = getattr(request, "audited_as", (_action(request, response, is_api, parts), None))
    if not (was_signed_in or is_api):
        action, named, parts = Action.SIGNED_IN, ("users", request.user.pk), []
    if named:
        subject, row = named
    elif response.status_code == 201 and row is None:
        row = getattr(response, "data", {}).get("id")
    if action is None or subject in UNRECORDED:
        return
    entry = {"user": request.user, "action": action, "subject": subject, "row": row, "part": " ".join(parts)}
    entry["person"] = _student_asked_for(request)
    recent = AuditEntry.objects.filter(at__gte=timezone.now() - REPEAT, **entry)
    if action != Action.VIEWED or not recent.exists():
        AuditEntry.objects.create(**entry)


def _student_asked_for(request: Any) -> int | None:
    """On a page of a class or a lesson, or a list, that is narrowed to one of them."""
    asked = (
        request.resolver_match.kwargs.get("student")
        or request.GET.get("student")
        or request.GET.get("person")
    )
    return int(asked) if re.fullmatch("[0-9]{1,18}", str(asked)) else None


def _action(request: HttpRequest, response: HttpResponse, is_api: bool, parts: list[str]) -> str | None:
    is_redirect = 300 <= response.status_code < 400
    if request.method in ("GET", "HEAD"):
        return None if is_redirect else Action.VIEWED
    if request.method == "DELETE" or (is_redirect and parts == ["delete"]):
        return Action.DELETED
    # A form that comes back has changed nothing, but shows what its page does.
    return Action.CHANGED if is_api or is_redirect else Action.VIEWED
