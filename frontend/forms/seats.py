"""A seat, typed by its label. A list of every seat in each student's row would grow with their square."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from classroom.models.rooms import Room, Seat
from classroom.models.sources import Unit


class SeatLabels:
    """A room's seats, by the labels that this reader is shown. school/seat_labels.html suggests them."""

    def __init__(self, room: Room | None, shown: Callable[[Seat], str] = lambda seat: seat.label) -> None:
        seats = list(Seat.objects.filter(room=room))
        self.shown = {seat.label: shown(seat) for seat in seats}
        self._seats = {self.shown[seat.label].casefold(): seat for seat in seats}

    def find(self, typed: str) -> Seat | None:
        return self._seats.get(typed.casefold())


class SeatField(forms.CharField):
    def __init__(self, seats: SeatLabels, *, initial: str, whose: str) -> None:
        widget = forms.TextInput({"list": "seat-labels", "aria-label": _("Seat of %s") % whose})
        super().__init__(required=False, initial=initial, label=whose, widget=widget)
        self.seats = seats

    def validate(self, value: str) -> None:
        # A seat that has since been taken out of the room stays with whoever sat there.
        if value and value != self.initial and not self.seats.find(value):
            raise forms.ValidationError(_("The room has no seat %s.") % value)


class SeatsFileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("Seats file"),
        help_text=gettext_lazy("A table with the columns student, x, y and optionally group."),
    )
    unit = forms.ChoiceField(label=gettext_lazy("Unit of x and y"), choices=Unit.choices)
    student_column = forms.CharField(label=gettext_lazy("Heading of the students"), required=False)
    x_column = forms.CharField(label=gettext_lazy("Heading of x"), required=False)
    y_column = forms.CharField(label=gettext_lazy("Heading of y"), required=False)
    group_column = forms.CharField(label=gettext_lazy("Heading of the groups"), required=False)

    def chart(self) -> dict[str, Any]:
        given = self.cleaned_data
        columns = {
            name.removesuffix("_column"): given[name]
            for name in given
            if name.endswith("_column") and given[name]
        }
        return {"file": given["file"], "name": given["file"].name, "unit": given["unit"], "columns": columns}
