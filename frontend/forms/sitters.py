"""A name for each child in one frame, typed in full or in part."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from analytics.names import folded, name_words
from classroom.models.school import Person


class SittersForm(forms.Form):
    def __init__(self, *, students: dict[int, str], numbers: Iterable[int], **kwargs: Any) -> None:
        """`students` has the names that may be given, by person."""
        super().__init__(**kwargs)
        self.students, self.numbers = students, list(numbers)
        for number in self.numbers:
            label = _("Child %d") % (number + 1)
            attributes = {"list": "students", "aria-label": label, "placeholder": _("No name")}
            self.fields[f"seat-{number}"] = forms.CharField(
                label=label, required=False, widget=forms.TextInput(attributes)
            )

    def seats(self) -> list[tuple[Any, forms.BoundField, str]]:
        """What is known of each child, their field, and whom they may have swapped with."""
        return [({"number": number}, self[f"seat-{number}"], "") for number in self.numbers]

    def clean(self) -> dict[str, Any]:
        self._seated: dict[int, int] = {}
        for number in self.numbers:
            if typed := self.cleaned_data.get(name := f"seat-{number}"):
                if len(fitting := self._fitting(typed)) == 1:
                    self._seated[number] = fitting[0]
                elif fitting:
                    self.add_error(name, _("That fits several students. Type more of the name."))
                else:
                    self.add_error(
                        name, _("Nobody who has consented has this name. Without consent, leave it empty.")
                    )
        return self.cleaned_data

    def seated(self) -> dict[int, Person]:
        people = Person.objects.in_bulk(self._seated.values())
        return {number: people[pk] for number, pk in self._seated.items()}

    def _fitting(self, typed: str) -> list[int]:
        names = self.students.items()
        return [pk for pk, name in names if folded(name) == folded(typed)] or [
            pk for pk, name in names if set() < name_words(typed) <= name_words(name)
        ]
