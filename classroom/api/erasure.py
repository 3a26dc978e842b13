from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access.audit import note
from classroom.access.rules import To
from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.models.consent import Scope
from classroom.models.erasure import EarlierExport, Erasure
from classroom.models.school import Person
from classroom.privacy.erasure.reach import Reach
from classroom.privacy.erasure.services import withdraw
from classroom.school.removed import readmit


class EarlierExportSerializer(RowSerializer):
    kind = serializers.CharField(source="export.kind")
    study = serializers.CharField(source="export.study_name")
    made_by = serializers.CharField(source="export.made_by.name")
    made_at = serializers.DateTimeField(source="export.made_at")

    class Meta:
        model = EarlierExport
        fields = ["kind", "study", "made_by", "made_at", "pseudonym"]


class ErasureSerializer(RowSerializer):
    person = AllowedField(Person, To.RECORD_CONSENT)
    scopes = serializers.ListField(child=serializers.ChoiceField(Scope.choices), default=list)
    earlier_exports = EarlierExportSerializer(many=True, read_only=True)

    class Meta:
        model = Erasure
        fields = [
            *["id", "person", "scopes", "removes_person", "reference"],
            *["requested_by", "requested_at", "finished_at", "counts", "earlier_exports"],
        ]
        read_only_fields = ["requested_by", "finished_at", "counts"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {**attrs, "scopes": Scope.values} if attrs.get("removes_person") else attrs


class ErasureViewSet(RowViewSet, mixins.CreateModelMixin):
    """Withdraws consent to these scopes, and erases for good. `finished_at` makes it a receipt."""

    serializer_class = ErasureSerializer
    filters = ["person"]

    def get_queryset(self) -> QuerySet[Erasure]:
        return super().get_queryset().prefetch_related("earlier_exports__export__made_by")

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = withdraw(**serializer.validated_data, by=self.user)

    @extend_schema(responses=inline_serializer("ErasurePreview", {"counts": serializers.DictField()}))
    @action(detail=False, methods=["post"])
    def preview(self, request: Any) -> Response:
        """What that erasure would reach. It changes nothing."""
        asked = self.get_serializer(data=request.data)
        asked.is_valid(raise_exception=True)
        note(request, None)
        return Response({"counts": Reach(**asked.validated_data).counts()})

    @extend_schema(request=None)
    @action(detail=True, methods=["post"], needs=To.VIEW)
    def readmit(self, request: Any, pk: str) -> Response:
        """Let rosters and logs name the child whom this erasure took off the roll."""
        readmit(self.get_object().reference)
        return self.retrieve(request)
