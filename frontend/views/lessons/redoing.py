"""A teacher brings a finished lesson up to date with the school, after a preview, and can undo that."""

import hashlib

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.rules import To, get_allowed
from classroom.models.lessons import Lesson, Redo
from classroom.results.redoing import services
from classroom.results.redoing.differences import differences
from frontend.forms.pages import act


def redo_page(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.TEACH)
    found, asked = differences(lesson), (request.POST or request.GET).getlist("part")
    chosen = [part for part in found if part in asked or (len(found) == 1 and not asked)]
    digest = hashlib.sha256(repr([found[part] for part in chosen]).encode()).hexdigest()[:16]

    def write() -> None:
        if request.POST.get("previewed") != digest:
            raise ValidationError(_("Something has changed since that preview. Nothing was done."))
        services.redo(lesson, chosen)
        messages.success(request, _("The lesson's results are being made again."))

    if request.method == "POST":
        return act(request, write, back=request.path)
    context = {
        "lesson": lesson,
        "differences": found.items(),
        "chosen": chosen,
        "digest": digest,
        "changes": services.preview(lesson, chosen) if chosen else [],
        "reads_files_again": services.READS_FILES_AGAIN.intersection(chosen),
        "last_redo": Redo.objects.filter(lesson=lesson).first(),
    }
    return render(request, "lessons/redo.html", context)


@require_POST
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    lesson = get_allowed(request.user, Lesson, pk, To.TEACH)

    def write() -> None:
        services.undo_redo(lesson)
        messages.success(request, _("The lesson is going back to how it was."))

    return act(request, write, back=reverse("redo-lesson", args=[pk]))
