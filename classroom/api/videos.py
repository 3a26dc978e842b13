from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.fields.files import FieldFile
from django.http import Http404, HttpResponse, HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from classroom.access.rules import To, allowed, may
from classroom.api.base import RowSerializer, RowViewSet, picture
from classroom.api.corrections import CorrectionSerializer
from classroom.core.sending import send_file
from classroom.inputs.videos import camera, corrections, pictures, review
from classroom.models.videos import Figure, MaskedCopy, Video

AT_TIME = [OpenApiParameter("time", float, required=True, description="Seconds from the first frame.")]
JPEG = {(200, "image/jpeg"): bytes}
MP4 = {(200, "video/mp4"): bytes}


def rows_of(length: int, meaning: str, **options: Any) -> serializers.ListField:
    row = serializers.ListField(child=serializers.FloatField(), min_length=length, max_length=length)
    return serializers.ListField(child=row, help_text=meaning, **options)


class ViewSerializer(serializers.Serializer):
    spans = rows_of(2, "When the camera had this view: rows of start, end.")
    time = serializers.FloatField(source="setup.time", help_text="A frame of it.")
    floor_points = rows_of(4, "Rows of image_x, image_y, x, y.", source="setup.floor_points")
    floor_error = serializers.FloatField(source="setup.floor_error", allow_null=True, help_text="Metres.")
    ignored_areas = rows_of(4, "Rows of left, top, width, height.", source="setup.ignored_areas")
    is_from_room = serializers.BooleanField(source="setup.is_from_room")


class VideoSerializer(RowSerializer):
    views = serializers.SerializerMethodField()
    time = serializers.FloatField(
        write_only=True,
        required=False,
        help_text="The frame that was marked. By default, one of the longest view.",
    )
    floor_points = rows_of(
        4, "Four or more rows of image_x, image_y (pixels), x, y (metres).", write_only=True
    )
    ignored_areas = rows_of(4, "Rows of left, top, width, height, in pixels.", write_only=True)

    class Meta:
        model = Video
        fields = [
            *["source", "duration", "width", "height", "made_with", "seconds_placed", "is_closed", "views"],
            *["time", "floor_points", "ignored_areas"],
        ]
        read_only_fields = ["source"]

    @extend_schema_field(ViewSerializer(many=True))
    def get_views(self, video: Video) -> Any:
        return ViewSerializer(camera.set_views(video), many=True).data


class BoxSerializer(serializers.Serializer):
    found_person = serializers.IntegerField()
    time = serializers.FloatField()
    box = serializers.ListField(child=serializers.FloatField(), help_text="Left, top, width, height.")


class VideoViewSet(RowViewSet, mixins.UpdateModelMixin):
    """Videos, by their source's id, for the lesson's teachers and the uploader. Others get `masked`."""

    serializer_class = VideoSerializer

    def get_queryset(self) -> QuerySet[Video]:
        return super().get_queryset().defer("backdrop")

    def version_of(self, row: Any, data: Any = None) -> str:
        return camera.version(row)

    def partial_update(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        super().partial_update(request, *args, **kwargs)
        return self.retrieve(request)

    def perform_update(self, serializer: Any) -> None:
        camera.set_camera(serializer.instance, **serializer.validated_data)

    @extend_schema(parameters=AT_TIME, responses=JPEG)
    @action(detail=True)
    def frame(self, request: Any, pk: str) -> HttpResponse:
        """One frame, perhaps scaled down. Points and boxes count the pixels of the full size."""
        time = self._time(video := self.get_object())
        file = video.source.file if may(request.user, video, To.WATCH_ORIGINAL) else self._masked(video)
        return picture(pictures.frame(file, time), "image/jpeg")

    @extend_schema(parameters=AT_TIME, responses=BoxSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def boxes(self, request: Any, pk: str) -> Response:
        """Who is where in the nearest frame that was looked at, if one within a second shows anybody."""
        time = self._time(video := self.get_object())
        figures = allowed(request.user, Figure).filter(found_person__source=video.pk).only("packed_boxes")
        marks = {figure.pk: (boxes := figure.boxes).mark(boxes.nearest(time), "") for figure in figures}
        nearest = min(
            (mark.time for mark in marks.values()), key=lambda each: abs(each - time), default=np.inf
        )
        return Response(
            [
                {"found_person": pk, "time": mark.time, "box": mark.box}
                for pk, mark in marks.items()
                if mark.time == nearest and abs(nearest - time) <= 1
            ]
        )

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path="crops/(?P<number>[0-9]{1,9})", needs=To.WATCH_ORIGINAL)
    def crop(self, request: Any, pk: str, number: str) -> HttpResponse:
        """One of the pictures of a found person."""
        return picture(pictures.stored_crop(self.get_object(), int(number)), "image/jpeg")

    @extend_schema(responses=JPEG)
    @action(detail=True, needs=To.WATCH)
    def backdrop(self, request: Any, pk: str) -> HttpResponse:
        """The room with the people blurred, or else a frame of the masked copy."""
        video = self.get_object()
        if may(request.user, video, To.WATCH_ORIGINAL) and video.backdrop:
            return picture(video.backdrop, "image/jpeg")
        return picture(pictures.frame(self._masked(video), camera.typical_time(video)), "image/jpeg")

    @extend_schema(responses=MP4)
    @action(detail=True, needs=To.WATCH_ORIGINAL)
    def playback(self, request: Any, pk: str) -> HttpResponseBase:
        """An H.264 copy of the original, with no tags. It answers range requests."""
        return send_file(self.get_object().playback, "video/mp4")

    @extend_schema(responses=MP4)
    @action(detail=True, needs=To.WATCH)
    def masked(self, request: Any, pk: str) -> HttpResponseBase:
        """Once the review is closed: silent, and blurred except for confirmed people who consent."""
        return send_file(self._masked(self.get_object()), "video/mp4")

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"])
    @transaction.atomic
    def close(self, request: Any, pk: str) -> Response:
        """End the name review. If anyone in the video lacks recording consent, the original is deleted."""
        review.ask_to_close(self.get_object())
        return Response({}, status=202)

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"])
    @transaction.atomic
    def reopen(self, request: Any, pk: str) -> Response:
        """Scan a closed video again, if its original is still kept."""
        review.reopen_review(self.get_object(), by=self.user)
        return Response({}, status=202)

    @extend_schema(request=CorrectionSerializer, responses={202: None})
    @action(detail=True, methods=["post"], url_path="corrections")
    @transaction.atomic
    def correct(self, request: Any, pk: str) -> Response:
        """Say something about who is who. It shows once the lesson's jobs are done."""
        video = self.get_object()
        video.check_review_is_open()
        said = CorrectionSerializer(data=request.data, context={"request": request, "video": video})
        said.is_valid(raise_exception=True)
        corrections.record(video, said.validated_data["action"], said.marks(), by=self.user)
        return Response({}, status=202)

    @extend_schema(request=None, responses={202: None})
    @action(detail=True, methods=["post"])
    @transaction.atomic
    def undo(self, request: Any, pk: str) -> Response:
        """Take back your own latest correction."""
        corrections.undo(self.get_object(), by=self.user)
        return Response({}, status=202)

    def _masked(self, video: Video) -> FieldFile:
        if (copy := allowed(self.user, MaskedCopy).filter(video=video).first()) is None:
            raise Http404
        return copy.file

    def _time(self, video: Video) -> float:
        time = serializers.FloatField().run_validation(self.request.query_params.get("time"))
        if not 0 <= time <= video.duration:
            raise serializers.ValidationError({"time": "That moment is not in the video."})
        return time
