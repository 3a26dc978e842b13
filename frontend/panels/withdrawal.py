"""The two steps of a no: what will be erased, and then the erasure."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from classroom.access.audit import Action, note
from classroom.inputs.sources.locking import LOCKED_DAYS
from classroom.models.erasure import reference_of
from classroom.privacy.erasure.reach import described
from classroom.privacy.erasure.services import No, refuse
from frontend.forms.pages import ask_first


def preview(request: HttpRequest, refusals: Sequence[No], *, back: str) -> HttpResponse | None:
    """None once the user has seen it and agreed, or if nothing will be erased."""
    if not (reaches := [each.reach for each in refusals if each.erases]):
        return None
    return ask_first(
        request,
        "erasures/preview.html",
        reaches=[
            (reach, reference_of(reach.person), described(reach.counts()), reach.exports.count())
            for reach in reaches
        ],
        locked_days=LOCKED_DAYS,
        back=back,
    )


def carry_out(request: HttpRequest, refusals: Sequence[No], *, back: str) -> HttpResponse:
    if not (erasures := [erasure for erasure in map(refuse, refusals) if erasure]):
        return redirect(back)
    note(request, Action.CHANGED, ("erasures", erasures[0].pk if len(erasures) == 1 else None))
    return redirect("erasure", erasures[0].pk) if len(erasures) == 1 else redirect("erasures")
