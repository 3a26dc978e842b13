"""While the video is looked through, a teacher alone pastes the class's names and says who has consented."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from analytics.names import folded
from classroom.access.rules import To, get_allowed
from classroom.core.writes import save_row
from classroom.models.consent import Scope
from classroom.models.lessons import Lesson
from classroom.school.starting import fill_class
from frontend.forms.pages import bind, form_page, require_admin, signed_in

MOST_NAMES = 200
# Each answer in the letter for parents, and what a yes to it allows.
ANSWERS = {"named": [Scope.RECORDING, Scope.IDENTIFICATION], "posture": [Scope.POSTURE]}


class ClassListForm(forms.Form):
    class_name = forms.CharField(label=gettext_lazy("The class's name"), max_length=100)
    names = forms.CharField(
        label=gettext_lazy("Their names"),
        widget=forms.Textarea({"rows": 8, "autofocus": True}),
        help_text=gettext_lazy("One on each line. Paste them from any list, with or without consent."),
    )

    def clean_names(self) -> list[str]:
        # The page's script reads the lines in the same way.
        names = [name for line in self.cleaned_data["names"].split("\n") if (name := " ".join(line.split()))]
        if len(names) > MOST_NAMES:
            raise forms.ValidationError(_("A class can have at most %d students here.") % MOST_NAMES)
        times = Counter(map(folded, names))
        if twice := [name for name in names if times[folded(name)] > 1]:
            raise forms.ValidationError(
                _("%s is here twice. If they are two, add an initial to one.") % twice[0]
            )
        return names

    def ticked(self) -> dict[str, list[str]]:
        data: Any = self.data
        return {answer: data.getlist(answer) if data else [] for answer in ANSWERS}

    def scopes(self) -> dict[str, list[Scope]]:
        """Posture is read only of someone who may be filmed and named."""
        ticked = self.ticked()
        return {
            name: [scope for answer in ANSWERS if name in ticked[answer] for scope in ANSWERS[answer]]
            if name in ticked["named"]
            else []
            for name in self.cleaned_data["names"]
        }


def class_list(request: HttpRequest, pk: int) -> HttpResponse:
    require_admin(request)
    lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
    school_class = lesson.school_class
    if school_class.enrolments.students().exists():
        return redirect("consent", school_class.pk)
    form = bind(request, ClassListForm, initial={"class_name": school_class.name})

    def write() -> HttpResponse:
        school_class.name = form.cleaned_data["class_name"]
        save_row(school_class)
        fill_class(lesson, form.scopes(), given_by=_("Parent or guardian"), by=signed_in(request))
        return redirect("next-step", pk)

    return form_page(request, form, write, "start/class_list.html", lesson=lesson, ticked=form.ticked())
