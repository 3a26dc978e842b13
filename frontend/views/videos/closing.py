"""The end of a video's name review, and the masked copy that it leaves."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed, may
from classroom.inputs.videos import review
from classroom.inputs.videos.closing import shows_someone_without_consent
from classroom.models.consent import consenting
from classroom.models.sources import FoundPerson
from classroom.models.videos import Figure, MaskedCopy, Video
from frontend.forms.pages import act, bind, confirm_deletion, form_page, signed_in


def close_review(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    lesson, found = video.source.lesson, video.source.found_people
    named = found.filter(person__among=consenting(on_video=True))
    replaces_original = shows_someone_without_consent(video)

    def write() -> HttpResponse:
        if replaces_original and "replace" not in request.POST:
            raise forms.ValidationError(_("Consent has changed since this page was opened. Read it again."))
        review.ask_to_close(video)
        return redirect("lesson", lesson.pk)

    return form_page(
        request,
        bind(request, forms.Form),
        write,
        "videos/close.html",
        video=video,
        replaces_original=replaces_original,
        confirmed=named.filter(figure__basis=Figure.Basis.CONFIRMED).count(),
        unconfirmed=named.exclude(figure__basis=Figure.Basis.CONFIRMED).count(),
        unnamed=found.unnamed().count(),
    )


@require_POST
def reopen_review(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.CHANGE)
    back = reverse("lesson", args=[video.source.lesson_id])
    return act(request, lambda: review.reopen_review(video, by=signed_in(request)), back=back)


def remove_name(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_allowed(request.user, FoundPerson, pk, To.CHANGE)
    back = reverse("review", args=[found.source_id])
    return confirm_deletion(
        request,
        lambda: review.remove_name(found),
        name=_("the path of %s") % (found.person or found.label),
        consequence=_("It is taken out of this video's results, and they are blurred in the masked copy."),
        back=back,
        then=back,
    )


def watch(request: HttpRequest, pk: int) -> HttpResponse:
    video = get_allowed(request.user, Video, pk, To.WATCH)
    lesson = video.source.lesson
    context = {
        "video": video,
        "lesson": lesson,
        "back": "lesson" if may(request.user, lesson) else "reflection",
        "is_masked": allowed(request.user, MaskedCopy).filter(video=video).exists(),
        "has_original": video.playback and may(request.user, video, To.WATCH_ORIGINAL),
    }
    return render(request, "videos/watch.html", context)
