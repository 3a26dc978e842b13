"""A form with typed words: a lesson's title, a phase's name or an intention."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from classroom.access.words import WORDS_FIELDS, Reader, Worded, lesson_of, typed
from classroom.school.words import CONFIRMATION, keep_author, warning_about


class WordedForm(forms.BaseForm):
    """Put it first among a form's bases. `row` may be new, but must have its lesson or class."""

    def __init__(self, *, row: Worded, user: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._row, self._user, self._field = row, user, WORDS_FIELDS[type(row)]
        self._stored, self._shown = typed(row), Reader(user).words(row)
        self._is_retyped = False
        self.initial = {**self.initial, self._field: self._shown}

    def clean(self) -> dict[str, Any] | None:
        super().clean()
        text = self.cleaned_data.get(self._field, self._shown)
        self._is_retyped = text != self._shown
        if not self._is_retyped:
            self.cleaned_data[self._field] = self._stored
        elif warning := warning_about(text, lesson_of(self._row), by=self._user):
            self.fields[CONFIRMATION] = forms.BooleanField(label=_("Save it as typed"), required=False)
            order = [name for name in self.fields if name != CONFIRMATION]
            order.insert(order.index(self._field) + 1, CONFIRMATION)
            self.order_fields(order)
            if CONFIRMATION not in self.data:
                self.add_error(self._field, warning)
        return self.cleaned_data

    def keep_author(self, saved: Worded) -> None:
        if self._is_retyped:
            keep_author(saved, by=self._user)
