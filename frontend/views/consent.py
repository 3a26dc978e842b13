from collections import defaultdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access import To, allowed, get_allowed
from classroom.accounts.models import User
from classroom.consent.models import Consent, Scope
from classroom.consent.services import give_consent, give_own_consent
from classroom.erasure.reach import Reach
from classroom.school.models import Person, SchoolClass
from frontend.forms import DateInput, act, bind, form_page, next_page, signed_in
from frontend.names import names_in_class
from frontend.views import erasures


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


class ConsentGridForm(ConsentDetailsForm):
    """Only boxes that this user changed are saved, so an old page cannot undo a withdrawal."""

    def __init__(self, *, people: list[Person], names: dict[int, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.people, self.names = people, names
        held = set(Consent.objects.in_force().filter(person__in=people).values_list("person", "scope"))
        self.boxes = {f"{scope}-{person.pk}": (person, scope) for person in people for scope in Scope}
        for name, (person, scope) in self.boxes.items():
            self.fields[name] = forms.BooleanField(
                required=False,
                initial=(person.pk, scope) in held,
                show_hidden_initial=True,
                widget=forms.CheckboxInput(
                    {"aria-label": f"{scope.label}: {names[person.pk]}", "data-column": scope.value}
                ),
            )

    def rows(self) -> list[tuple[Person, str, list[forms.BoundField]]]:
        return [
            (person, self.names[person.pk], [self[f"{scope}-{person.pk}"] for scope in Scope])
            for person in self.people
        ]

    def changes(self, *, ticked: bool) -> dict[Person, list[str]]:
        changes = defaultdict(list)
        for name in self.changed_data:
            if name in self.boxes and self.cleaned_data[name] == ticked:
                person, scope = self.boxes[name]
                changes[person].append(scope.value)
        return changes


def consent_grid(request: HttpRequest, pk: int) -> HttpResponse:
    school_class, user = get_allowed(request.user, SchoolClass, pk, To.CHANGE), signed_in(request)
    people = allowed(user, Person, To.RECORD_CONSENT).filter(enrolments__school_class=pk).distinct()
    form = bind(
        request,
        ConsentGridForm,
        people=sorted(people, key=lambda person: person.user_id is None),
        names=names_in_class(school_class),
    )

    def write() -> HttpResponse:
        reaches = [Reach(person, scopes) for person, scopes in form.changes(ticked=False).items()]
        if page := erasures.preview(request, reaches, back=request.path):
            return page
        ticked = form.changes(ticked=True)
        give_consent([form.consent(person, scope, user) for person in ticked for scope in ticked[person]])
        messages.success(request, _("Consent is saved."))
        return erasures.carry_out(request, reaches) if reaches else redirect("class", pk)

    return form_page(
        request, form, write, "school/consent.html", school_class=school_class, scopes=list(Scope)
    )


@require_POST
def own_consent(request: HttpRequest) -> HttpResponse:
    user, back = signed_in(request), next_page(request.POST.get("next", ""), "own-account")
    if not user.is_teacher:
        raise Http404
    is_about_research = "research" in request.POST
    if "withdraw" in request.POST:
        reaches = [Reach(user.person, [Scope.RESEARCH] if is_about_research else Scope.values)]
        return erasures.preview(request, reaches, back=back) or erasures.carry_out(request, reaches)
    scopes = [Scope.RESEARCH] if is_about_research else [Scope.RECORDING, Scope.IDENTIFICATION]
    return act(request, lambda: give_own_consent(user, scopes), back=back)
