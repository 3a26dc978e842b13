from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics.tuning.search import DEFAULT_CUT_OFF
from classroom.access.rules import To, allowed, get_allowed
from classroom.api.base import AllowedField
from classroom.api.rooms import RoomSerializer
from classroom.models.lessons import Lesson
from classroom.models.rooms import Room
from classroom.models.tuning import Tuning
from classroom.research.tuning import services


class RunSerializer(serializers.Serializer):
    lessons = AllowedField(Lesson, many=True, required=False, help_text="By default, all that can be used.")
    fold_by = serializers.ChoiceField(Tuning.FoldBy.choices, default=Tuning.FoldBy.PERIOD)


class CutOffSerializer(serializers.Serializer):
    cut_off = serializers.FloatField(min_value=0, max_value=1, default=DEFAULT_CUT_OFF)


class ChoiceSerializer(CutOffSerializer):
    choice = serializers.CharField(help_text="A key of `methods`.")


class TuningSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="That of its job, or empty before your first run.")
    error = serializers.CharField()
    notes = serializers.ListField(child=serializers.CharField())
    recommended = serializers.CharField(allow_null=True)
    methods = serializers.DictField(help_text="Each with its `detector`, and its held-out counts and ratios.")


class TuningView(APIView):
    @extend_schema(parameters=[CutOffSerializer], responses=TuningSerializer)
    def get(self, request: Any, pk: int) -> Response:
        """Your latest tuning of this room."""
        room, given = (
            get_allowed(request.user, Room, pk, To.TUNE),
            CutOffSerializer(data=request.query_params),
        )
        given.is_valid(raise_exception=True)
        answer: dict[str, Any] = {"state": "", "error": "", "notes": [], "recommended": None, "methods": {}}
        if tuning := allowed(request.user, Tuning).select_related("job").filter(room=room).first():
            answer |= {"state": tuning.job.state, "error": tuning.job.error, "notes": tuning.notes}
        if tuning and tuning.result:
            report = services.report_of(tuning, **given.validated_data)
            answer["recommended"] = report.result.recommended and report.result.recommended.name
            answer["methods"] = {
                name: {
                    "detector": each.detector and each.detector.to_json(),
                    **asdict(each.held_out),
                    **{ratio: getattr(each.held_out, ratio) for ratio in ("precision", "recall", "f1")},
                }
                for name, each in report.candidates.items()
                if report.validations
            }
        return Response(answer)

    @extend_schema(request=RunSerializer, responses=TuningSerializer)
    def post(self, request: Any, pk: int) -> Response:
        """Start a run, which replaces your last."""
        room = get_allowed(request.user, Room, pk, To.TUNE)
        given = RunSerializer(data=request.data, context={"request": request})
        given.is_valid(raise_exception=True)
        lessons = given.validated_data.get("lessons") or list(services.tunable_lessons(request.user, room))
        services.start_tuning(room, by=request.user, lessons=lessons, fold_by=given.validated_data["fold_by"])
        return self.get(request, pk)


class ApplyView(APIView):
    @extend_schema(request=ChoiceSerializer, responses=RoomSerializer)
    def post(self, request: Any, pk: int) -> Response:
        """Use one of your run's methods for the room's later lessons."""
        room = get_allowed(request.user, Room, pk, To.TUNE)
        tuning, given = (
            get_object_or_404(allowed(request.user, Tuning), room=room),
            ChoiceSerializer(data=request.data),
        )
        given.is_valid(raise_exception=True)
        services.apply_choice(tuning, **given.validated_data)
        return Response(RoomSerializer(tuning.room).data)
