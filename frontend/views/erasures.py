"""Before a withdrawal, what will go. Afterwards, the receipt."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from classroom.access import allowed, get_allowed
from classroom.audit.recording import Action, note
from classroom.erasure.models import Erasure
from classroom.erasure.reach import Reach, described
from classroom.erasure.services import jobs_left, withdraw
from frontend.forms import ask_first, page_of, require_admin, signed_in


def preview(request: HttpRequest, reaches: Sequence[Reach], *, back: str) -> HttpResponse | None:
    """None once the user has seen it and agreed."""
    if not reaches:
        return None
    return ask_first(
        request,
        "erasures/preview.html",
        reaches=[(reach, described(reach.counts()), reach.exports.count()) for reach in reaches],
        back=back,
    )


def carry_out(request: HttpRequest, reaches: Sequence[Reach]) -> HttpResponse:
    erasures = [
        withdraw(each.person, each.scopes, by=signed_in(request), removes_person=each.removes_person)
        for each in reaches
    ]
    note(request, Action.CHANGED, ("erasures", erasures[0].pk if len(erasures) == 1 else None))
    return redirect("erasure", erasures[0].pk) if len(erasures) == 1 else redirect("erasures")


def erasures(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    page = page_of(request, allowed(request.user, Erasure).select_related("person"))
    return render(request, "erasures/list.html", {"page": page})


def receipt(request: HttpRequest, pk: int) -> HttpResponse:
    erasure = get_allowed(request.user, Erasure, pk)
    context = {
        "erasure": erasure,
        "counts": described(erasure.counts),
        "exports": erasure.earlier_exports.select_related("export__made_by"),
        "jobs": [] if erasure.finished_at else jobs_left(erasure),
    }
    return render(request, "erasures/receipt.html", context)
