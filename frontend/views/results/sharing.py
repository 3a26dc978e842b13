"""A teacher says who else may read a reflection."""

from typing import cast

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access.audit import Action, note
from classroom.access.rules import To, allowed, could_be_shared_with, get_allowed
from classroom.models.accounts import User
from classroom.models.lessons import Lesson, Share
from classroom.school.lessons.services import share
from frontend.forms.pages import bind, form_page


class ShareForm(forms.Form):
    user = forms.ModelChoiceField(User.objects.none(), label=gettext_lazy("Share with"))


def sharing(request: HttpRequest, pk: int) -> HttpResponse:
    lesson, form = get_allowed(request.user, Lesson, pk, To.TEACH), bind(request, ShareForm)
    shares = allowed(request.user, Share).filter(lesson=lesson).select_related("user")
    others = could_be_shared_with(lesson).exclude(pk__in=shares.values("user"))
    cast(forms.ModelChoiceField, form.fields["user"]).queryset = others

    def write() -> HttpResponse:
        share(lesson, form.cleaned_data["user"])
        return redirect("sharing", pk)

    return form_page(request, form, write, "reflection/sharing.html", lesson=lesson, shares=shares)


@require_POST
def stop_sharing(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_allowed(request.user, Share, pk, To.CHANGE)
    row.delete()
    note(request, Action.CHANGED, ("lessons", row.lesson_id))
    return redirect("sharing", row.lesson_id)
