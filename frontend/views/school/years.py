"""An admin's pages for the end of a year, and for a teacher who leaves."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.access.rules import To, get_allowed
from classroom.models.rooms import Room
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.school import services, years
from frontend.forms.pages import DateInput, bind, form_page
from frontend.names import names_in_class


class EndForm(forms.ModelForm):
    class Meta:
        model = SchoolClass
        fields = ["ends_on"]
        widgets = {"ends_on": DateInput}
        help_texts = {"ends_on": gettext_lazy("Empty it to let the class go on as before.")}


class CarryForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name in the new year"), max_length=100)
    room = forms.ModelChoiceField(
        Room.objects.all(),
        label=gettext_lazy("Room"),
        required=False,
        help_text=gettext_lazy("In the same room, students keep their seats."),
    )
    starts_on = forms.DateField(label=gettext_lazy("First day"), widget=DateInput)

    def __init__(self, *, old: SchoolClass, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        members, names = list(years.last_members(old)), names_in_class(old)
        staying = years.staying_to_the_end(old)
        self.initial = {"name": old.name, "room": old.room_id}
        self.people = {each.person_id: each.person for each in members}
        for role, label in (("teacher", _("Teachers who go along")), ("student", _("Students who go along"))):
            self.fields[role] = forms.TypedMultipleChoiceField(
                label=label,
                choices={each.person_id: names[each.person_id] for each in members if each.role == role},
                initial=[each.person_id for each in staying if each.role == role],
                coerce=int,
                required=role == "student",
                widget=forms.CheckboxSelectMultiple,
            )

    def answers(self) -> dict[str, Any]:
        given = dict(self.cleaned_data)
        people = [self.people[pk] for pk in given.pop("teacher") + given.pop("student")]
        return {**given, "people": people}


class HandOnForm(forms.Form):
    to = forms.ModelChoiceField(Person.objects.able_to_teach(), label=gettext_lazy("New teacher"))
    on = forms.DateField(label=gettext_lazy("Their first day"), initial=timezone.localdate, widget=DateInput)


def end_class(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    return form_page(
        request,
        bind(request, EndForm, instance=school_class),
        lambda: redirect("class", services.save_class(school_class).pk),
        title=_("End %s") % school_class.name,
        lead=_(
            "After its last day, nobody is in the class. Nothing is deleted: teachers keep their lessons, "
            "and students stay on the roll with their consent."
        ),
        back=reverse("class", args=[pk]),
    )


def carry_class(request: HttpRequest, pk: int) -> HttpResponse:
    old = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    form = bind(request, CarryForm, old=old)

    def write() -> HttpResponse:
        new = years.carry_forward(old, **form.answers())
        messages.success(request, _("This is the new class. The old one is %s.") % old)
        return redirect("class", new.pk)

    return form_page(
        request,
        form,
        write,
        title=_("Carry %s into a new year") % old.name,
        lead=_(
            "This makes a new class of the same children, with their codes and consent. The old class ends "
            "by the day before, and keeps its lessons. The new one is in no study until you add it."
        ),
        button=_("Make the new class"),
        back=reverse("class", args=[pk]),
    )


def hand_on(request: HttpRequest, pk: int) -> HttpResponse:
    teaching, form = get_allowed(request.user, Enrolment, pk, To.CHANGE), bind(request, HandOnForm)
    back = reverse("class", args=[teaching.school_class_id])

    def write() -> HttpResponse:
        years.hand_on(teaching, **form.cleaned_data)
        return redirect(back)

    return form_page(
        request,
        form,
        write,
        title=_("Hand %(class)s on from %(person)s")
        % {"class": teaching.school_class, "person": teaching.person},
        lead=_(
            "The new teacher gets the class, and the lessons from that day on that are still empty. Other "
            "lessons stay with the teacher who taught them, and nobody else comes to read them."
        ),
        button=_("Hand the class on"),
        back=back,
    )
