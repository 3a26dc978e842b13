from typing import Any

from django.db import transaction
from django.http import Http404, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action

from classroom.access.rules import To, get_allowed
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.models.consent import Consent, Refusal, SignedForm
from classroom.models.school import Person
from classroom.privacy.erasure.services import No, refuse
from classroom.school.consent.services import give_consent


class ConsentSerializer(RowSerializer):
    person = AllowedField(Person, To.RECORD_CONSENT)
    signed_form = serializers.FileField(write_only=True, required=False, help_text="A PDF, PNG or JPEG.")
    has_form = serializers.SerializerMethodField()

    class Meta:
        model = Consent
        fields = [
            *["id", "person", "scope", "given_by", "given_on", "valid_until", "signed_form", "has_form"],
            *["recorded_by", "recorded_at", "withdrawn_at", "is_waiting"],
        ]

    def get_has_form(self, consent: Consent) -> bool:
        return bool(consent.form_id)


class ConsentViewSet(RowViewSet, mixins.CreateModelMixin):
    """Admins record anyone's consent, and a teacher their own. A refusal or an erasure withdraws it."""

    serializer_class = ConsentSerializer
    filters = ["person"]

    def save(self, row: Consent, extras: dict[str, Any]) -> None:
        row.recorded_by = self.user
        give_consent([row], form=extras.get("signed_form"))

    @extend_schema(responses={(200, "application/octet-stream"): bytes})
    @action(detail=True)
    def form(self, request: Any, pk: str) -> HttpResponse:
        """The signed form, as a download."""
        if not (form_id := self.get_object().form_id):
            raise Http404
        form = get_allowed(request.user, SignedForm, form_id)
        headers = {"Content-Disposition": f'attachment; filename="consent-{pk}.{form.extension}"'}
        with form.file.open("rb") as stored:
            return HttpResponse(stored.read(), content_type="application/octet-stream", headers=headers)


class RefusalSerializer(RowSerializer):
    person = AllowedField(Person, To.RECORD_CONSENT)

    class Meta:
        model = Refusal
        fields = [
            "id",
            "person",
            "scope",
            "given_by",
            "given_on",
            "is_withdrawal",
            "recorded_by",
            "recorded_at",
        ]


class RefusalViewSet(RowViewSet, mixins.CreateModelMixin):
    """Each no, withdrawals included. A new one starts an erasure if anything stored falls under it."""

    serializer_class = RefusalSerializer
    filters = ["person"]

    @transaction.atomic
    def perform_create(self, serializer: Any) -> None:
        details = dict(serializer.validated_data)
        person, scope = details.pop("person"), details.pop("scope")
        refuse(No(person, [scope], self.user, **details))
        serializer.instance = person.refusals.last()
