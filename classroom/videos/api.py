from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action

from classroom.api.base import RowSerializer, RowViewSet, picture
from classroom.videos.camera import set_floor_points
from classroom.videos.models import Video


class VideoSerializer(RowSerializer):
    floor_points = serializers.ListField(
        child=serializers.ListField(child=serializers.FloatField(), min_length=4, max_length=4),
        help_text="Four or more rows of image_x, image_y (pixels), x, y (metres).",
    )

    class Meta:
        model = Video
        fields = ["source", "duration", "width", "height", "floor_points", "floor_error", "made_with"]
        read_only_fields = ["source"]


class VideoViewSet(RowViewSet, mixins.UpdateModelMixin):
    """Videos, by their source's id, for the lesson's teachers and the uploader."""

    serializer_class = VideoSerializer

    def get_queryset(self) -> QuerySet[Video]:
        return super().get_queryset().defer("still")

    def save(self, row: Video, extras: dict[str, Any]) -> None:
        set_floor_points(row, row.floor_points)

    @extend_schema(responses={(200, "image/jpeg"): bytes})
    @action(detail=True)
    def still(self, request: Any, pk: str) -> HttpResponse:
        """One frame, perhaps scaled down. Floor points count the pixels of the full size."""
        return picture(self.get_object().still, "image/jpeg")
