from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access.rules import To
from classroom.api.base import RowViewSet
from classroom.privacy.deletion_previews import plan_deletion


class DeletionSerializer(serializers.Serializer):
    goes = serializers.ListField(child=serializers.CharField())
    stays = serializers.ListField(child=serializers.CharField())


class DeletionMixin(RowViewSet, mixins.DestroyModelMixin):
    @extend_schema(responses=DeletionSerializer)
    @action(detail=True, needs=To.CHANGE)
    def deletion(self, request: Any, pk: str) -> Response:
        """What DELETE would take and leave, or why you cannot delete it."""
        return Response(DeletionSerializer(plan_deletion(self.get_object(), by=self.user)).data)

    @transaction.atomic
    def perform_destroy(self, instance: Any) -> None:
        plan_deletion(instance, by=self.user).carry_out()
