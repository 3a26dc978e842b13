from collections.abc import Iterable
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.core.archive import Table
from classroom.models.lessons import Lesson
from classroom.results.measures.building import Measures
from classroom.results.measures.tables import TABLES
from classroom.results.reflection import build_reflection


def schema_of(tables: Iterable[Table], **others: Any) -> dict[str, Any]:
    def of_table(table: Table) -> dict[str, Any]:
        columns = {column: {"description": meaning} for column, meaning in table.columns.items()}
        return {
            "type": "array",
            "description": table.meaning,
            "items": {"type": "object", "properties": columns},
        }

    return {"type": "object", "properties": {table.name: of_table(table) for table in tables} | others}


class WhichPhaseSerializer(serializers.Serializer):
    phase = serializers.IntegerField(
        required=False, min_value=1, max_value=10**18, help_text="By default, the whole lesson."
    )


class MeasuresView(APIView):
    @extend_schema(parameters=[WhichPhaseSerializer], responses={200: schema_of(TABLES)})
    def get(self, request: Any, pk: int) -> Response:
        """People go by their ids in the reflection. For whoever may read that."""
        lesson, given = (
            get_allowed(request.user, Lesson, pk, To.REFLECT),
            WhichPhaseSerializer(data=request.query_params),
        )
        given.is_valid(raise_exception=True)
        phase = (
            get_object_or_404(lesson.phases, pk=given.validated_data["phase"])
            if given.validated_data
            else None
        )
        audience = Audience.of(request.user, lesson)
        return Response(Measures(audience, build_reflection(audience)).tables(phase))
