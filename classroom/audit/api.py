from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view

from classroom.api.base import RowSerializer, RowViewSet
from classroom.audit.models import AuditEntry


class AuditEntrySerializer(RowSerializer):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "user", "action", "subject", "row", "part"]


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("subject"), OpenApiParameter("action")]))
class AuditViewSet(RowViewSet):
    """Who viewed, changed or exported what, the latest first. For admins."""

    serializer_class = AuditEntrySerializer
    filters = ["user", "row"]

    def get_queryset(self) -> QuerySet[AuditEntry]:
        asked = self.request.query_params
        return (
            super()
            .get_queryset()
            .filter(**{name: asked[name] for name in ("subject", "action") if name in asked})
        )
