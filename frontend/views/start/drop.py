"""A dropped video's lesson, and what its teacher does next."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.audit import Action, note
from classroom.access.rules import To, allowed, get_allowed, manages_school, may
from classroom.inputs.surveys.early_names import early_names, takes_early_names
from classroom.models.accounts import User
from classroom.models.consent import Scope
from classroom.models.jobs import ACTIVE, STOPPED, Step
from classroom.models.lessons import Lesson
from classroom.models.school import SchoolClass
from classroom.models.videos import Video
from classroom.pipeline import BESIDE_RESULTS, Work
from classroom.school.consent.services import give_own_consent
from classroom.school.starting import lesson_for_video, start_class
from frontend.forms.drop import DropForm
from frontend.forms.pages import signed_in

AWAITED = [work for work in Work if work not in BESIDE_RESULTS or work == Work.SURVEY]
# The reflection opens without it, and fills in when it is done.
AWAITED.remove(Work.READ_POSTURES)


@require_POST
def start_lesson(request: HttpRequest) -> HttpResponse:
    """For the script that then uploads the file."""
    user = signed_in(request)
    form = DropForm(user=user, data=request.POST)
    if not form.is_offered:
        raise Http404
    try:
        if not form.is_valid():
            raise ValidationError(
                [f"{form[name].label}: {' '.join(map(str, each))}" for name, each in form.errors.items()]
            )
        lesson = _make_lesson(user, form.cleaned_data)
    except ValidationError as error:
        return JsonResponse({"detail": error.messages}, status=400)
    note(request, Action.CHANGED, ("lessons", lesson.pk))
    uploads = reverse("api:lesson-uploads", args=[lesson.pk])
    return JsonResponse({"uploads": uploads, "next": reverse("next-step", args=[lesson.pk])})


@transaction.atomic
def _make_lesson(user: User, given: dict[str, Any]) -> Lesson:
    if given.get("agrees"):
        give_own_consent(user, [Scope.RECORDING, Scope.IDENTIFICATION])
    User.objects.filter(pk=user.pk).update(height_cm=given["height_cm"])
    # One that is still empty is from a drop that broke off.
    empty = (
        allowed(user, SchoolClass, To.TEACH).exclude(enrolments__role="student").filter(lessons__sources=None)
    )
    school_class = (
        given["school_class"] or empty.filter(name=_("My class")).first() or start_class(_("My class"), user)
    )
    return lesson_for_video(school_class, given["date"] or timezone.localdate(), user)


def next_step(request: HttpRequest, pk: int) -> HttpResponse:
    user, lesson = signed_in(request), get_allowed(request.user, Lesson, pk, To.CHANGE)
    if manages_school(user) and not lesson.school_class.enrolments.students().exists():
        return redirect("class-names", pk)
    jobs = lesson.jobs.filter(work__in=AWAITED)
    named = lesson.sources.filter(video__survey__is_confirmed=True)
    if jobs.filter(state__in=ACTIVE).exists():
        # First, so that a frame that is found meanwhile makes the page come back.
        is_scanning = jobs.filter(work=Work.FIND_PEOPLE, step=Step.SCANNING).exists()
        for unscanned in allowed(user, Video, To.CHANGE).filter(source__lesson=lesson, tracks=""):
            if takes_early_names(unscanned) and early_names(unscanned) is None:
                return redirect("early-names", unscanned.pk)
        context = {"lesson": lesson, "awaited": " ".join(AWAITED), "has_names": named.exists()}
        return render(request, "start/waiting.html", context | {"is_scanning": is_scanning})
    videos = allowed(user, Video, To.CHANGE).filter(source__lesson=lesson, is_closed=False, seconds_placed=0)
    if video := videos.filter(survey__is_confirmed=False, source__is_purge_due=False).first():
        return redirect("names", video.pk)
    is_ready = (
        named.exists() and not jobs.filter(state__in=STOPPED).exists() and may(user, lesson, To.REFLECT)
    )
    return redirect("reflection" if is_ready else "lesson", pk)
