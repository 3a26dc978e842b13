"""Choosing the model that describes people: an admin for the site, a researcher for a study."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed
from classroom.models.research import Embedder
from classroom.models.school import Study
from classroom.research.embedders import retire, use_embedder
from frontend.forms.pages import act, confirm_deletion, require_admin
from frontend.panels.embedders import embedders_context


def site_embedders(request: HttpRequest) -> HttpResponse:
    require_admin(request)
    if request.method == "POST":
        return _use(request, None, reverse("embedders"))
    return render(request, "research/embedders_page.html", embedders_context(request.user, None))


@require_POST
def use_in_study(request: HttpRequest, pk: int) -> HttpResponse:
    return _use(request, get_allowed(request.user, Study, pk, To.EXPORT), reverse("research", args=[pk]))


def retire_embedder(request: HttpRequest, pk: int) -> HttpResponse:
    embedder = get_allowed(request.user, Embedder, pk, To.CHANGE)
    is_own = allowed(request.user, Study, To.EXPORT).filter(embedders=embedder).exists()
    back = reverse("research", args=[embedder.study_id]) if is_own else reverse("embedders")
    return confirm_deletion(
        request,
        lambda: retire(Embedder.objects.filter(pk=pk)),
        name=embedder.name,
        consequence=_("Its weights are deleted, and whatever uses it goes back to the default. Names stay."),
        back=back,
        then=back,
    )


def _use(request: HttpRequest, study: Study | None, back: str) -> HttpResponse:
    field = forms.ModelChoiceField(allowed(request.user, Embedder), required=False)
    return act(
        request, lambda: use_embedder(field.clean(request.POST.get("embedder")), study=study), back=back
    )
