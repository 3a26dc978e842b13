from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.rules import To, get_allowed
from classroom.models.lessons import Lesson, Redo
from classroom.results.redoing import services
from classroom.results.redoing.differences import differences
from classroom.school.lessons.facts import Part


class PartsSerializer(serializers.Serializer):
    parts = serializers.ListField(child=serializers.ChoiceField(Part.choices), default=list)


class OutcomeSerializer(serializers.Serializer):
    status = serializers.CharField()
    visits = serializers.IntegerField()
    seconds = serializers.FloatField()
    level = serializers.IntegerField(allow_null=True)


class StudentChangeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    before = OutcomeSerializer(allow_null=True)
    after = OutcomeSerializer(allow_null=True)


class RedoSerializer(serializers.Serializer):
    differences = serializers.DictField(
        child=serializers.ListField(child=serializers.CharField()), help_text="From the school, by part."
    )
    students = StudentChangeSerializer(many=True, help_text="Those whom a redo of `parts` would change.")
    can_undo = serializers.BooleanField()


class RedoView(APIView):
    @extend_schema(parameters=[PartsSerializer], responses=RedoSerializer)
    def get(self, request: Any, pk: int) -> Response:
        """How a finished lesson differs from the school now, and a preview of its redo. For its teachers."""
        lesson = get_allowed(request.user, Lesson, pk, To.TEACH)
        return _answer(lesson, _parts(request.query_params))

    @extend_schema(request=PartsSerializer, responses=RedoSerializer)
    def post(self, request: Any, pk: int) -> Response:
        """Take these parts from the school as it is now, and make the results again."""
        lesson = get_allowed(request.user, Lesson, pk, To.TEACH)
        services.redo(lesson, _parts(request.data))
        return _answer(Lesson.objects.get(pk=pk), [])

    @extend_schema(responses={204: None})
    def delete(self, request: Any, pk: int) -> Response:
        """Undo the last redo."""
        services.undo_redo(get_allowed(request.user, Lesson, pk, To.TEACH))
        return Response(status=204)


def _parts(given: Any) -> list[Part]:
    asked = PartsSerializer(data=given)
    asked.is_valid(raise_exception=True)
    return [Part(each) for each in asked.validated_data["parts"]]


def _answer(lesson: Lesson, parts: list[Part]) -> Response:
    found = differences(lesson)
    outdated = [part for part in found if part in parts]
    answer = {
        "differences": found,
        "students": services.preview(lesson, outdated) if outdated else [],
        "can_undo": Redo.objects.filter(lesson=lesson).exists(),
    }
    return Response(RedoSerializer(answer).data)
