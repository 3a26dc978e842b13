from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.api.measures import schema_of
from classroom.models.lessons import Lesson
from classroom.results.participation.services import rate
from classroom.results.participation.summary import Participation
from classroom.results.participation.tables import TABLES, participation_tables
from classroom.results.reflection import build_reflection

SCHEMA = schema_of(TABLES, made_with={"type": "object", "description": "The weights and the posture models."})


class RatingSerializer(serializers.Serializer):
    student = serializers.IntegerField(min_value=1, max_value=10**18)
    level = serializers.IntegerField(
        min_value=1, max_value=5, allow_null=True, help_text="Null goes back to the computed level."
    )


class ParticipationView(APIView):
    @extend_schema(responses={200: SCHEMA})
    def get(self, request: Any, pk: int) -> Response:
        """People go by their ids in the reflection. For whoever may read that."""
        audience = Audience.of(request.user, get_allowed(request.user, Lesson, pk, To.REFLECT))
        participation = Participation(audience, build_reflection(audience))
        return Response({**participation_tables(participation), "made_with": participation.made_with})

    @extend_schema(request=RatingSerializer(many=True), responses={200: SCHEMA})
    def post(self, request: Any, pk: int) -> Response:
        """The teacher's own levels. They overrule the computed ones, and teach the weights."""
        lesson = get_allowed(request.user, Lesson, pk, To.TEACH)
        given = RatingSerializer(data=request.data, many=True)
        given.is_valid(raise_exception=True)
        rate(
            lesson, {each["student"]: each["level"] for each in given.validated_data}, by=request.user.person
        )
        return self.get(request, pk)
