from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins
from rest_framework.decorators import action

from classroom.api.base import RowSerializer, RowViewSet, picture
from classroom.api.videos import JPEG
from classroom.inputs.postures.labelling import retrain
from classroom.models.postures import PoseCrop, RoomPoses


class PoseCropSerializer(RowSerializer):
    class Meta:
        model = PoseCrop
        fields = ["id", "video", "time", "pose"]
        read_only_fields = ["video", "time"]


class PoseCropViewSet(RowViewSet, mixins.UpdateModelMixin):
    """Pictures to label, for whoever may watch their original video. Each label retrains the room."""

    serializer_class = PoseCropSerializer
    filters = ["video"]

    def get_queryset(self) -> QuerySet[PoseCrop]:
        return super().get_queryset().defer("features", "picture")

    def save(self, row: PoseCrop, extras: dict[str, Any]) -> None:
        row.save(update_fields=["pose"])
        retrain(RoomPoses.objects.get(room=row.video.source.lesson.room_id))

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def picture(self, request: Any, pk: str) -> HttpResponse:
        return picture(self.get_object().picture, "image/jpeg")
