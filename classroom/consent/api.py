from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access import To
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.consent.models import Consent
from classroom.consent.services import change_consent
from classroom.school.models import Person


class ConsentSerializer(RowSerializer):
    person = AllowedField(Person, To.RECORD_CONSENT)

    class Meta:
        model = Consent
        fields = ["id", "person", "scope", "given_by", "given_on", "valid_until", "withdrawn_at"]


class ConsentViewSet(RowViewSet, mixins.CreateModelMixin):
    """Admins record anyone's consent, and a teacher their own. No record means no."""

    serializer_class = ConsentSerializer
    filters = ["person"]

    def save(self, row: Consent, extras: dict[str, Any]) -> None:
        row.recorded_by = self.user
        change_consent(give=[row])

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Any, pk: str) -> Response:
        """Withdraw this person's consent to this scope."""
        consent = self.get_object()
        change_consent(withdraw=[(consent.person_id, consent.scope)])
        return Response(self.get_serializer(self.get_object()).data)
