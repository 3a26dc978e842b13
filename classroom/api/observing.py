from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from classroom.access.audience import Audience
from classroom.access.rules import To, get_allowed
from classroom.api.base import AllowedField
from classroom.inputs.observing import taps
from classroom.models.lessons import Lesson
from classroom.models.sources import Source
from classroom.results.observers import Comparison, compare_observers, suggested_offsets

MOST_AT_ONCE = 200
LATEST_TIME = 10**11


class EntrySerializer(serializers.Serializer):
    key = serializers.UUIDField()
    revision = serializers.IntegerField(min_value=1, max_value=2**53)
    start = serializers.FloatField(
        min_value=0, max_value=LATEST_TIME, help_text="Unix seconds, or the video's."
    )
    end = serializers.FloatField(min_value=0, max_value=LATEST_TIME)
    students = serializers.ListField(
        child=serializers.IntegerField(), default=list, max_length=500, help_text="Empty removes the visit."
    )
    is_observing = serializers.BooleanField(
        default=False, help_text="A stretch in which the observer watched."
    )
    warning = serializers.CharField(read_only=True, help_text="Why it, or a student in it, does not count.")


class TapsSerializer(serializers.Serializer):
    video = AllowedField(Source, allow_null=True, default=None)
    entries = serializers.ListField(child=EntrySerializer(), max_length=MOST_AT_ONCE)


class AgreementOfObserversSerializer(serializers.Serializer):
    first = serializers.IntegerField(source="first.pk")
    second = serializers.IntegerField(source="second.pk")
    both = serializers.IntegerField(source="agreement.both")
    only_first = serializers.SerializerMethodField()
    only_second = serializers.SerializerMethodField()
    seconds = serializers.FloatField(source="agreement.seconds")
    positive_agreement = serializers.FloatField(source="agreement.positive", allow_null=True)
    kappa = serializers.FloatField(source="agreement.kappa", allow_null=True)
    median_lag = serializers.FloatField(source="agreement.median_lag", allow_null=True)

    def get_only_first(self, pair: Comparison) -> int:
        return len(pair.agreement.only_first)

    def get_only_second(self, pair: Comparison) -> int:
        return len(pair.agreement.only_second)


class ObserversSerializer(serializers.Serializer):
    agreements = AgreementOfObserversSerializer(many=True)
    seconds_to_add = serializers.DictField(
        child=serializers.IntegerField(), help_text="To each log's offset."
    )


class TapsView(APIView):
    @extend_schema(request=TapsSerializer, responses=EntrySerializer(many=True))
    def post(self, request: Any, pk: int) -> Response:
        """Add to your own log of this lesson, and get all of it back. A repeated request adds nothing."""
        lesson = get_allowed(request.user, Lesson, pk, To.CHANGE)
        given = TapsSerializer(data=request.data, context={"request": request})
        given.is_valid(raise_exception=True)
        video, entries = given.validated_data["video"], given.validated_data["entries"]
        if video and not (video.is_video and video.lesson_id == pk):
            raise serializers.ValidationError({"video": "That is no video of this lesson."})
        given_entries = [taps.Entry(**entry) for entry in entries]
        cut_down = taps.record(lesson, given_entries, by=request.user, video=video) if entries else []
        stored = taps.entries_of(lesson, taps.own_log(lesson, request.user, video))
        return Response(
            EntrySerializer({each.key: each for each in (*stored, *cut_down)}.values(), many=True).data
        )


class ObserversView(APIView):
    @extend_schema(responses=ObserversSerializer)
    def get(self, request: Any, pk: int) -> Response:
        """The agreement of each two observation logs, and offsets for those whose clock seems wrong."""
        lesson = get_allowed(request.user, Lesson, pk)
        found = {
            "agreements": compare_observers(Audience.of(request.user, lesson)),
            "seconds_to_add": {source: each.seconds for source, each in suggested_offsets(lesson).items()},
        }
        return Response(ObserversSerializer(found).data)
