"""Who gave an answer on consent, when, and for how long."""

from django import forms
from django.utils import timezone
from django.utils.translation import gettext_lazy

from classroom.models.accounts import User
from classroom.models.consent import Consent
from classroom.models.school import Person
from frontend.forms.pages import DateInput


class ConsentDetailsForm(forms.Form):
    given_by = forms.CharField(
        label=gettext_lazy("Given by"),
        max_length=200,
        required=False,
        help_text=gettext_lazy("For example, “parent or guardian”."),
    )
    given_on = forms.DateField(label=gettext_lazy("Given on"), initial=timezone.localdate, widget=DateInput)
    valid_until = forms.DateField(label=gettext_lazy("Valid until"), required=False, widget=DateInput)

    def consent(self, person: Person, scope: str, by: User) -> Consent:
        details = {name: self.cleaned_data[name] for name in ConsentDetailsForm.base_fields}
        return Consent(person=person, scope=scope, recorded_by=by, **details)
