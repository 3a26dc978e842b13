"""Before a withdrawal, what will go. Afterwards, the receipt."""

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from analytics.names import name_words
from classroom.access.rules import allowed, get_allowed
from classroom.inputs.sources.locking import locked_files
from classroom.models.erasure import Erasure, RemovedStudent
from classroom.privacy.erasure.reach import described
from classroom.privacy.erasure.services import counts_so_far, jobs_left
from classroom.school import removed
from frontend.forms.pages import page_of, require_admin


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
