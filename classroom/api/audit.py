from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers

from classroom.api.base import RowSerializer, RowViewSet
from classroom.models.audit import AuditEntry
from classroom.privacy.audit import about


class AuditEntrySerializer(RowSerializer):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "user", "action", "subject", "row", "part", "person"]


FILTERS = [
    OpenApiParameter("subject"),
    OpenApiParameter("action"),
    OpenApiParameter("person", int, description="Whatever was about this student alone."),
]


@extend_schema_view(list=extend_schema(parameters=FILTERS))
class AuditViewSet(RowViewSet):
    """Who viewed, changed or exported what, the latest first. For admins."""

    serializer_class = AuditEntrySerializer
    filters = ["user", "row"]

    def get_queryset(self) -> QuerySet[AuditEntry]:
        asked = self.request.query_params
        entries = super().get_queryset()
        if "person" in asked:
            number = serializers.IntegerField(min_value=0, max_value=10**18)
            entries = entries.filter(about(number.run_validation(asked["person"])))
        return entries.filter(**{name: asked[name] for name in ("subject", "action") if name in asked})
