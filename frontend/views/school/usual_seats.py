"""Where a class usually sits, for its teachers."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from classroom.access.rules import To, get_allowed
from classroom.models.rooms import Seat
from classroom.models.school import SchoolClass
from classroom.school import usual_seats
from frontend.forms.pages import act, bind, form_page
from frontend.forms.seats import SeatField, SeatLabels
from frontend.panels.floor_plan import plan_data


class UsualSeatsForm(forms.Form):
    def __init__(self, *, school_class: SchoolClass, user: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seats = SeatLabels(school_class.room)
        for each in usual_seats.seating_seen_by(user, school_class):
            label = each.seat.label if each.seat else ""
            name = each.name or (
                _("The student in seat %s") % label if label else _("A student with no seat")
            )
            self.fields[f"seat-{each.enrolment}"] = SeatField(self.seats, initial=label, whose=name)

    def changed_seats(self) -> dict[int, Seat | None]:
        return {
            int(name.removeprefix("seat-")): self.seats.find(self.cleaned_data[name])
            for name in self.changed_data
        }


def seats_page(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.SEAT)
    form = bind(request, UsualSeatsForm, school_class=school_class, user=request.user)

    def write() -> HttpResponse:
        usual_seats.set_usual_seats(school_class, form.changed_seats())
        messages.success(request, _("The usual seats are saved."))
        return redirect("usual-seats", pk)

    plan = school_class.room and plan_data(school_class.room)
    return form_page(request, form, write, "school/usual_seats.html", school_class=school_class, plan=plan)


@require_POST
def seat_in_order(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    return act(request, lambda: usual_seats.seat_in_order(school_class), back=reverse("class", args=[pk]))
