"""An admin's page for one person: their classes, their consent and their data."""

from typing import Any, cast

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from classroom.access.rules import To, allowed, get_allowed
from classroom.models.consent import Consent, Scope
from classroom.models.erasure import Erasure, reference_of
from classroom.models.school import Enrolment, Person, SchoolClass
from classroom.privacy.erasure.services import No
from classroom.privacy.family import export_student
from classroom.school.consent.history import history_of
from classroom.school.consent.services import give_consent
from classroom.school.services import move_student
from frontend.forms.consent import ConsentDetailsForm
from frontend.forms.pages import DateInput, bind, download, form_page, signed_in, submit
from frontend.panels import withdrawal


class ConsentForm(ConsentDetailsForm):
    scopes = forms.MultipleChoiceField(
        label=gettext_lazy("They agree to"), choices=Scope.choices, widget=forms.CheckboxSelectMultiple
    )
    signed_form = forms.FileField(
        label=gettext_lazy("Signed form"), required=False, help_text=gettext_lazy("A PDF, PNG or JPEG.")
    )
    field_order = ["scopes"]


class WithdrawalForm(forms.Form):
    scopes = forms.MultipleChoiceField(
        label=gettext_lazy("They withdraw or refuse"),
        choices=Scope.choices,
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    removes_person = forms.BooleanField(
        label=gettext_lazy("Everything, and take them off the school's roll"),
        required=False,
        help_text=gettext_lazy("Their name, ids, classes, seats and record of consent go too."),
    )
    given_on = forms.DateField(
        label=gettext_lazy("Said on"), required=False, initial=timezone.localdate, widget=DateInput
    )

    def clean(self) -> None:
        if self.cleaned_data.get("removes_person"):
            self.cleaned_data["scopes"] = Scope.values
        elif not self.cleaned_data.get("scopes"):
            raise forms.ValidationError(_("Choose what to withdraw."))


class MoveForm(forms.Form):
    to = forms.ModelChoiceField(SchoolClass.objects.all(), label=gettext_lazy("New class"))
    on = forms.DateField(label=gettext_lazy("First day there"), initial=timezone.localdate, widget=DateInput)
    stays = forms.BooleanField(label=gettext_lazy("They stay in this class as well"), required=False)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        cast(forms.ModelChoiceField, self.fields["to"]).queryset = SchoolClass.objects.running()


def person_page(request: HttpRequest, pk: int) -> HttpResponse:
    person, posted = get_allowed(request.user, Person, pk, To.CHANGE), request.POST.get("form")
    giving = bind(request, ConsentForm, when=posted == "give")
    withdrawing = bind(request, WithdrawalForm, when=posted == "withdraw", prefix="withdraw")
    if person.user_id:
        del withdrawing.fields["removes_person"]

    def give() -> HttpResponse:
        consents = [
            giving.consent(person, scope, signed_in(request)) for scope in giving.cleaned_data["scopes"]
        ]
        give_consent(consents, form=giving.cleaned_data["signed_form"])
        messages.success(request, _("Consent is saved."))
        return redirect("person", pk)

    def withdraw() -> HttpResponse:
        no, back = [No(person, by=signed_in(request), **withdrawing.cleaned_data)], request.path
        if not no[0].erases:
            messages.success(request, _("The refusal is saved. Nothing was stored that it covers."))
        return withdrawal.preview(request, no, back=back) or withdrawal.carry_out(request, no, back=back)

    context = {
        "person": person,
        "enrolments": person.enrolments.select_related("school_class"),
        "reference": reference_of(person),
        "history": history_of(person)[::-1],
        "in_force": set(Consent.objects.in_force().filter(person=person)),
        "erasures": allowed(request.user, Erasure).filter(person=person),
        "giving": giving,
        "withdrawing": withdrawing,
    }
    return (
        submit(giving, give)
        or submit(withdrawing, withdraw)
        or render(request, "school/person_page.html", context)
    )


def move(request: HttpRequest, pk: int) -> HttpResponse:
    enrolment, form = get_allowed(request.user, Enrolment, pk, To.CHANGE), bind(request, MoveForm)
    back = reverse("person", args=[enrolment.person_id])

    def write() -> HttpResponse:
        move_student(enrolment, **form.cleaned_data)
        return redirect(back)

    title = _("Move %(person)s from %(class)s") % {
        "person": enrolment.person,
        "class": enrolment.school_class,
    }
    lead = _("Their earlier lessons stay as they are, and their consent goes with them.")
    return form_page(request, form, write, title=title, lead=lead, back=back)


@require_POST
def export(request: HttpRequest, pk: int) -> HttpResponseBase:
    student = get_allowed(request.user, Person, pk, To.EXPORT)
    return download(
        request, lambda: export_student(student, by=signed_in(request)), back=reverse("person", args=[pk])
    )
