from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed
from classroom.consent.models import Consent, Scope
from classroom.consent.services import change_consent, give_own_consent
from classroom.school.models import Person, SchoolClass
from frontend.forms import DateInput, bind, form_page, signed_in


class ConsentGridForm(forms.Form):
    """Only boxes that this user changed are saved, so an old page cannot undo a withdrawal."""

    given_by = forms.CharField(
        label=gettext_lazy("Given by"),
        max_length=200,
        required=False,
        help_text=gettext_lazy("For example, “parent or guardian”."),
    )
    given_on = forms.DateField(label=gettext_lazy("Given on"), initial=timezone.localdate, widget=DateInput)
    valid_until = forms.DateField(label=gettext_lazy("Valid until"), required=False, widget=DateInput)

    def __init__(self, *, people: list[Person], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.people = people
        held = set(Consent.objects.in_force().filter(person__in=people).values_list("person", "scope"))
        self.boxes = {f"{scope}-{person.pk}": (person, scope) for person in people for scope in Scope}
        for name, (person, scope) in self.boxes.items():
            self.fields[name] = forms.BooleanField(
                required=False,
                initial=(person.pk, scope) in held,
                show_hidden_initial=True,
                widget=forms.CheckboxInput(
                    {"aria-label": f"{scope.label}: {person.name}", "data-column": scope.value}
                ),
            )

    def rows(self) -> list[tuple[Person, list[forms.BoundField]]]:
        return [(person, [self[f"{scope}-{person.pk}"] for scope in Scope]) for person in self.people]

    def changes(self, *, ticked: bool) -> list[tuple[int, Scope]]:
        names = [
            name for name in self.changed_data if name in self.boxes and self.cleaned_data[name] == ticked
        ]
        return [(self.boxes[name][0].pk, self.boxes[name][1]) for name in names]


def consent_grid(request: HttpRequest, pk: int) -> HttpResponse:
    school_class = get_allowed(request.user, SchoolClass, pk, To.CHANGE)
    people = allowed(request.user, Person, To.RECORD_CONSENT).filter(enrolments__school_class=pk).distinct()
    form = bind(request, ConsentGridForm, people=sorted(people, key=lambda person: person.user_id is None))

    def write() -> HttpResponse:
        details = {name: form.cleaned_data[name] for name in ("given_by", "given_on", "valid_until")}
        change_consent(
            give=[
                Consent(person_id=person, scope=scope, recorded_by=signed_in(request), **details)
                for person, scope in form.changes(ticked=True)
            ],
            withdraw=form.changes(ticked=False),
        )
        messages.success(request, _("Consent is saved."))
        return redirect("class", pk)

    return form_page(
        request, form, write, "school/consent.html", school_class=school_class, scopes=list(Scope)
    )


@require_POST
def own_consent(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not user.is_teacher:
        raise Http404
    if "withdraw" in request.POST:
        change_consent(withdraw=[(user.person.pk, scope) for scope in Scope])
    else:
        give_own_consent(user)
    back = request.POST.get("next", "")
    return redirect(
        back
        if back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
        else reverse("own-account")
    )
