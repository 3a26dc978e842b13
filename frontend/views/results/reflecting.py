"""A teacher's guess before they look, and their intention for next time."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access.audience import Audience
from classroom.access.rules import To, allowed, get_allowed
from classroom.models.lessons import Lesson
from classroom.models.reflecting import Intention, WrongVisit
from classroom.models.school import Person
from classroom.results.reflecting import services
from classroom.results.reflection import Status, build_reflection
from frontend.asking import audience_of
from frontend.forms.pages import act, bind, form_page, next_page
from frontend.forms.worded import WordedForm
from frontend.names import distinct_names


class StudentsForm(forms.Form):
    students = forms.TypedMultipleChoiceField(
        label=gettext_lazy("Students"), coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )

    def __init__(self, *, choices: dict[int, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["students"].choices = list(choices.items())  # type: ignore[attr-defined]

    def chosen(self) -> list[Person]:
        return list(Person.objects.filter(pk__in=self.cleaned_data["students"]))


class IntentionForm(WordedForm, StudentsForm):
    aim = forms.ChoiceField(
        label=gettext_lazy("Next time I will"), choices=Intention.Aim.choices, widget=forms.RadioSelect
    )
    text = forms.CharField(label=gettext_lazy("In my own words"), max_length=300, required=False)


def guess(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk, To.TEACH)
    lesson = audience.lesson
    initial = {"students": list(lesson.guesses.values_list("student", flat=True))}
    form = bind(request, StudentsForm, choices=_students(audience, is_absent=False), initial=initial)

    def write() -> HttpResponse:
        services.save_guess(lesson, form.chosen())
        return redirect("reflection", pk)

    return form_page(request, form, write, "reflection/guess.html", lesson=lesson, most=services.MOST_GUESSED)


def intention(request: HttpRequest, pk: int) -> HttpResponse:
    audience = audience_of(request, pk, To.TEACH)
    row = Intention.objects.filter(lesson=pk).first() or Intention(lesson=audience.lesson)
    back = reverse("reflection", args=[pk]) + "#next-time"
    if "remove" in request.POST:
        return act(request, Intention.objects.filter(lesson=pk).delete, back=back)
    initial: dict[str, Any] = {"aim": row.aim}
    suggested: dict[str, Any] = {}
    if row.pk:
        initial["students"] = list(row.students.values_list("pk", flat=True))
    else:
        missed = build_reflection(audience).having(Status.MISSED)
        suggested = {"aim": Intention.Aim.STUDENTS, "students": [each.id for each in missed]}
    form = bind(
        request,
        IntentionForm,
        choices=_students(audience),
        initial=initial,
        suggested=suggested,
        row=row,
        user=request.user,
    )

    def write() -> HttpResponse:
        row.aim, row.text = form.cleaned_data["aim"], form.cleaned_data["text"]
        if form.has_changed():
            row.was_kept = None
        services.save_intention(row, students=form.chosen())
        form.keep_author(row)
        return redirect(back)

    title = _("One thing for next time")
    return form_page(request, form, write, "reflection/intention.html", title=title, back=back, is_set=row.pk)


@require_POST
def answer_intention(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_allowed(request.user, Intention, pk, To.CHANGE)
    row.was_kept = {"yes": True, "no": False}.get(request.POST.get("was_kept", ""))
    row.save(update_fields=["was_kept"])
    return redirect(next_page(request.POST.get("next", ""), "home"))


@require_POST
def wrong_visit(request: HttpRequest, pk: int) -> HttpResponse:
    """Its button gives a student, and then a moment of their visit or else a mark to take back."""
    lesson = get_allowed(request.user, Lesson, pk, To.TEACH)
    is_undo, number = "undo" in request.POST, forms.IntegerField(max_value=10**18, min_value=0)
    student, _at, which = request.POST.get("undo" if is_undo else "visit", "").partition("@")

    def write() -> None:
        if is_undo:
            # A second click finds the mark gone, which is what it asked for.
            for mark in allowed(request.user, WrongVisit, To.CHANGE).filter(
                lesson=pk, pk=number.clean(which)
            ):
                services.unmark_wrong(mark)
        else:
            time = forms.FloatField().clean(which)
            services.mark_wrong(WrongVisit(lesson=lesson, student_id=number.clean(student), time=time))

    row = f"#visits-to-{student[:18]}" if student.isdecimal() else ""
    return act(request, write, back=f"{reverse('reflection', args=[pk])}?open=visits{row}")


def _students(audience: Audience, **only: Any) -> dict[int, str]:
    placements = audience.lesson.placements.filter(student__among=audience.students, **only)
    return distinct_names(placements.values_list("student", "student__name", "seat_label"))
