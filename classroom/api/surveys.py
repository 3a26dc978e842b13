from typing import Any

from django.db import transaction
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.api.base import AllowedField, RowSerializer, RowViewSet
from classroom.api.corrections import figure_field
from classroom.inputs.surveys.confirming import confirm_names
from classroom.inputs.surveys.job import give_known_distance
from classroom.inputs.surveys.proposals import Proposals
from classroom.models.school import Person
from classroom.models.surveys import RoomSurvey


class SeatProposalSerializer(serializers.Serializer):
    seat = serializers.IntegerField(source="number")
    x = serializers.FloatField(source="seat.x")
    y = serializers.FloatField(source="seat.y")
    found_person = serializers.IntegerField(source="figure.pk", allow_null=True, help_text="Who sits there.")
    student = serializers.IntegerField(allow_null=True, help_text="Proposed, until it is confirmed.")
    doubted = serializers.IntegerField(allow_null=True, help_text="The other student of a likely swap.")


class ProposalsSerializer(serializers.Serializer):
    seats = SeatProposalSerializer(many=True)
    walkers = serializers.SerializerMethodField(help_text="Found people, the likeliest teacher first.")

    @extend_schema_field(serializers.ListField(child=serializers.IntegerField()))
    def get_walkers(self, proposals: Proposals) -> list[int]:
        return [each.pk for each in proposals.walkers]


class SeatedSerializer(serializers.Serializer):
    seat = serializers.IntegerField()
    student = AllowedField(Person)


class TeacherSerializer(serializers.Serializer):
    teacher = AllowedField(Person)
    found_people = figure_field(many=True)


class SeatNamesSerializer(serializers.Serializer):
    seats = SeatedSerializer(many=True)
    teachers = TeacherSerializer(many=True)
    absent = AllowedField(Person, many=True, required=False)


class KnownDistanceSerializer(serializers.Serializer):
    ends = serializers.ListField(
        child=serializers.FloatField(),
        min_length=4,
        max_length=4,
        help_text="x and y of two pixels of floor.",
    )
    metres = serializers.FloatField()


class SurveySerializer(RowSerializer):
    class Meta:
        model = RoomSurvey
        fields = ["video", "doubt", "error", "clear_time", "is_confirmed"]


class SurveyViewSet(RowViewSet):
    """The camera and the seats that were found in a video without floor points, by its source's id."""

    serializer_class = SurveySerializer

    @extend_schema(responses=ProposalsSerializer)
    @action(detail=True)
    def names(self, request: Any, pk: str) -> Response:
        """Who probably sits where, while the name review is open."""
        survey = self.get_object()
        survey.video.check_review_is_open()
        return Response(ProposalsSerializer(Proposals(survey)).data)

    @extend_schema(request=SeatNamesSerializer, responses={202: None})
    @names.mapping.post
    @transaction.atomic
    def confirm(self, request: Any, pk: str) -> Response:
        """Confirm who sits where and who is the teacher. From then on the video gives positions."""
        video, given = (
            self.get_object().video,
            SeatNamesSerializer(data=request.data, context={"request": request}),
        )
        given.is_valid(raise_exception=True)
        said = given.validated_data
        confirm_names(
            video,
            students={each["seat"]: each["student"] for each in said["seats"]},
            teachers={each["teacher"]: each["found_people"] for each in said["teachers"]},
            absent=said.get("absent", ()),
            by=self.user,
        )
        return Response({}, status=202)

    @extend_schema(request=KnownDistanceSerializer, responses={202: None})
    @action(detail=True, methods=["post"])
    def distance(self, request: Any, pk: str) -> Response:
        """Find the camera again, with one known distance."""
        video, given = self.get_object().video, KnownDistanceSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        give_known_distance(video, **given.validated_data)
        return Response({}, status=202)
