"""Before a withdrawal, what will go. Afterwards, the receipt."""

from collections.abc import Sequence

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from analytics.names import name_words
from classroom.access import allowed, get_allowed
from classroom.audit.recording import Action, note
from classroom.erasure import removed
from classroom.erasure.locking import LOCKED_DAYS, locked_files
from classroom.erasure.models import Erasure, RemovedStudent, reference_of
from classroom.erasure.reach import described
from classroom.erasure.services import No, counts_so_far, jobs_left, refuse
from frontend.forms import ask_first, page_of, require_admin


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


def erasures(request: HttpRequest) -> HttpResponse:
    """A name that is looked for is posted, which keeps it out of addresses and their logs."""
    require_admin(request)
    rows, sought = (
        allowed(request.user, Erasure).select_related("person"),
        request.POST.get("sought", "").strip(),
    )
    page = page_of(request, _of(sought, rows) if sought else rows)
    return render(request, "erasures/list.html", {"page": page, "sought": sought})


def _of(sought: str, rows: QuerySet[Erasure]) -> QuerySet[Erasure]:
    gone = [each.reference for each in removed.RemovedStudents(with_readmitted=True).called(sought)]
    on_roll = rows.exclude(person=None).values_list("person", "person__name")
    named = {pk for pk, name in on_roll if name_words(sought) <= name_words(name)}
    return rows.filter(Q(reference__in=[sought.upper().replace("\0", ""), *gone]) | Q(person__in=named))


def receipt(request: HttpRequest, pk: int) -> HttpResponse:
    erasure = get_allowed(request.user, Erasure, pk)
    context = {
        "erasure": erasure,
        "counts": described(counts_so_far(erasure)),
        "exports": erasure.earlier_exports.select_related("export__made_by"),
        "removed": erasure.removes_person
        and RemovedStudent.objects.filter(reference=erasure.reference).first(),
    }
    if not erasure.finished_at:
        locked = locked_files().filter(pk__in=list(erasure.files))
        context |= {
            "jobs": jobs_left(erasure),
            "locked": locked.select_related("lesson__school_class", "uploaded_by"),
        }
    return render(request, "erasures/receipt.html", context)


@require_POST
def readmit(request: HttpRequest, pk: int) -> HttpResponse:
    require_admin(request)
    removed.readmit(get_allowed(request.user, Erasure, pk).reference)
    messages.success(request, _("A roster can now bring them back. Their consent must be given anew."))
    return redirect(reverse("erasure", args=[pk]))
