import datetime
from collections import defaultdict
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed
from classroom.models.accounts import User
from classroom.models.consent import Consent, Scope, scope_names
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.privacy.erasure.services import No
from classroom.school.consent.history import Standing, State, standings
from classroom.school.consent.services import give_consent, give_own_consent
from frontend.forms.consent import ConsentDetailsForm
from frontend.forms.pages import act, bind, form_page, next_page, signed_in
from frontend.names import names_in_class
from frontend.panels import withdrawal


class Cell(NamedTuple):
    standing: Standing
    field: forms.BoundField | None


class ConsentGridForm(ConsentDetailsForm):
    """A no has no field here, so that neither Tick all nor an old page can override it."""

    def __init__(self, *, people: list[Person], names: dict[int, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.people, self.names, self.standings = people, names, standings(people)
        self.cells = {f"{scope}-{person.pk}": (person, scope) for person in people for scope in Scope}
        for name, (person, scope) in self.cells.items():
            if (standing := self.standings[person.pk, scope]).is_no:
                continue
            is_yes = standing.state in (State.YES, State.WAITING)
            unanswered = [] if is_yes else [("", _("Ran out") if standing.consents else "—")]
            self.fields[name] = forms.ChoiceField(
                choices=[*unanswered, ("yes", _("Yes")), ("no", _("No"))],
                required=False,
                initial="yes" if is_yes else "",
                widget=forms.Select(
                    {"aria-label": f"{scope.label}: {names[person.pk]}", "data-column": scope.value}
                ),
            )

    def rows(self) -> list[tuple[Person, str, list[Cell]]]:
        def cell(person: Person, scope: str) -> Cell:
            name = f"{scope}-{person.pk}"
            return Cell(self.standings[person.pk, scope], self[name] if name in self.fields else None)

        return [(each, self.names[each.pk], [cell(each, scope) for scope in Scope]) for each in self.people]

    def changed_to(self, answer: str) -> dict[Person, list[str]]:
        changes = defaultdict(list)
        for name in self.changed_data:
            if name in self.cells and self.cleaned_data[name] == answer:
                person, scope = self.cells[name]
                changes[person].append(scope.value)
        return changes

    def said_no_meanwhile(self) -> list[str]:
        """The names of those for whom an old page has sent a yes."""
        sent = (name for name in self.cells if name not in self.fields and self.data.get(name) == "yes")
        return list(dict.fromkeys(self.names[self.cells[name][0].pk] for name in sent))

    def could_renew(self) -> bool:
        until = self.cleaned_data["valid_until"]
        return bool(until) and any(each.ends_before(until) for each in self.standings.values())


class RenewalForm(ConsentDetailsForm):
    def __init__(self, *, people: list[Person], names: dict[int, str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.standings, self.people = standings(people), {each.pk: each for each in people}
        self.fields["valid_until"].required = True
        self.fields["people"] = forms.TypedMultipleChoiceField(
            label=_("Who has agreed again"),
            coerce=int,
            choices=[
                (each.pk, f"{names[each.pk]}: {scope_names(scopes)}")
                for each in people
                if (scopes := self._ending(each.pk, datetime.date.max))
            ],
            widget=forms.CheckboxSelectMultiple,
            error_messages={
                "invalid_choice": _("Someone has answered since you opened this page. Check the list.")
            },
        )

    @property
    def offered(self) -> list[int]:
        return [pk for pk in self.people if self._ending(pk, datetime.date.max)]

    def consents(self, by: User) -> list[Consent]:
        return [
            self.consent(self.people[pk], scope, by)
            for pk in self.cleaned_data["people"]
            for scope in self._ending(pk, self.cleaned_data["valid_until"])
        ]

    def _ending(self, person: int, before: datetime.date) -> list[str]:
        return [scope for scope in Scope.values if self.standings[person, scope].ends_before(before)]


def consent_grid(request: HttpRequest, pk: int) -> HttpResponse:
    school_class, user = get_allowed(request.user, SchoolClass, pk, To.CHANGE), signed_in(request)
    people = _people(user, school_class.enrolments.all())
    form = bind(request, ConsentGridForm, people=people, names=names_in_class(school_class))

    def write() -> HttpResponse:
        details = {name: form.cleaned_data[name] for name in ("given_by", "given_on")}
        refusals = [No(person, scopes, user, **details) for person, scopes in form.changed_to("no").items()]
        if page := withdrawal.preview(request, refusals, back=request.path):
            return page
        agreed = form.changed_to("yes")
        give_consent([form.consent(person, scope, user) for person in agreed for scope in agreed[person]])
        if names := form.said_no_meanwhile():
            messages.warning(
                request,
                _("These have said no since you opened the page, and that stands: %s.") % ", ".join(names),
            )
        if agreed or refusals:
            messages.success(request, _("Consent is saved."))
        elif form.could_renew():
            days = {name: form.cleaned_data[name] for name in ("given_on", "valid_until")}
            return redirect(reverse("renew-consent", args=[pk], query=days))
        else:
            messages.info(request, _("No answer was changed."))
        return withdrawal.carry_out(request, refusals, back=reverse("class", args=[pk]))

    return form_page(
        request, form, write, "school/consent.html", school_class=school_class, scopes=list(Scope)
    )


def renew(request: HttpRequest, pk: int) -> HttpResponse:
    school_class, user = get_allowed(request.user, SchoolClass, pk, To.CHANGE), signed_in(request)
    people = _people(user, school_class.enrolments.not_left_by(timezone.localdate()))
    form = bind(request, RenewalForm, people=people, names=names_in_class(school_class))
    days = {name: request.GET[name] for name in ("given_on", "valid_until") if name in request.GET}
    form.initial.update(days, people=form.offered)
    back, title = reverse("consent", args=[pk]), _("Renew consent for %s") % school_class.name

    def write() -> HttpResponse:
        if not (consents := form.consents(user)):
            raise forms.ValidationError(_("Their consent already lasts that long. Give a later day."))
        give_consent(consents)
        count = len({each.person_id for each in consents})
        text = ngettext("Consent is renewed for %d person.", "Consent is renewed for %d people.", count)
        messages.success(request, text % count)
        return redirect(back)

    if not form.offered:
        messages.info(
            request, _("Nobody in this class has a yes with a last day, so nothing needs renewing.")
        )
        return redirect(back)
    lead = _("Each yes that ends earlier will last until the new day. A no stays a no.")
    return form_page(request, form, write, title=title, lead=lead, button=_("Renew"), back=back)


def _people(user: User, enrolments: QuerySet[Enrolment]) -> list[Person]:
    """Teachers first."""
    people = allowed(user, Person, To.RECORD_CONSENT).filter(pk__in=enrolments.values("person"))
    return sorted(people, key=lambda person: person.user_id is None)


@require_POST
def own_consent(request: HttpRequest) -> HttpResponse:
    user, back = signed_in(request), next_page(request.POST.get("next", ""), "own-account")
    if not user.is_teacher:
        raise Http404
    is_about_research = "research" in request.POST
    if "withdraw" in request.POST:
        no = [
            No(user.person, [Scope.RESEARCH] if is_about_research else Scope.values, user, given_by=user.name)
        ]
        return withdrawal.preview(request, no, back=back) or withdrawal.carry_out(request, no, back=back)
    scopes = [Scope.RESEARCH] if is_about_research else [Scope.RECORDING, Scope.IDENTIFICATION]
    return act(request, lambda: give_own_consent(user, scopes), back=back)
