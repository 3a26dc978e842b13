from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.audit import Action, note
from classroom.access.rules import To, get_allowed
from classroom.api.base import JSONField
from classroom.api.rosters import PlanSerializer
from classroom.core.plans import by_heading
from classroom.imports.platform import wording
from classroom.imports.platform.services import import_file, items_of, remove_records
from classroom.models.lessons import Lesson
from classroom.models.school import SchoolClass


class RecordsImportSerializer(serializers.Serializer):
    file = serializers.FileField()
    day_first = serializers.BooleanField(allow_null=True, default=None)
    time_zone = serializers.CharField(default="", max_length=100, help_text="For times that give none.")
    answers = JSONField(
        default=dict, help_text="An object with one of its choices under each question's `key`."
    )
    confirm = serializers.CharField(
        default="", help_text="The `digest` of a preview with the same answers. Without it, nothing changes."
    )

    def validate_answers(self, answers: Any) -> dict[str, str]:
        if not isinstance(answers, dict):
            raise serializers.ValidationError("Give an object, with an answer under each question's key.")
        return {key: str(answer) for key, answer in answers.items()}


class ImportQuestionSerializer(serializers.Serializer):
    key = serializers.CharField()
    about = serializers.CharField(help_text="`person`, `lesson` or `activity`.")
    subject = serializers.CharField(help_text="The account or the column.")
    hint = serializers.CharField()
    choices = serializers.DictField(child=serializers.CharField())
    answer = serializers.CharField(help_text="Yours, or else what is proposed. Empty leaves it out.")


class RecordsPlanSerializer(PlanSerializer):
    platform = serializers.CharField()
    questions = ImportQuestionSerializer(many=True)
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="Counts, by reason.")
    warnings = serializers.ListField(child=serializers.CharField())


class RecordItemSerializer(serializers.Serializer):
    platform = serializers.CharField()
    activity = serializers.CharField()
    item = serializers.CharField(help_text="Empty for students of whom a log holds no such event.")
    records = serializers.IntegerField()
    students = serializers.IntegerField()
    students_taking_part = serializers.IntegerField()


class RecordFilterSerializer(serializers.Serializer):
    platform = serializers.CharField(required=False, allow_blank=True)
    activity = serializers.CharField(required=False, allow_blank=True)
    item = serializers.CharField(required=False, allow_blank=True)


class ImportRecordsView(APIView):
    """Post a platform's file for a preview, again with any `answers`, and then with `confirm`."""

    parser_classes = [MultiPartParser]

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.school_class = get_allowed(request.user, SchoolClass, kwargs["pk"], To.ADD_LESSONS)

    @extend_schema(request=RecordsImportSerializer, responses=RecordsPlanSerializer)
    def post(self, request: Any, pk: int) -> Response:
        asked = RecordsImportSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        plan, is_applied = import_file(request.user, self.school_class, **asked.validated_data)
        note(request, Action.CHANGED if is_applied else Action.VIEWED)
        body = {
            "platform": plan.file.platform,
            "changes": by_heading(plan.changes),
            "notes": by_heading(plan.notes),
            "left_out": plan.left_out,
            "warnings": [wording.needs_time(lesson, plan.timetable) for lesson in plan.untimed],
            "questions": [vars(each) | {"choices": dict(each.choices)} for each in plan.questions],
            "digest": plan.digest,
            "is_applied": is_applied,
        }
        return Response(body, status=409 if asked.validated_data["confirm"] and not is_applied else 200)


class LessonRecordsView(APIView):
    """What a lesson holds from platforms. Its teachers get all of it, and others what they imported."""

    def initial(self, request: Any, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.lesson = get_allowed(request.user, Lesson, kwargs["pk"], To.CHANGE)

    @extend_schema(responses=RecordItemSerializer(many=True))
    def get(self, request: Any, pk: int) -> Response:
        return Response(items_of(request.user, self.lesson))

    @extend_schema(parameters=[RecordFilterSerializer], responses={204: None})
    def delete(self, request: Any, pk: int) -> Response:
        """Removes the records that fit the parameters. With none, it removes all."""
        only = RecordFilterSerializer(data=request.query_params.dict())
        only.is_valid(raise_exception=True)
        # A misspelt parameter must not remove everything.
        if unknown := set(request.query_params) - set(only.fields):
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such parameter."))
        remove_records(request.user, self.lesson, **only.validated_data)
        return Response(status=204)
