from typing import Any

import numpy as np
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.models.lessons import Lesson
from classroom.models.results import Basis
from classroom.results.evidence import gather_evidence
from classroom.results.measures.tables import STATUS
from classroom.results.reflection import Status, Student, build_reflection


class SpanSerializer(serializers.Serializer):
    start = serializers.FloatField()
    end = serializers.FloatField()


class ObservationSerializer(SpanSerializer):
    students = serializers.ListField(child=serializers.IntegerField())
    event = serializers.CharField()


class StopSerializer(SpanSerializer):
    teacher = serializers.IntegerField()
    x = serializers.FloatField()
    y = serializers.FloatField()
    students = serializers.ListField(child=serializers.IntegerField())
    probabilities = serializers.DictField(child=serializers.FloatField(), help_text="From a classifier.")


class NumberedPhaseSerializer(SpanSerializer):
    id = serializers.IntegerField()
    kind = serializers.CharField()


class TeacherSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    seconds_seen = serializers.FloatField()


class StudentSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    seat_label = serializers.CharField()
    status = serializers.ChoiceField([status.value for status in Status], help_text=f"absent; {STATUS}.")
    seconds = serializers.SerializerMethodField(
        help_text="Null if absent, unknown, or logged without lengths."
    )
    visits = SpanSerializer(many=True)

    def get_seconds(self, student: Student) -> float | None:
        reflection: Any = self.root.instance
        return reflection.figures(student)[1]


class CoverageSerializer(SpanSerializer):
    seconds_watched = serializers.FloatField()
    share_watched = serializers.FloatField(help_text="Of the lesson, in which a visit would have been seen.")
    is_well_watched = serializers.BooleanField(help_text="Only then is anyone missed.")


class AgreementSerializer(serializers.Serializer):
    hits = serializers.IntegerField()
    misses = serializers.IntegerField()
    false_alarms_inside = serializers.IntegerField()
    false_alarms_outside = serializers.IntegerField()


class ReflectionSerializer(serializers.Serializer):
    basis = serializers.ChoiceField(
        [basis.value for basis in Basis], help_text="What visits are counted from."
    )
    is_updating = serializers.BooleanField()
    span = SpanSerializer(help_text="What was recorded.")
    coverage = CoverageSerializer()
    teachers = TeacherSerializer(many=True)
    students = StudentSerializer(many=True)
    students_without_consent = serializers.IntegerField()
    stops = StopSerializer(many=True)
    observations = ObservationSerializer(many=True)
    phases = NumberedPhaseSerializer(many=True)
    agreement = AgreementSerializer(allow_null=True)
    made_with = serializers.JSONField()


class TrackSerializer(serializers.Serializer):
    person = serializers.IntegerField()
    samples = serializers.JSONField(help_text="Rows of time, x, y.")


class ReflectionView(APIView):
    @extend_schema(responses=ReflectionSerializer)
    def get(self, request: Any, pk: int) -> Response:
        """Stops and visits, in seconds from the lesson's start and metres. For whoever may read it."""
        lesson = get_allowed(request.user, Lesson, pk, To.REFLECT)
        return Response(ReflectionSerializer(build_reflection(Audience.of(request.user, lesson))).data)


class TracksView(APIView):
    @extend_schema(responses=TrackSerializer(many=True))
    def get(self, request: Any, pk: int) -> Response:
        """Each named person's path. For whoever may read the reflection."""
        lesson = get_allowed(request.user, Lesson, pk, To.REFLECT)
        tracks = gather_evidence(lesson, Audience.of(request.user, lesson).students).tracks
        return Response(
            [
                {"person": person, "samples": np.column_stack([track.times, track.xy]).round(4).tolist()}
                for person, track in tracks.items()
            ]
        )
